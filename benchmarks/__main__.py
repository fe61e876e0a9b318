"""Measure exactbound beside its peers, compare the answers, and print Markdown tables."""

import argparse
import math
import os
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from benchmarks.cases import Case, Generated, Prism
from benchmarks.measuring import Measured, isolated

# family -> states, and the least ratio that we aim for
GOALS = {
    "garnet": (250, 1000),
    "dense": (150, 500),
    "dyadic": (150, 500),
    "lake": (2_500, 100),
    "grid": (2_500, 100),
    "queue": (1_500, 20),
    "forest": (100_000, 2),
    "layered": (30_000, 2),
    "deterministic": (100_000, 2),
    "islands": (4_000, 2),
    "chain": (2_000, 2),
}
SIZES = (3, 10, 30, 100, 150, 300, 1_000)
FLINT_UP_TO_STATES = 250  # its matrices are dense
START_SECONDS = 30  # allowed for a process to start and make its model


def _cells(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _heading(*names: str) -> None:
    print()
    _cells(*names)
    _cells(*["---"] * len(names))


def _figure(x: float) -> str:
    return f"{float(f'{x:.3g}'):,.6f}".rstrip("0").rstrip(".")


def _ratio(above: Measured | None, below: Measured | None) -> str:
    return _figure(above.seconds / below.seconds) if above and below else ""


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.disagreements = options, 0

    def run(self, job: str, *args: Any, limit: float | None = None) -> Measured | None:
        return isolated(job, *args, limit=limit or self.options.limit)

    def case(self, family: str, states: int) -> Generated:
        scaled = max(2, round(states * self.options.scale))
        return Generated(family, scaled, self.options.seed, self.options.gamma)

    def seconds(self, result: Measured | None) -> str:
        return "too slow" if result is None else _figure(result.seconds)

    def compare(
        self, name: object, ours: Measured | None, peer: Measured | None, *more: Any
    ) -> None:
        ratio = _ratio(peer, ours)
        memory = " / ".join(f"{side.megabytes:,.0f}" for side in (ours, peer) if side)
        answers = self.agreement(ours, peer)
        _cells(name, self.seconds(ours), self.seconds(peer), ratio, *more, memory, answers)

    def agreement(self, ours: Measured | None, peer: Measured | None) -> str:
        if not (ours and peer and ours.answer and peer.answer):
            return ""
        self.disagreements += ours.answer != peer.answer
        return "equal" if ours.answer == peer.answer else "DIFFERENT"

    def best_of_storm(self, job: str, case: Case) -> Measured | None:
        """The faster of its two settings. The second gets little more time than the first took."""
        if (tuned := self.run(job, case, True)) is None:
            return self.run(job, case, False)
        if tuned.seconds > self.options.default_up_to:
            return tuned
        default = self.run(job, case, False, limit=START_SECONDS + 2 * tuned.seconds)
        return default if default and default.seconds < tuned.seconds else tuned

    def against_storm(self, cases: Iterator[tuple[Case, int]], job: str = "solve") -> None:
        _heading("model", "ours, s", "Storm, s", "ratio", "goal", "peak MB", "answers")
        for case, goal in cases:
            ours, storm = self.run(f"ours.{job}", case), self.best_of_storm(f"storm.{job}", case)
            self.compare(case, ours, storm, f"{goal:,}")

    def families(self) -> None:
        names = self.options.family or GOALS
        self.against_storm((self.case(name, GOALS[name][0]), GOALS[name][1]) for name in names)

    def prism(self) -> None:
        if self.options.prism:
            constants, gamma = dict(self.options.constant), self.options.gamma
            paths = sorted(self.options.prism.glob("*.nm"))
            self.against_storm((Prism(path, constants, gamma), 2) for path in paths)

    def small(self) -> None:
        cases = ((self.case("garnet", states), 2) for states in (3, 10, 30, 100))
        self.against_storm(cases, "solve_with_building")

    def sizes(self) -> None:
        """The ratio alone, for every family, from the smallest sizes up to where its row starts."""
        jobs = {n: "solve_with_building" if n <= 100 else "solve" for n in SIZES}
        _heading("ratio, by states", *(f"{states:,}" for states in jobs), "answers")
        for family in self.options.family or GOALS:
            ratios, answers = dict.fromkeys(jobs, ""), set()
            for states, job in jobs.items():
                if states < GOALS[family][0] * 2 / 3:
                    case = Generated(family, states, self.options.seed, self.options.gamma)
                    ours = self.run(f"ours.{job}", case)
                    storm = self.best_of_storm(f"storm.{job}", case)
                    ratios[states] = _ratio(storm, ours)
                    answers.add(self.agreement(ours, storm))
            _cells(family, *ratios.values(), ", ".join(sorted(answers - {""})))

    def flint(self) -> None:
        _heading("model", "ours, s", "flint, s", "ratio", "peak MB", "answers")
        for family, (states, _) in GOALS.items():
            if states <= FLINT_UP_TO_STATES:
                case = self.case(family, states)
                peer = self.run("baselines.flint_policy_iteration", case)
                self.compare(case, self.run("ours.solve", case), peer)

    def large(self) -> None:
        _heading("model", "ours, s", "peak MB")
        for case in (self.case("garnet", 5_000), self.case("lake", 10_000)):
            ours = self.run("ours.solve", case)
            _cells(case, self.seconds(ours), f"{ours.megabytes:,.0f}" if ours else "")

    def symbolic(self) -> None:
        _heading("work, and peer", "ours, s", "peer, s", "ratio", "goal", "peak MB", "answers")
        case, larger = self.case("garnet", 50), self.case("garnet", 100)
        ours, sympy = (
            self.run("ours.closed_form", case),
            self.run("baselines.sympy_closed_form", case),
        )
        storm = self.run("storm.closed_form", case)
        self.compare(f"one policy, {case}; Storm", ours, storm, "1,000")
        self.compare(f"one policy, {case}; sympy", ours, sympy, "")
        whole = self.run("ours.partition", larger)
        self.compare(f"all pieces, {larger}; sympy's one policy above", whole, sympy, 1)

    def residual(self) -> None:
        _heading("table", "certify, s", "float backup, s", "backups", "goal", "peak MB")
        states, seed = self.case("garnet", 10**6).states, self.options.seed
        backup = self.run("ours.float_backup", states, seed)
        for name, goal in (("random", 2), ("converged", 5)):
            ours = self.run("ours.residual", states, seed, name == "converged")
            ratio = _ratio(ours, backup)
            memory = f"{ours.megabytes:,.0f}" if ours else ""
            _cells(
                f"{name}, {states:,}", self.seconds(ours), self.seconds(backup), ratio, goal, memory
            )

    def growth(self) -> None:
        from benchmarks.growth import JOBS

        _heading("job", "size", "s", "s at ten times the size", "ratio", "peak MB")
        for name, (size, _) in JOBS.items():
            scaled = max(2, round(size * self.options.scale))
            usual, tenfold = (self.run("growth.measure", name, n) for n in (scaled, 10 * scaled))
            both, ratio = usual and tenfold, _ratio(tenfold, usual)
            memory = f"{usual.megabytes:,.0f} / {tenfold.megabytes:,.0f}" if both else ""
            _cells(name, f"{scaled:,}", self.seconds(usual), self.seconds(tenfold), ratio, memory)

    def start(self) -> None:
        from benchmarks.growth import COMMANDS, command_seconds

        _heading("command", "s", "goal")
        for arguments, goal in COMMANDS:
            _cells(f"`exactbound {' '.join(arguments)}`", _figure(command_seconds(arguments)), goal)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (
        Bench.families,
        Bench.prism,
        Bench.small,
        Bench.sizes,
        Bench.flint,
        Bench.large,
        Bench.symbolic,
        Bench.residual,
        Bench.growth,
        Bench.start,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="the tables to make (default: all)")
    add("--family", nargs="+", choices=GOALS, help="the families to measure (default: all)")
    add("--gamma", type=Fraction, default=Fraction(99, 100), help="the discount (default: 99/100)")
    add("--seed", type=int, default=0)
    add("--scale", type=float, default=1, help="multiplies the size of every generated model")
    add("--prism", type=Path, metavar="FOLDER", help="add the PRISM models (*.nm) in this folder")
    add(
        "--constant",
        action="append",
        default=[],
        type=lambda text: text.partition("=")[::2],
        metavar="NAME=VALUE",
        help="a value for a constant that PRISM models leave open",
    )
    add("--limit", type=float, default=300, help="seconds after which one job is given up")
    add(
        "--default-up-to",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="to save time, skip Storm's default setting where its tuned one needs longer",
    )
    bench = Bench(parser.parse_args())
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the children: every contestant gets one core
    for name in bench.options.only:
        PARTS[name](bench)
    return int(bench.disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
