"""Run a solver on the corpus and on random models, and shrink what it gets wrong."""

import random
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

from gmpy2 import mpq

from exactbound import progress
from exactbound.errors import InvalidInput, quoted
from exactbound.testing.corpus import corpus_sketches
from exactbound.testing.drawing import draw_sketch
from exactbound.testing.findings import AuditReport, Failure, Promises
from exactbound.testing.oracle import Oracle, read_tolerance
from exactbound.testing.process import no_forks
from exactbound.testing.runner import Pace, Patience, Runner
from exactbound.testing.shrinking import complexity, shrink
from exactbound.testing.sketch import Scope, ScopeOptions, Sketch, whole_number
from exactbound.testing.worker import Fault, Portable, Solver

_BATCH = 250  # models in one task of an executor; each task starts a process
_LOSSES = {"hang": 8, "exit": 40}  # a sweep ends after so many, since each costs a new process
_SHRINK_CALLS = 600
_SHRINK_SECONDS = 2.0


class _Trial(NamedTuple):
    name: str
    sketch: Sketch


class _Outcome(NamedTuple):
    trial: _Trial
    faults: list[Fault] | None  # None if the model is left out


@dataclass(frozen=True)
class _Job:
    """What a sweep needs, here or on another machine."""

    portable: Portable
    promises: Promises
    patience: Patience

    def runner(self) -> Runner:
        return Runner(self.portable.solver, self.patience)

    def judge(self, runner: Runner, sketch: Sketch, pace: Pace) -> list[Fault] | None:
        with no_forks:
            oracle = Oracle(sketch.mdp())
            if not self.promises.fair(oracle):
                return None
        if isinstance(reply := runner.run(oracle.mdp, pace), Fault):
            return [reply]
        with no_forks:
            return list(self.promises.broken(oracle, reply))

    def sweep(self, runner: Runner, trials: Sequence[_Trial]) -> list[_Outcome]:
        """A solver that has failed is waited for once. After that, slow models are passed over."""
        outcomes, failed, lost = [], False, dict.fromkeys(_LOSSES, 0)
        pace: Pace = "patient"
        for done, trial in enumerate(trials):
            progress.step("models", done, len(trials))
            faults = self.judge(runner, trial.sketch, pace)
            if faults == [] and runner.overran and not failed:  # if it was compiling, it is done
                faults = self.judge(runner, trial.sketch, "strict")
            kind, failed = faults[0].kind if faults else "", failed or bool(faults)
            if not (kind == "hang" and pace == "hasty"):
                outcomes.append(_Outcome(trial, faults))
            if kind == "hang" or (failed and runner.dawdled):
                pace = "hasty"
            if faults and kind in lost and faults[0].cause != "SystemExit":
                lost[kind] += 1
                if lost[kind] == _LOSSES[kind]:
                    break
        return outcomes

    def sweep_alone(self, trials: Sequence[_Trial]) -> list[_Outcome]:
        with self.runner() as runner:
            return self.sweep(runner, trials)

    def smallest(self, runner: Runner, scope: Scope, found: list[tuple[_Trial, Fault]]) -> Failure:
        """Shrink the simplest of the models that failed in one way."""
        trial, fault = min(found, key=lambda item: complexity(item[0].sketch))
        seen: dict[Sketch, Fault | None] = {trial.sketch: fault}
        deadline = runner.seconds + _SHRINK_SECONDS
        # A large process can take longer to die than a hasty call waits, and would seem to hang.
        usual: Pace = "strict" if fault.kind == "exit" else "hasty"

        def tried(sketch: Sketch, pace: Pace) -> Fault | None:
            faults = self.judge(runner, sketch, pace) or []
            seen[sketch] = next((f for f in faults if f.group == fault.group), None)
            return seen[sketch]

        def fails(sketch: Sketch) -> bool:
            return (seen[sketch] if sketch in seen else tried(sketch, usual)) is not None

        def give_up() -> bool:
            progress.step(f"shrinking ({fault.kind})", len(seen), _SHRINK_CALLS)
            return len(seen) > _SHRINK_CALLS or runner.seconds > deadline

        small = shrink(trial.sketch, scope, fails, give_up)
        while fault.kind == "hang" and small != trial.sketch and not tried(small, "strict"):
            small = shrink(trial.sketch, scope, fails, give_up)  # that one was only slow
        message = (seen[small] or fault).message
        return Failure(fault.kind, message, small.mdp(), trial.name, len(found))


def audit(
    solver: Solver,
    *,
    value_tol: Any = 1e-3,
    loss_tol: Any = 1e-3,
    examples: int = 300,
    seed: int = 0,
    time_limit: float | None = 5.0,
    warm_up: float = 20.0,
    executor: Executor | None = None,
    **limits: Unpack[ScopeOptions],
) -> AuditReport:
    """Look for models on which `solver(mdp) -> (values, policy)` breaks a promise.

    The values must be within `value_tol` of V*, and the policy must lose at most `loss_tol`; None
    leaves a promise out. The solver runs on the corpus and on `examples` random models, in a
    process of its own, with `time_limit` seconds a model and `warm_up` more to compile.
    `time_limit=None` runs it in this process, for a debugger.

    >>> def myopic(mdp):
    ...     _, R = mdp.to_mdptoolbox()
    ...     return R.max(axis=1), R.argmax(axis=1)
    >>> [failure] = audit(myopic, loss_tol=None, examples=0).failures
    >>> failure.mdp
    MDP.from_transitions([(0, 0, 0, '1', '1')], gamma='1/2')
    """
    if not callable(solver):
        raise InvalidInput(f"the solver must be a function of a model, not {quoted(solver)}")
    job = _Job(
        Portable(solver), _read_promises(value_tol, loss_tol), _read_patience(time_limit, warm_up)
    )
    scope, seed = Scope.of(limits), whole_number(seed, "seed", 0)
    trials = [_Trial(*case) for case in corpus_sketches(job.promises.tolerances, scope)]
    trials += _random_trials(whole_number(examples, "examples", 0), seed, scope)

    with job.runner() as runner:
        if executor is None:
            outcomes = job.sweep(runner, trials)
        else:
            batches = [trials[start : start + _BATCH] for start in range(0, len(trials), _BATCH)]
            outcomes = [x for batch in executor.map(job.sweep_alone, batches) for x in batch]
        groups: dict[tuple[str, str], list[tuple[_Trial, Fault]]] = {}
        for trial, faults in outcomes:
            for fault in faults or ():
                groups.setdefault(fault.group, []).append((trial, fault))
        failures = [job.smallest(runner, scope, found) for found in groups.values()]

    if not (judged := sum(faults is not None for _, faults in outcomes)):
        raise InvalidInput(
            "no model was tried: loosen the tolerance, which float64 must be able to meet, "
            "or the limits on models"
        )
    counts = judged, len(outcomes) - judged, len(trials) - len(outcomes)
    return AuditReport(failures, *counts, seed, solver, job.promises, job.patience)


def _random_trials(count: int, seed: int, scope: Scope) -> list[_Trial]:
    # A discount nearer to 1 makes value iteration slow. The corpus has it, in tiny models.
    if scope.max_gamma == Scope.max_gamma and scope.min_gamma <= (usual := mpq(63, 64)):
        scope = replace(scope, max_gamma=usual)
    choose = random.Random(seed).choice
    return [_Trial(f"random model {i}", draw_sketch(choose, scope)) for i in range(count)]


def _read_promises(value_tol: Any, loss_tol: Any) -> Promises:
    if value_tol is None and loss_tol is None:
        raise InvalidInput("value_tol and loss_tol are both None, so there is nothing to check")
    return Promises(
        None if value_tol is None else read_tolerance(value_tol, "value_tol", positive=True),
        None if loss_tol is None else read_tolerance(loss_tol, "loss_tol", positive=True),
    )


def _read_patience(time_limit: Any, warm_up: Any) -> Patience:
    grace = float(read_tolerance(warm_up, "warm_up"))
    if time_limit is None:
        return Patience(None, grace)
    return Patience(float(read_tolerance(time_limit, "time_limit", positive=True)), grace)
