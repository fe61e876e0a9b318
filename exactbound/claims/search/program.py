"""The linear program at one γ, in floats: its variables are atoms, and its rows are facts.

It maximises t, where strict rows must exceed t. The rows' dual values are a proof's weights.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import highspy
import numpy as np

from exactbound import progress
from exactbound.claims.kernel.forms import Atom, Form, top
from exactbound.claims.kernel.meaning import Fact
from exactbound.claims.kernel.proof import Use
from exactbound.claims.kernel.rules import RULES
from exactbound.claims.search.instances import Tables, atoms_in, linear, structural
from exactbound.numbers.column import Floats, Ints
from exactbound.numbers.ratfunc import Number, substitute
from exactbound.numbers.rational import Rational, to_float

CEILING = 1e7  # t reaches this only if the rows allow it to grow without limit
_INFINITY = highspy.kHighsInf
# What a unit of weight costs, so that the cheapest proof is short and does not throw slack away.
_COSTS = {"triangle": 1.0, "subadditive": 2.0, "scale": 2.0, "case": 4.0}
_OTHER_COST = 0.5


class Outcome(NamedTuple):
    t: float
    weights: list[tuple[float, Use]]
    point: Floats

    @property
    def bounded(self) -> bool:
        return self.t < CEILING * 0.99


class Program:
    def __init__(
        self, tables: Tables, about: Sequence[Form], gamma: Rational, *, thrifty: bool
    ) -> None:
        """Offers the rules on `tables`. Only a thrifty program looks for short proofs."""
        self.gamma, self._thrifty = gamma, thrifty
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("threads", 1)
        self._highs.addCol(-1.0, -_INFINITY, CEILING, 0, [], [])
        self.columns: dict[Atom, int] = {}
        self._uses: list[Use | None] = []
        self._floats: dict[Number, float] = {}
        self._graphs = [self._graph(list(sort), tables.compares) for sort in (tables.V, tables.Q)]
        atoms = atoms_in(about)
        self._add_rules(structural(tables, atoms))
        for atom in atoms:
            self._column(atom)
        self._add_rules(linear([a.args[0] for a in self.columns if a.kind == "top"], gamma))

    def _column(self, atom: Atom) -> int:
        return self.columns.setdefault(atom, len(self.columns) + 1)

    def _graph(
        self, tables: list[Form], compares: Callable[[Form, Form], bool]
    ) -> tuple[list[Form], Ints]:
        """The tables, and the column of max(s - t) for each two that are compared, or else 0."""
        tables = [s for s in tables if all(atom.kind != "larger" for atom in s.terms)]
        grid = np.zeros((len(tables),) * 2, dtype=np.int32)
        for i, s in enumerate(tables):
            progress.seconds_left()
            for j, t in enumerate(tables):
                if i != j and compares(s, t):
                    grid[i, j] = self._column(next(iter(top(s - t).terms)))
        return tables, grid

    def _float(self, k: Number) -> float:
        if k not in self._floats:
            self._floats[k] = to_float(substitute(k, {"gamma": self.gamma}))
        return self._floats[k]

    def _add_rules(self, uses: Iterator[Use]) -> None:
        rows = []
        for use in uses:
            progress.seconds_left()
            form, conditions = RULES[use.rule](use.policy, *use.args)
            try:
                if form.terms and all(self._float(k) >= 0 for k in conditions):
                    rows.append((use, self._row(Fact(form))))
            except ZeroDivisionError:  # this instance has a pole at this gamma
                continue
        self._add_rows(rows)

    def _row(self, fact: Fact) -> dict[int, float]:
        row = {self._column(atom): self._float(k) for atom, k in fact.form.terms.items()}
        return {**row, 0: -1.0} if fact.strict else row

    def _add_rows(self, rows: Sequence[tuple[Use, dict[int, float]]]) -> None:
        if fresh := len(self.columns) + 1 - self._highs.getNumCol():
            self._highs.addVars(fresh, np.full(fresh, -_INFINITY), np.full(fresh, _INFINITY))
        costs = np.array([_COSTS.get(use.rule, _OTHER_COST) * self._thrifty for use, _ in rows])
        starts = np.cumsum([0, *(len(row) for _, row in rows)], dtype=np.int32)
        columns = np.array([column for _, row in rows for column in row], dtype=np.int32)
        values = np.clip([value for _, row in rows for value in row.values()], -1e14, 1e14)
        upper = np.full(len(rows), _INFINITY)
        self._highs.addRows(len(rows), -costs, upper, len(columns), starts[:-1], columns, values)
        self._uses += [use for use, _ in rows]

    @contextmanager
    def assuming(self, facts: Sequence[tuple[Use, Fact]]) -> Iterator[None]:
        """Rows that count only inside the block. Triangles found meanwhile stay."""
        first = len(self._uses)
        self._add_rows([(use, self._row(fact)) for use, fact in facts])
        yield
        for row in range(first, first + len(facts)):
            self._highs.changeRowBounds(row, -_INFINITY, _INFINITY)
            self._uses[row] = None

    def fix(self, atom: Atom, low: float, high: float) -> None:
        column = self._column(atom)
        self._add_rows([])
        self._highs.changeColBounds(column, low, high)

    @property
    def uses(self) -> list[Use]:
        return [use for use in self._uses if use is not None]

    def value(self, form: Form, point: Floats) -> float:
        return sum(self._float(k) * point[self.columns[atom]] for atom, k in form.terms.items())

    def solve(self) -> Outcome | None:
        """None if the rows have no solution, or the solver fails."""
        while True:
            self._highs.setOptionValue(
                "time_limit", self._highs.getRunTime() + progress.seconds_left()
            )
            self._highs.run()
            if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
                progress.seconds_left()
                self._highs.clearSolver()
                return None
            solution = self._highs.getSolution()
            point = np.array(solution.col_value)
            if not (
                triangles := [
                    row for graph in self._graphs for row in self._violated(*graph, point)
                ]
            ):
                duals = zip(solution.row_dual, self._uses, strict=True)
                return Outcome(point[0], [(w, u) for w, u in duals if u and w > 1e-11], point)
            self._add_rows(triangles)

    def _violated(
        self, tables: list[Form], grid: Ints, point: Floats
    ) -> Iterator[tuple[Use, dict[int, float]]]:
        """There are cubically many triangles: add, for each two tables, only the most violated."""
        if len(tables) < 2:
            return
        distance = np.where(grid > 0, point[grid], np.inf)
        np.fill_diagonal(distance, 0.0)
        known = np.isfinite(distance)
        through = distance[:, :, None] + distance[None, :, :]
        allowed = _COSTS["triangle"] * self._thrifty + 1e-6 + 1e-9 * np.abs(distance[known]).max()
        middle = through.argmin(axis=1)
        for s, u in np.argwhere(known & (distance > through.min(axis=1) + allowed)).tolist():
            t = middle[s, u]
            row: dict[int, float] = {}
            for column, sign in ((grid[s, t], 1.0), (grid[t, u], 1.0), (grid[s, u], -1.0)):
                row[column] = row.get(column, 0.0) + sign
            row.pop(0, None)
            yield Use("triangle", (tables[s], tables[t], tables[u])), row
