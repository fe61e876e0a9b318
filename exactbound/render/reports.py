"""The report of `certify`: its short form and its JSON."""

from typing import Any, NamedTuple

import numpy as np

from exactbound.bounds.guarantees import Guarantees
from exactbound.bounds.report import Report
from exactbound.errors import Undecided
from exactbound.model.policies import read_policy
from exactbound.numbers.formula import exact_text
from exactbound.numbers.interval import Interval
from exactbound.numbers.order import Order
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.symbolic import at_point
from exactbound.render import document as doc
from exactbound.render import terms
from exactbound.render.models import MOST_ROWS, left_out, listed, overview
from exactbound.render.quantities import (
    difference,
    exact,
    json_label,
    name,
    pieces_text,
    range_formula,
    range_json,
    relation,
    rounded,
    with_decimal,
)
from exactbound.render.tables import key_cells, policy_phrase, range_phrase
from exactbound.syntax.tree import Node, node

_MOST_PIECES_IN_FULL = 3


class Figures(NamedTuple):
    """The numbers that a report shows for one piece of the symbols' range."""

    epsilon: Number
    bounds: dict[str, Number]
    bound: Number
    margins: tuple[Number, Number]
    policy_margins: tuple[Number, Number]


def _figures(report: Report, proved: Guarantees) -> Figures:
    margins = report.margins(proved, None), report.margins(proved, report.own_policy)
    return Figures(proved.epsilon, proved.bounds, proved.bound, *margins)


def bound_formula(report: Report, bound: str) -> Node:
    kind, costs = report.table.kind, report.mdp.minimize
    factors = [terms.DISCOUNT] * (kind == "V")
    if bound == "any_policy":
        # With costs, the policy's side is the upper one.
        above, below = ("pi", None) if costs else (None, "pi")
        top = difference(
            node("call", "max", terms.residual_term(kind, above)),
            node("call", "min", terms.residual_term(kind, below)),
        )
        tail = node("quotient", top, terms.ONE_LESS_DISCOUNT)
        picks = difference(*(node("pick", p, terms.table_term("Q")) for p in (above, below)))
        return tail if kind == "V" else node("sum", node("call", "max", picks), tail)
    if bound == "span":
        factors.append(node("call", "span", terms.residual_term(kind)))
    else:
        factors = [*[node("number", "2")] * (bound == "residual"), *factors, terms.EPSILON]
    top = node("product", *factors) if factors[1:] else factors[0]
    return node("quotient", top, terms.ONE_LESS_DISCOUNT)


def bound_title(report: Report, bound: str) -> list[doc.Inline]:
    kind = report.table.kind
    theorem = f"Williams–Baird {3.1 if kind == 'V' else 4.1}"
    if bound == "one_sided":
        sign, table = ">=" if report.mdp.minimize else "<=", terms.table_term(kind)
        return [f"{theorem}, as ", node("relation", sign, node("backup", None, 1, table), table)]
    return [{"residual": theorem, "span": "span bound", "any_policy": "any policy"}[bound]]


def _place_phrase(report: Report, index: int) -> list[doc.Inline]:
    cells = key_cells(report.mdp, report.table.kind, index)
    state: list[doc.Inline] = [" at state ", cells[0]]
    return [*state, ", action ", cells[1]] if cells[1:] else state


def bounds_blocks(report: Report) -> list[doc.Block]:
    pieces = report.guarantees.map(lambda proved: _figures(report, proved))
    places = {proved.epsilon_at for _, proved in report.guarantees.items}
    place: list[doc.Inline] = (
        [",", *_place_phrase(report, places.pop())] if len(places) == 1 else []
    )
    blocks: list[doc.Block] = [overview(report.mdp)]
    if len(pieces.items) > _MOST_PIECES_IN_FULL:
        epsilon = relation(terms.EPSILON, "=", node("norm", terms.residual_term(report.table.kind)))
        least = pieces.map(lambda figures: (figures.epsilon, figures.bound))
        return blocks + _by_range(least, [epsilon, "least bound on the loss"])
    for where, figures in pieces.items:
        if len(pieces.items) > 1:
            blocks.append(doc.Paragraph(range_phrase(pieces.name, where)))
        blocks += _piece_blocks(report, _on_piece(figures, pieces.name, where), place)
    return blocks


def _by_range(pieces: Pieces[Any], header: list[doc.Phrase]) -> list[doc.Block]:
    """A row for each piece, whose value is a tuple of numbers."""
    rows = [
        [range_formula(str(pieces.name), where), *map(exact, _on_piece(row, pieces.name, where))]
        for where, row in pieces.items[:MOST_ROWS]
    ]
    return [doc.Grid(["for", *header], rows), *left_out(len(pieces.items), MOST_ROWS, "piece")]


def _on_piece(value: Any, symbol: str | None, where: Interval) -> Any:
    if isinstance(value, dict):
        return {key: _on_piece(x, symbol, where) for key, x in value.items()}
    if isinstance(value, tuple):
        parts = [_on_piece(x, symbol, where) for x in value]
        return Figures(*parts) if isinstance(value, Figures) else tuple(parts)
    return at_point(value, symbol, where)


def _piece_blocks(report: Report, figures: Figures, place: list[doc.Inline]) -> list[doc.Block]:
    kind, mdp = report.table.kind, report.mdp
    size = node("norm", terms.residual_term(kind))
    error = node("related", terms.EPSILON, "=", size, "=", with_decimal(figures.epsilon, "up"))
    whose = "every greedy policy"
    if report.own_policy is not None:
        whose = f"the given policy, which is {'' if 'span' in figures.bounds else 'not '}greedy,"
    rows: list[list[doc.Phrase]] = [
        [bound_title(report, bound), bound_formula(report, bound), with_decimal(x, "up")]
        for bound, x in figures.bounds.items()
    ]
    rows.append(["least bound", "", with_decimal(figures.bound, "up")])
    per_step = with_decimal((1 - mdp.discount) * figures.bound, "up")
    rows.append(["per step", ["times ", terms.ONE_LESS_DISCOUNT], per_step])
    own = None if report.own_policy is None else "pi"
    return [
        doc.paragraph("Bellman error: ", error, *place, "."),
        doc.paragraph("The loss ", terms.loss_term(mdp), f" of {whose} is at most:"),
        doc.Grid([], rows),
        doc.paragraph(
            "In every state, ",
            _enclosure(report, terms.OPTIMAL_VALUES, None, figures.margins),
            " and ",
            _enclosure(report, terms.POLICY_VALUES, own, figures.policy_margins),
            ".",
        ),
    ]


def _enclosure(
    report: Report, unknown: Node, policy: str | None, margins: tuple[Number, Number]
) -> Node:
    table = terms.table_term(report.table.kind)
    centre = node("backup", policy, 1, table)
    if report.table.kind == "Q":
        centre = node("pick", policy, table)
    low, high = margins
    below = exact(low) if isinstance(low, RatFunc) else rounded(low, "down")
    above = exact(high) if isinstance(high, RatFunc) else rounded(high, "up")
    return node("related", below, "<=", difference(unknown, centre), "<=", above)


def loss_blocks(report: Report) -> list[doc.Block]:
    whose = "the worst greedy policy" if report.own_policy is None else "the given policy"
    losses = report.outcomes.map(lambda outcome: outcome.loss)
    blocks: list[doc.Block] = []
    if len(losses.items) > 1:
        blocks.append(doc.Paragraph(f"True loss of {whose}:"))
        blocks += _by_range(losses.map(lambda loss: (loss,)), ["loss"])
    else:
        state = _if_decided(report, "loss_at") if losses.first else None
        place: list[doc.Inline] = [] if state is None else [", at state ", name(state)]
        blocks.append(
            doc.paragraph(f"True loss of {whose}: ", with_decimal(losses.first), *place, ".")
        )
    if losses.items[1:] or losses.first:
        blocks += _worst_policy_blocks(report)
        formulas = [bound_formula(report, bound) for bound in report.attained]
        verdict = ["The loss attains ", *listed(formulas, 4)] if formulas else []
        blocks += [doc.paragraph(*verdict, ".")] if verdict else []
    return blocks


def _worst_policy_blocks(report: Report) -> list[doc.Block]:
    """The worst policy where it matters: in the states whose greedy actions tie."""
    if report.own_policy is not None:
        return []
    try:
        policy, greedy = report.worst_policy, report.greedy_actions
        tied = np.array([len(greedy[state]) > 1 for state in policy])
    except Undecided:
        return []
    choices = policy_phrase(report.mdp, read_policy(report.mdp, policy).pairs[tied])
    return [doc.paragraph("Where greedy actions tie, it has ", *choices, ".")] if choices else []


def _if_decided(report: Report, field: str) -> Any:
    """A field that may have no single value over the symbols' range; then None."""
    try:
        return getattr(report, field)
    except Undecided:
        return None


def report_json(report: Report) -> dict[str, Any]:
    proved, gamma = report.guarantees, report.mdp.discount
    place = _if_decided(report, "epsilon_at")
    if place is not None:
        place = list(map(json_label, place)) if report.table.kind == "Q" else json_label(place)
    fields = {
        "epsilon": pieces_text(proved.map(lambda g: g.epsilon)),
        "epsilon_at": place,
        "bounds": {bound: pieces_text(report.bound_pieces(bound)) for bound in report.bound_names},
        "bound": pieces_text(proved.map(lambda g: g.bound)),
        "bound_per_step": pieces_text(proved.map(lambda g: (1 - gamma) * g.bound)),
        "greedy": report.is_greedy,
        "loss": None,
    }
    if report.shows_loss:
        fields["loss"] = pieces_text(report.outcomes.map(lambda outcome: outcome.loss))
        state = _if_decided(report, "loss_at")
        fields["loss_at"] = None if state is None else json_label(state)
        fields["attained"] = list(report.attained)
        if report.own_policy is None:
            worst = _if_decided(report, "worst_policy")
            fields["worst_policy"] = worst and {str(x): json_label(a) for x, a in worst.items()}
    if proved.name is not None:
        fields["symbol"], fields["pieces"] = proved.name, _pieces_json(report)
    return fields


def headline_pieces(report: Report) -> Pieces[dict[str, Any]]:
    """ε, the bounds and the loss, on the pieces that they have in common."""

    def numbers(order: Order) -> dict[str, Any]:
        proved = report.guarantees.under(order)
        loss = {"loss": report.outcomes.under(order).loss} if report.shows_loss else {}
        return {"epsilon": proved.epsilon, "bounds": proved.bounds, "bound": proved.bound, **loss}

    return report.for_all_symbols(numbers)


def _pieces_json(report: Report) -> list[dict[str, Any]]:
    def texts(numbers: dict[str, Any]) -> dict[str, Any]:
        return {k: texts(x) if isinstance(x, dict) else exact_text(x) for k, x in numbers.items()}

    pieces = headline_pieces(report)
    return [
        range_json(where) | texts(_on_piece(numbers, pieces.name, where))
        for where, numbers in pieces.items
    ]
