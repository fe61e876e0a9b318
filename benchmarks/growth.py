"""The other ways in and out. Each is timed at its usual size and at ten times that."""

import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import exactbound as eb
from benchmarks.cases import rows_of
from benchmarks.families import forest, garnet
from benchmarks.measuring import Measured, fastest
from benchmarks.ours import sparse_arrays

Job = Callable[[], Any]
ROOT = Path(__file__).parents[1]


def _from_rows(states: int, _: Path) -> Job:
    return partial(eb.MDP.from_transitions, rows_of(garnet(states)), "0.99")


def _from_arrays(states: int, _: Path) -> Job:
    return partial(eb.MDP.from_mdptoolbox, *sparse_arrays(states, 0), 0.99)


def _from_gymnasium(states: int, folder: Path) -> Job:
    return partial(eb.MDP.from_gymnasium, _from_arrays(states, folder)().to_gymnasium(), 0.99)


def _loading(suffix: str, states: int, folder: Path) -> Job:
    eb.save(_from_arrays(states, folder)(), path := folder / f"model.{suffix}")
    return partial(eb.load, path, gamma="0.99")


def _loading_rows(printed: str, rows: int, folder: Path) -> Job:
    """Two rows a pair. With 17 digits printed, no two probabilities are the same."""
    rng, states = random.Random(0), rows // 4
    with (path := folder / "model.csv").open("w") as file:
        file.write("state,action,next_state,probability,reward\n")
        for x, a in product(range(states), range(2)):
            p, reward = float(format(rng.uniform(0.01, 0.99), printed)), rng.random()
            for chance in (p, 1 - p):
                file.write(
                    f"{x},{a},{rng.randrange(states)},{chance:{printed}},{reward:{printed}}\n"
                )
    return partial(eb.load, path, gamma="0.99")


def _saving(states: int, folder: Path) -> Job:
    return partial(eb.save, _from_arrays(states, folder)(), folder / "model.json")


def _writing(write: Callable[[Any], str], states: int, _: Path) -> Job:
    solution = eb.solve(eb.MDP.from_transitions(rows_of(forest(states)), "0.99"))
    return partial(write, solution)


def _checking_a_chain(steps: int, _: Path) -> Job:
    lines = [f"  <= {k} ||BV - V||/(1 - gamma)" for k in range(1, steps + 1)]
    return partial(eb.check, "\n".join(["claim A long chain", "  show ||V^* - V||", *lines]))


# name -> the usual size, and what prepares the job
JOBS: dict[str, tuple[int, Callable[[int, Path], Job]]] = {
    "build from rows": (3_000, _from_rows),
    "build from scipy arrays": (100_000, _from_arrays),
    "build from a Gymnasium table": (3_000, _from_gymnasium),
    **{f"load .{end}": (3_000, partial(_loading, end)) for end in ("json", "npz", "drn")},
    "load .csv, 2 decimals (size in rows)": (100_000, partial(_loading_rows, ".2f")),
    "load .csv, 17 digits (size in rows)": (100_000, partial(_loading_rows, ".17g")),
    "save .json": (3_000, _saving),
    "a solution as JSON": (10_000, partial(_writing, lambda x: json.dumps(eb.to_json(x)))),
    "a solution as LaTeX": (10_000, partial(_writing, eb.to_latex)),
    "check a chain (size in steps)": (10, _checking_a_chain),
}

# arguments, and the seconds that we aim for
COMMANDS = [(["--help"], 0.15), (["solve", "proofs/models/puterman_two_state.json"], 0.7)]


def measure(name: str, size: int) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        job = JOBS[name][1](size, Path(folder))
        return fastest(lambda _: job())


def command_seconds(arguments: Sequence[str]) -> float:
    """The least CPU time, user and system, of a whole process."""
    times = []
    for _ in range(5):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "exactbound", *arguments]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)
