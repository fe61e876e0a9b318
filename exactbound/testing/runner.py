"""Calling a solver so that no exit or hang harms the audit, and no accident is held against it."""

import math
import os
import pickle
import signal
from typing import Literal, NamedTuple, Self

from exactbound.errors import InvalidInput
from exactbound.model.mdp import MDP
from exactbound.testing.process import Silence, SolverProcess
from exactbound.testing.worker import Answer, Fault, Solver, call

_START_LIMIT = 120  # seconds for a fresh interpreter to import the library
_HASTE = 10  # a hasty call gets this many times less than the time limit


# A patient call may overrun the limit, to compile. A strict one may not. A hasty one gets a part
# of it, so the hang that it reports is only a suspicion.
Pace = Literal["patient", "strict", "hasty"]


class Patience(NamedTuple):
    time_limit: float | None  # None: call the solver in this process
    warm_up: float


class Runner:
    """Keeps one process for the solver, and replaces it when it is lost.

    A fork sees the solver exactly as the caller has it, but none of the caller's threads. So the
    first deadlock or fatal signal is tried again in a fresh interpreter; if all goes well there,
    the fork was at fault, and is not used again.
    """

    def __init__(self, solver: Solver, patience: Patience) -> None:
        self.solver, self.patience = solver, patience
        self.seconds = 0.0  # charged to the solver so far
        self._process: SolverProcess | None = None
        self._calls, self._took = 0, 0.0  # how many this process has had, and the last one's time
        self._fresh = not hasattr(os, "fork")
        self._doubt_fork = not self._fresh
        self._answered: MDP | None = None  # a model on which to warm up a new process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, mdp: MDP, pace: Pace = "patient") -> Answer | Fault:
        limit = self.patience.time_limit
        if limit is None:
            return call(self.solver, pickle.loads(pickle.dumps(mdp)))  # it may spoil its copy
        if pace == "patient":
            reply = self._ask_patiently(mdp, limit)
            if self._doubt_fork and isinstance(reply, Silence) and _fork_may_cause(reply):
                reply = self._second_opinion(mdp, limit, reply)
        else:
            if self._process is None and self._answered is not None:
                self._ask_patiently(self._answered, limit)
            reply = self._ask(mdp, limit / _HASTE if pace == "hasty" else limit)
        if isinstance(reply, Silence):
            return _fault(reply, limit)
        if isinstance(reply, Answer) and self._answered is None:
            self._answered = mdp
        return reply

    @property
    def overran(self) -> bool:
        """Whether the last answer came after the time limit."""
        return self._took > (self.patience.time_limit or math.inf)

    @property
    def dawdled(self) -> bool:
        """Whether the last answer, not being its process's first, was too slow for a hasty call."""
        return self._calls > 1 and self._took * _HASTE > (self.patience.time_limit or math.inf)

    def _ask_patiently(self, mdp: MDP, limit: float) -> Answer | Fault | Silence:
        return self._ask(mdp, limit + self.patience.warm_up / (2 if self._process else 1))

    def _second_opinion(self, mdp: MDP, limit: float, first: Silence) -> Answer | Fault | Silence:
        self._doubt_fork, self._fresh = False, True
        try:
            if isinstance(reply := self._ask_patiently(mdp, limit), Answer):
                return reply
        except InvalidInput:
            pass  # it cannot be sent there, so the fork's verdict stands
        self._stop()
        self._fresh = False
        return first

    def _ask(self, mdp: MDP, limit: float) -> Answer | Fault | Silence:
        process = self._process or self._start()
        reply: Answer | Fault | Silence = process.ask(mdp, limit)
        self._calls, self._took = self._calls + 1, process.seconds
        self.seconds += process.seconds
        if isinstance(reply, Silence):
            self._stop()
        return reply

    def _start(self) -> SolverProcess:
        advice = "time_limit=None runs it in this process"
        try:
            self._process = SolverProcess(self.solver, fresh=self._fresh)
        except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"the solver cannot be pickled ({error}): {advice}") from None
        if isinstance(greeting := self._process.receive(_START_LIMIT), Silence):
            self._stop()
            raise InvalidInput(
                f"the solver's process did not start ({greeting.last_words}): {advice}"
            )
        return self._process

    def _stop(self) -> None:
        if self._process is not None:
            self._process.close()
            self._process, self._calls = None, 0


def _fork_may_cause(silence: Silence) -> bool:
    return silence.idle or (silence.status or 0) < 0


def _fault(silence: Silence, limit: float) -> Fault:
    if silence.status is None:
        return Fault("hang", f"no answer within the time limit of {limit:g} s")
    if silence.status < 0:
        how = f"was killed by signal {-silence.status} ({signal.strsignal(-silence.status)})"
    else:
        how = f"exited with status {silence.status}"
    said = f", after printing {silence.last_words!r}" if silence.last_words else ""
    return Fault("exit", f"the solver's process {how}{said}", how)
