"""How long work reports where it is, and how it learns that its time is up.

Loops call `step`. Only a front end installs a listener, so the library itself never prints.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactbound.errors import OutOfTime

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


def step(task: str, done: int = 0, total: int | None = None) -> None:
    """Report that `done` of `total` parts of `task` are finished. May raise OutOfTime."""
    seconds_left()
    if listener := _listener.get():
        listener(task, done, total)


def seconds_left() -> float:
    """The time to the nearest deadline, for solvers with a clock of their own."""
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise OutOfTime("the time limit ran out")
    return left


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)
