"""Time every way of getting a model in and out, at a usual size and at ten times it.

    python benchmarks/ways_in.py [--rows 100000] [--only csv scipy]

Each job runs in a process of its own, which reports its CPU time and its peak memory. Work that
grows no faster than the job has a ratio of about 10. With `--rows 600000 --only scipy`, the larger
model has a million states.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import scipy.sparse

import exactbound as eb

ACTIONS, SUCCESSORS = 2, 3
Work = Callable[[], object]


def columns(rows: int, floats: bool) -> list[np.ndarray]:
    """A random model: in round numbers, or in floats that all differ and miss 1 by rounding."""
    rng, pairs = np.random.default_rng(0), rows // SUCCESSORS // ACTIONS * ACTIONS
    state, action = np.divmod(np.arange(pairs).repeat(SUCCESSORS), ACTIONS)
    states = pairs // ACTIONS
    target = rng.integers(states, size=(pairs, 1)) + np.arange(SUCCESSORS) * (states // SUCCESSORS)
    if floats:
        p, reward = rng.dirichlet(np.ones(SUCCESSORS), pairs), rng.normal(size=pairs)
    else:
        p, reward = np.tile([0.2, 0.3, 0.5], pairs), rng.integers(100, size=pairs)
    return [state, action, target.ravel() % states, p.ravel(), reward.repeat(SUCCESSORS)]


def listed(rows: int, floats: bool = False) -> list[tuple]:
    return list(zip(*(column.tolist() for column in columns(rows, floats)), strict=True))


def from_rows(rows: int, folder: Path, floats: bool = False) -> Work:
    return partial(eb.MDP.from_transitions, listed(rows, floats), 0.99)


def from_scipy(rows: int, folder: Path, floats: bool = False) -> Work:
    state, action, target, p, reward = columns(rows, floats)
    shape = (int(state[-1]) + 1,) * 2
    picks = [action == a for a in range(ACTIONS)]
    P = [scipy.sparse.csr_matrix((p[i], (state[i], target[i])), shape) for i in picks]
    return partial(
        eb.MDP.from_mdptoolbox, P, reward[::SUCCESSORS].reshape(-1, ACTIONS).copy(), 0.99
    )


def from_gymnasium(rows: int, folder: Path) -> Work:
    table: dict = {}
    for state, action, target, p, reward in listed(rows):
        table.setdefault(state, {}).setdefault(action, []).append((p, target, reward, False))
    return partial(eb.MDP.from_gymnasium, table, 0.99)


def saving(suffix: str, rows: int, folder: Path) -> Work:
    return partial(eb.save, from_scipy(rows, folder)(), folder / f"{rows}.{suffix}")


def loading(suffix: str, rows: int, folder: Path) -> Work:
    """Reads what the job before it wrote."""
    return partial(eb.load, folder / f"{rows}.{suffix}", "0.99")


def printed_floats(rows: int, folder: Path) -> Work:
    with open(path := folder / "floats.csv", "w") as file:
        file.write("state,action,next_state,probability,reward\n")
        for row in zip(*columns(rows, floats=True), strict=True):
            file.write(",".join(map(str, row)) + "\n")
    return partial(eb.load, path, "0.99")


JOBS = {
    "rows": from_rows,
    "rows, all floats differ": partial(from_rows, floats=True),
    "scipy": from_scipy,
    "scipy, all floats differ": partial(from_scipy, floats=True),
    "gymnasium": from_gymnasium,
    **{
        f"{suffix}, {verb}": partial(job, suffix)
        for suffix in ("csv", "json", "npz", "drn")
        for verb, job in (("save", saving), ("load", loading))
    },
    "csv, load, all decimals differ": printed_floats,
}


def measure(job: str, rows: int, folder: Path) -> tuple[float, float]:
    """CPU seconds of the job, and the peak megabytes of its process, input included."""
    work = JOBS[job](rows, folder)
    start = time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def command_seconds(*arguments: str) -> float:
    """The least CPU time of five runs of the command."""

    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-m", "exactbound", *arguments]
        subprocess.run(command, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(once() for _ in range(5))


def small_things(folder: Path) -> None:
    for job in ("rows", "scipy", "gymnasium"):
        work, start = JOBS[job](30, folder), time.process_time()
        for _ in range(1000):
            work()
        print(f"five states, {job}: {time.process_time() - start:.2f} ms")
    eb.save(work(), model := folder / "small.json")
    print(f"exactbound --help: {command_seconds('--help'):.2f} s")
    print(f"exactbound solve, five states: {command_seconds('solve', str(model)):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000, help="transitions at the usual size")
    parser.add_argument("--only", nargs="+", help="jobs by their first word, or 'small'")
    args = parser.parse_args()
    sizes = args.rows, 10 * args.rows
    print(f"| job | {sizes[0]:,} rows | {sizes[1]:,} rows | ratio of times |\n|---|---|---|---|")
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            if not args.only or job.split(",")[0] in args.only:
                runs = [pool.submit(measure, job, n, Path(folder)).result() for n in sizes]
                cells = " | ".join(f"{seconds:.2f} s, {peak:,.0f} MB" for seconds, peak in runs)
                print(f"| {job} | {cells} | {runs[1][0] / runs[0][0]:.1f} |", flush=True)
        if not args.only or "small" in args.only:
            small_things(Path(folder))


if __name__ == "__main__":
    main()
