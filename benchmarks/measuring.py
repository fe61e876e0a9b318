"""Time one job in a process of its own, so that settings and peak memory are its alone."""

import gc
import hashlib
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

_ENOUGH_SECONDS = 1.0
_MOST_RUNS = 25


class Measured(NamedTuple):
    seconds: float
    answer: str | None  # a digest, equal for equal answers; None where there is none to compare
    megabytes: float


def fastest(
    job: Callable[[Any], Any],
    prepare: Callable[[], Any] = lambda: None,
    answer: Callable[[Any], Iterable[object]] | None = None,
) -> Measured:
    """The least CPU time of `job(prepare())`. Short jobs are repeated, each on a fresh input."""
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_RUNS:
        result, given = None, prepare()
        gc.collect()
        gc.freeze()  # or the collector's passes over the generator's Fractions would be timed
        start = time.process_time()
        result = job(given)
        times.append(time.process_time() - start)
        gc.unfreeze()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(min(times), None if answer is None else _digest(answer(result)), megabytes)


def _digest(numbers: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for number in numbers:
        digest.update(f"{number};".encode())
    return digest.hexdigest()


def _call(job: str, *args: Any) -> Measured:
    module, function = job.split(".")
    result: Measured = getattr(import_module(f"benchmarks.{module}"), function)(*args)
    return result


def isolated(job: str, *args: Any, limit: float) -> Measured | None:
    """Run "module.function", which only the child imports. None if not done in `limit` seconds."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_call, (job, *args)).get(limit)
        except multiprocessing.TimeoutError:
            return None
