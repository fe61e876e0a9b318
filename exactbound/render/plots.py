"""Pictures of results. They are drawn in floats, from numbers that were computed exactly."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from gmpy2 import mpq

from exactbound.bounds.report import Report
from exactbound.errors import InvalidInput, MissingExtra, quoted
from exactbound.model.mdp import MDP
from exactbound.model.tables import Table, key_of
from exactbound.numbers.column import Floats
from exactbound.numbers.formula import brief
from exactbound.numbers.interval import Interval
from exactbound.numbers.order import At
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import GAMMA, Number, substitute, symbols_of
from exactbound.numbers.rational import Rounding, decimal, to_float
from exactbound.numbers.roots import Point, Root, approximation
from exactbound.render.escaping import printable
from exactbound.render.typesetting import Typesetter
from exactbound.solvers.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVES = 10
_MOST_BARS = 40
_MOST_DOTS = 4_000
_SAMPLES = 300
_LARGEST = 1e300  # beyond it, matplotlib's own arithmetic overflows


def plot(result: Solution | Report | Table) -> "Figure":
    """A solution's V*, against the symbol if there is one; a report's residual and bounds; a table.

    The figure belongs to no window: save it with `savefig`, or show it in a notebook.
    """
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtra("matplotlib", "plot") from None
    if not isinstance(result, Solution | Report | Table):
        raise InvalidInput(f"expected a solution, a report or a table, not {quoted(result)}")
    is_report = isinstance(result, Report)
    figure = Figure(figsize=(10 if is_report else 6.4, 4), layout="constrained")
    if isinstance(result, Report):
        left, right = figure.subplots(1, 2)
        kind = result.table.kind
        _draw_table(left, result.residual, f"residual $B{kind} - {kind}$")
        _draw_bounds(right, result)
    elif isinstance(result, Solution):
        axes = figure.subplots()
        _draw_table(axes, result.values, "$V^*$", [piece.interval for piece in result.pieces])
    else:
        _draw_table(figure.subplots(), result, f"${result.kind}$")
    return figure


def _label(key: Any) -> str:
    text = printable(", ".join(map(str, key)) if isinstance(key, tuple) else str(key))
    return (text if len(text) <= 24 else text[:23] + "…").replace("$", r"\$")


def _drawable(values: Floats) -> Floats:
    if np.abs(values).max() > _LARGEST:
        raise InvalidInput("cannot plot numbers beyond 1e300: scale the rewards down")
    return values


def _the_symbol(names: Sequence[str]) -> str | None:
    if len(names) > 1:
        raise InvalidInput(
            f"a plot has room for one symbol, but there are {', '.join(names)}: "
            "give the others values"
        )
    return next(iter(names), None)


def _draw_table(axes: "Axes", table: Table, title: str, pieces: Sequence[Interval] = ()) -> None:
    symbol = _the_symbol(sorted(table.symbols | set(table.mdp.symbols)))
    axes.set_ylabel(title)
    if symbol is None:
        _draw_entries(axes, table)
        return
    shown = range(min(len(table), _MOST_CURVES))
    curves = [(_label(table.key(i)), table.pieces.map(itemgetter(i))) for i in shown]
    some = f"\n(first {len(shown)} of {len(table):,})" * (len(table) > len(shown))
    heading = ("state" if table.kind == "V" else "state, action") + some
    _draw_curves(axes, table.mdp, symbol, curves, heading)
    _mark_breakpoints(axes, pieces or [where for where, _ in table.pieces.items])


def _draw_entries(axes: "Axes", table: Table) -> None:
    values = _drawable(table.pieces.first.floats)
    places = np.arange(len(values))
    noun = "state" if table.kind == "V" else "state-action pair"
    axes.axhline(0, color="black", linewidth=0.6)
    if len(values) <= _MOST_BARS:
        labels = [_label(key_of(table.mdp, table.kind, i)) for i in range(len(values))]
        axes.bar(places, values)
        axes.set_xticks(places, labels, rotation=90 if sum(map(len, labels)) > 40 else 0)
        axes.set_xlabel(noun)
        return
    axes.set_xlabel(f"{noun}, by number")
    if len(values) <= _MOST_DOTS:
        axes.plot(places, values, ".", markersize=3)
    else:  # the range of each run of entries, so that no extreme is lost
        starts = places[:: len(values) // _MOST_DOTS + 1]
        lows, highs = (end.reduceat(values, starts) for end in (np.minimum, np.maximum))
        axes.vlines(starts, lows, highs)


def _sampler(mdp: MDP, symbol: str) -> tuple[Floats, Callable[[Pieces[Number]], Floats]]:
    """Points of the symbol's range, and a function that evaluates a curve there."""
    whole = mdp.domain.ranges[symbol]
    low, high = approximation(whole.low), approximation(whole.high)
    points = [low + (high - low) * mpq(i, _SAMPLES) for i in range(_SAMPLES + 1)]
    points = [point for point in points if point in whole]

    def sample(curve: Pieces[Number]) -> Floats:
        def at(point: Number) -> Number:
            return substitute(curve.under(At(symbol, point)), {symbol: point})

        return _drawable(np.array([to_float(at(point)) for point in points]))

    return np.array([float(point) for point in points]), sample


def _draw_curves(
    axes: "Axes", mdp: MDP, symbol: str, curves: Sequence[tuple[str, Pieces[Number]]], heading: str
) -> None:
    points, sample = _sampler(mdp, symbol)
    heights = np.array([sample(curve) for _, curve in curves])
    lines = [axes.plot(points, row, linewidth=1.6)[0] for row in heights]
    if not heading:  # bounds often coincide, so each has its own dashes
        for line, dashes in zip(lines, [(), (5, 2), (5, 2, 1, 2), (1, 2), (1, 4)], strict=False):
            line.set_dashes(dashes)
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if lines[4:] else {}
    axes.legend(lines, [label for label, _ in curves], title=heading, fontsize="small", **beside)
    axes.set_xlabel(Typesetter().symbol(symbol))
    axes.set_xlim(points[0], float(approximation(mdp.domain.ranges[symbol].high)))
    if mdp.discount == GAMMA:  # a pole at 1 would flatten all the rest
        body = heights[:, : len(points) * 19 // 20]
        if np.ptp(heights) > 2 * (extent := np.ptp(body)) > 0:
            axes.set_ylim(body.min() - extent / 10, body.max() + extent / 10)


def _mark_breakpoints(axes: "Axes", pieces: Sequence[Interval]) -> None:
    def text(point: Point) -> str:
        short = not isinstance(point, Root) and len(brief(point)) <= 7
        return brief(point) if short else "≈" + decimal(approximation(point), 3)

    inner = [where.high for where in pieces if pieces[0].low < where.high < pieces[-1].high]
    ticks: dict[float, str] = {}
    low, high = axes.get_xlim()
    for point in dict.fromkeys(inner):
        at = float(approximation(point))
        axes.axvline(at, color="grey", linestyle=":", linewidth=1)
        crowded = any(label and at - other < (high - low) / 30 for other, label in ticks.items())
        ticks[at] = "" if crowded else text(point)
    if ticks:
        top = axes.secondary_xaxis("top")
        top.set_xticks(list(ticks), list(ticks.values()), rotation=90 * (len(ticks) > 3))


def _draw_bounds(axes: "Axes", report: Report) -> None:
    curves = [(f"{n.replace('_', ' ')} bound", report.bound_pieces(n)) for n in report.bound_names]
    if report.shows_loss:
        curves.append(("true loss", report.outcomes.map(lambda outcome: outcome.loss)))
    names = symbols_of(x for _, curve in curves for _, x in curve.items)
    if (symbol := report.guarantees.name or _the_symbol(names)) is not None:
        _draw_curves(axes, report.mdp, symbol, curves, "")
        axes.set_ylabel("loss")
        return
    numbers = [curve.first for _, curve in curves]
    lengths = _drawable(np.array([to_float(x) for x in numbers]))
    ways: list[Rounding] = ["nearest" if label == "true loss" else "up" for label, _ in curves]
    colours = ["C0" if way == "up" else "C1" for way in ways]
    bars = axes.barh([label for label, _ in curves], lengths, color=colours)
    axes.bar_label(
        bars, [decimal(x, 4, way) for x, way in zip(numbers, ways, strict=True)], padding=3
    )
    axes.set_xlim(0, 1.25 * lengths.max() or 1)
    axes.set_xlabel("loss")
    axes.invert_yaxis()
