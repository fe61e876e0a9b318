"""A counter-example, or a model that attains a bound, worked out step by step."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbound.claims.evaluation import action_values, as_relation, entries
from exactbound.claims.instance import Exact, Example
from exactbound.claims.language.claim import names_in, sort_of
from exactbound.model.maps import maximisers
from exactbound.model.policies import Policy
from exactbound.model.tables import Kind
from exactbound.numbers.column import Column
from exactbound.numbers.interval import Interval
from exactbound.render import document as doc
from exactbound.render.models import MOST_ROWS, model_blocks, model_table, overview
from exactbound.render.quantities import exact, name, range_formula, relation
from exactbound.render.tables import actions_phrase, columns_grid, key_cells, linear_system
from exactbound.syntax.tree import Node, node

_MOST_COLUMNS = 6
_KINDS: tuple[Kind, ...] = ("Q", "V")


class _Values(NamedTuple):
    of: dict[Node, Any]
    greedy: dict[Node, Any]
    entry: int  # at which the statement is closest to failing, or fails most
    sides: tuple[Any, Any]
    sign: str


def worked(
    example: Example, givens: Sequence[Node], statement: Node, *, brief: bool
) -> list[doc.Block]:
    """The model, each term's value, and the two sides. `brief` leaves out the terms in between."""
    model, statement = example.model, as_relation(statement)
    terms = _terms([*givens, statement], statement, brief)
    where, values = _evaluate(example, givens, statement, terms)
    blocks = [overview(model), *model_table(model)] if brief else model_blocks(model)
    if where is not None:
        blocks.append(
            doc.paragraph("The figures below are for ", range_formula("gamma", where), ".")
        )
    used = names_in(tree for s in (*givens, statement) for tree in s.walk())
    policies = {n: example.values[n] for n, kind in used.items() if kind == "policy"}
    if brief:
        blocks += _grids(example, [], list(values.of.items()), policies, {})
    else:
        chosen = [(t, x) for t, x in values.of.items() if t.op in ("table", "symbol")]
        blocks += _grids(example, ["Take"], chosen, policies, {})
        for policy in dict.fromkeys(t.args[1] for t in terms if t.op == "returns" and t.args[1]):
            chain = policies[policy].chain(model.dynamics)
            blocks.append(doc.paragraph("The values of ", node("policy", policy), " solve"))
            blocks.append(linear_system(model, chain, node("returns", "V", policy)))
        derived = [(t, x) for t, x in values.of.items() if t.op not in ("table", "symbol")]
        looks = [t for t in terms if t.op == "look"]
        lead: list[doc.Inline] = (
            ["Then, with ", looks[0], " the lookahead from ", looks[0].args[0], ","]
            if looks
            else ["Then"]
        )
        blocks += _grids(example, lead, derived, {}, values.greedy)
    return [*blocks, *_closing(example, statement, values, bool(givens))]


def _terms(statements: Sequence[Node], statement: Node, brief: bool) -> list[Node]:
    found: list[Node] = []
    for tree in (tree for s in statements for tree in s.walk()):
        is_measure = tree.op == "norm" or (tree.op == "call" and len(tree.args) == 2)
        if tree.op in ("table", "returns") or (tree.op == "symbol" and tree.args[0] != "gamma"):
            found.append(tree)
        elif is_measure:
            found += [tree] if brief else [tree.args[-1], tree]
        elif tree.op in ("backup", "pick", "look") and not brief:
            found.append(tree)
        elif tree.op == "greedy" and not brief:
            found.append(action_values(tree))
    return list(dict.fromkeys([*found, *(side for side in statement.args[1:] if sort_of(side))]))


def _evaluate(
    example: Example, givens: Sequence[Node], statement: Node, terms: Sequence[Node]
) -> tuple[Interval | None, _Values]:
    def compute(evaluator: Exact) -> _Values:
        order, (_, pairs) = evaluator.order, evaluator.sides(statement)
        margins = evaluator.margins(statement)
        least = order.least(margins)
        entry = next(i for i, x in enumerate(margins) if not order.sign(x - least)) % len(pairs)
        left, right = pairs[entry]
        greedy = {
            g: maximisers(example.model.dynamics, Column.of(evaluator(action_values(g))), order)
            for g in givens
            if g.op == "greedy"
        }
        found = {-1: "<", 0: "=", 1: ">"}[order.sign(left - right)]
        return _Values({t: evaluator(t) for t in terms}, greedy, entry, (left, right), found)

    wide = example.evaluate(compute).stretches
    return wide[-1][0] if len(wide) > 1 else None, wide[-1][1]


def _grids(
    example: Example,
    lead: Sequence[doc.Inline],
    values: Sequence[tuple[Node, Any]],
    policies: dict[str, Policy],
    greedy: dict[Node, Any],
) -> list[doc.Block]:
    model = example.model
    states = range(len(model.states))
    blocks: list[doc.Block] = []
    for kind in _KINDS:
        columns: list[tuple[doc.Phrase, Sequence[Any]]] = [
            (tree, [[exact(y)] for y in entries(x)]) for tree, x in values if sort_of(tree) == kind
        ]
        if kind == "V":
            columns += [
                (node("policy", n), [_choice(example, p, x) for x in states])
                for n, p in policies.items()
            ]
            columns += [
                (["greedy for ", given.args[1]], [actions_phrase(model, best, x) for x in states])
                for given, best in greedy.items()
            ]
        for start in range(0, len(columns), _MOST_COLUMNS):
            blocks += columns_grid(model, kind, columns[start : start + _MOST_COLUMNS], MOST_ROWS)
    numbers = [relation(tree, "=", exact(x)) for tree, x in values if not sort_of(tree)]
    if lead and blocks:
        blocks.insert(0, doc.Paragraph(lead))
    if numbers:
        opening = ["with"] if lead and blocks else lead or ["Here"]
        blocks.append(doc.paragraph(*opening, " ", *in_words(numbers), "."))
    return blocks


def _choice(example: Example, policy: Policy, state: int) -> list[doc.Inline]:
    model = example.model
    own = np.flatnonzero(model.dynamics.owner[policy.pairs] == state)
    actions = [name(model.structure.action_of(policy.pairs[i])) for i in own]
    if policy.weights is not None and len(own) > 1:
        actions = [
            node("captioned", a, exact(policy.weights[i]))
            for a, i in zip(actions, own, strict=True)
        ]
    return [node("row", *actions)]


def _closing(
    example: Example, statement: Node, values: _Values, has_givens: bool
) -> list[doc.Block]:
    sort = sort_of(statement)
    place: list[doc.Inline] = []
    if sort:
        place = [
            "at ",
            node("row", *key_cells(example.model, "V" if sort == "V" else "Q", values.entry)),
            ", ",
        ]
    is_attained = values.sign == "=" and statement.args[0] in ("<=", ">=")
    verb = "the two sides are equal:" if is_attained else "the claim fails:"
    lead = ["The assumptions hold, and " if has_givens else "So ", *place, verb]
    left, right = statement.args[1:]
    x, y = map(exact, values.sides)
    parts = [*_evaluated(left, x), values.sign, *_evaluated(right, y)[::-1]]
    if is_attained:
        parts = [*_evaluated(left, x), *_evaluated(right, y)[-2::-1]]
    return [doc.Paragraph(lead), doc.Formula(node("related", *parts), end=".")]


def _evaluated(side: Node, value: Node) -> list[Any]:
    return [side] if side == value else [side, "=", value]


def in_words(items: Iterable[doc.Inline | Sequence[doc.Inline]]) -> list[doc.Inline]:
    """a, b and c."""
    *others, last = [list(doc.parts_of(item)) for item in items]
    joined = [part for item in others for part in (", ", *item)][1:]
    return [*joined, " and ", *last] if others else last
