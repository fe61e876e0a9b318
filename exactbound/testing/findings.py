"""What an audit promises to check, and what it found."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from exactbound.formats.files import write_whole
from exactbound.model.mdp import MDP
from exactbound.numbers.rational import Rational
from exactbound.solvers.solution import evaluate
from exactbound.testing import answers
from exactbound.testing.answers import WrongAnswer
from exactbound.testing.export import Reproduction, standalone_tests
from exactbound.testing.oracle import Oracle
from exactbound.testing.runner import Patience
from exactbound.testing.worker import Answer, Fault, Solver

# A solver that stops just inside its tolerance may be pushed just outside by its own roundings.
_ROUNDINGS = 16


class Promises(NamedTuple):
    value_tol: Rational | None
    loss_tol: Rational | None

    @property
    def tolerances(self) -> list[Rational]:
        return [tolerance for tolerance in self if tolerance is not None]

    def fair(self, oracle: Oracle) -> bool:
        return oracle.float64_can_meet(min(self.tolerances))

    def broken(self, oracle: Oracle, answer: Answer) -> Iterator[Fault]:
        mdp, optimal = oracle.mdp, oracle.optimal("V")
        allowance = _ROUNDINGS * oracle.float64_noise
        try:
            if self.value_tol is not None:
                received = answers.received_table(mdp, answer.values, "V")
                answers.require_close("V*", optimal, received, self.value_tol, allowance)
        except WrongAnswer as wrong:
            yield Fault(wrong.kind, str(wrong))
        try:
            if self.loss_tol is not None:
                earned = evaluate(mdp, answers.received_policy(mdp, answer.policy))
                answers.require_small_loss(optimal, earned, self.loss_tol, allowance)
        except WrongAnswer as wrong:
            yield Fault(wrong.kind, str(wrong), "" if wrong.kind == "loss" else "policy")


@dataclass(frozen=True, repr=False)
class Failure:
    """All the findings of one kind, shown by the smallest model that was found for it."""

    kind: str  # "values", "loss", "exception", "exit", "hang", "nan" or "shape"
    message: str
    mdp: MDP
    origin: str  # the hard case or random model that `mdp` was shrunk from
    count: int  # how many models failed in this way

    def __repr__(self) -> str:
        models = f"{self.count:,} model{'s' * (self.count != 1)}"
        return (
            f"{self.kind} ({models}; shrunk from {self.origin})\n  {self.message}\n  {self.mdp!r}"
        )


@dataclass(frozen=True, repr=False)
class AuditReport:
    """`failures` is empty if the solver kept its promises on every model."""

    failures: list[Failure]
    models: int  # judged
    left_out: int  # because float64 cannot meet the tolerance on them
    unfinished: int  # not judged, because a failing solver was slow or kept exiting
    seed: int
    _solver: Solver = field(compare=False)
    _promises: Promises
    _patience: Patience

    def __bool__(self) -> NoReturn:
        raise TypeError("a report is neither true nor false: look at its .failures")

    def __repr__(self) -> str:
        count = len(self.failures)
        found = f"{count} kind{'s' * (count != 1)} of failure" if count else "no failure"
        head = f"{found} in {self.models:,} models (seed {self.seed})"
        if self.left_out:
            head += f"; {self.left_out:,} left out, on which float64 cannot meet the tolerance"
        if self.unfinished:
            head += f"; {self.unfinished:,} not judged, as the solver was slow or kept exiting"
        return "\n".join([head, *map(repr, self.failures)])

    def write_tests(self, path: str | os.PathLike[str], *, solver: str | None = None) -> None:
        """Write a pytest file with each failure's model and exact answers. It needs no exactbound.

        The adapter's source is copied in, unless `solver="module:function"` says what to import.
        """
        cases = []
        for number, failure in enumerate(self.failures, 1):
            oracle = Oracle(failure.mdp)
            name, allowance = f"{number}-{failure.kind}", _ROUNDINGS * oracle.float64_noise
            cases.append(Reproduction(name, failure.message, oracle, allowance))
        limit, warm_up = self._patience
        seconds = None if limit is None else limit + warm_up
        write_whole(path, standalone_tests(cases, solver or self._solver, *self._promises, seconds))
