"""Value tables, and the linear system that gives a policy's values."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from exactbound.model.dynamics import Dynamics
from exactbound.model.mdp import MDP
from exactbound.model.tables import Kind, Table, key_of
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.formula import exact_text, total
from exactbound.numbers.interval import Interval
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.symbolic import at_point
from exactbound.render import document as doc
from exactbound.render.models import left_out, listed
from exactbound.render.quantities import (
    exact,
    name,
    pieces_text,
    range_formula,
    relation,
    with_decimal,
)
from exactbound.render.terms import DISCOUNT, POLICY, table_term
from exactbound.syntax.tree import Node, node

LISTED_ROWS = 70  # in a summary, which need not fit a page
_MOST_ACTIONS = 8
_MOST_CHOICES = 12


def entry_of(table: Node, kind: Kind) -> Node:
    """V(x) or Q(x, a), as the head of a column."""
    return node("at", table, node("generic_state"), *[node("symbol", "a")] * (kind == "Q"))


def key_cells(mdp: MDP, kind: Kind, index: int) -> list[Node]:
    key = key_of(mdp, kind, index)
    return [name(part) for part in (key if kind == "Q" else [key])]


def actions_phrase(mdp: MDP, chosen: Flags, state: int) -> list[doc.Inline]:
    names = [name(mdp.structure.action_of(pair)) for pair in mdp.pairs_of(state) if chosen[pair]]
    return listed(names, _MOST_ACTIONS)


def policy_phrase(mdp: MDP, pairs: Ints, policy: Node = POLICY) -> list[doc.Inline]:
    """π(x) = a, for the first states that are not terminal."""
    pairs = pairs[mdp.structure.action[pairs] >= 0]
    choices = [
        relation(node("at", policy, state), "=", name(action))
        for state, action in (key_of(mdp, "Q", pair) for pair in pairs[:_MOST_CHOICES].tolist())
    ]
    return listed(choices, _MOST_CHOICES, len(pairs))


def range_phrase(symbol: str | None, where: Interval) -> list[doc.Inline]:
    return [] if symbol is None else ["For ", range_formula(symbol, where), ":"]


def on_piece(column: Column, symbol: str | None, where: Interval) -> Column:
    """The entries as they are on one piece: plain rationals, if that is one rational point."""
    return column.map(lambda x: at_point(x, symbol, where)) if where.is_point else column


def columns_grid(
    mdp: MDP, kind: Kind, columns: Sequence[tuple[doc.Phrase, Sequence[Any]]], most: int
) -> list[doc.Block]:
    """A row for each state or pair. A column holds numbers, or phrases as lists."""
    count = mdp.dynamics.states if kind == "V" else mdp.dynamics.pairs

    def cell(entry: Number | list[doc.Inline]) -> doc.Phrase:
        return entry if isinstance(entry, list) else with_decimal(entry)

    header = [*["state", "action"][: 1 + (kind == "Q")], *(head for head, _ in columns)]
    rows = [
        [*key_cells(mdp, kind, i), *(cell(entries[i]) for _, entries in columns)]
        for i in range(min(count, most))
    ]
    return [doc.Grid(header, rows), *left_out(count, most, "state" if kind == "V" else "pair")]


def table_blocks(table: Table, most: int) -> list[doc.Block]:
    head, symbol = entry_of(table_term(table.kind), table.kind), table.pieces.name
    blocks: list[doc.Block] = []
    for where, column in table.pieces.items:
        if len(table.pieces.items) > 1:
            blocks.append(doc.Paragraph(range_phrase(symbol, where)))
        blocks += columns_grid(
            table.mdp, table.kind, [(head, on_piece(column, symbol, where))], most
        )
    return blocks


def linear_system(mdp: MDP, chain: Dynamics, unknown: Node) -> doc.Equations:
    """V(x) = R + γ Σ p V(y), a line for each state, for a chain made from `mdp.dynamics`."""

    def value(state: int) -> Node:
        return node("at", unknown, mdp.states[state])

    def weighted(entry: int) -> Node:
        p, onward = chain.probability[entry], value(chain.successor[entry])
        return onward if p == 1 else node("product", exact(p), onward)

    lines = []
    for state in range(chain.states):
        entries = range(*chain.first_entry[state : state + 2].tolist())
        onward = total([weighted(entry) for entry in entries])
        reward = -chain.reward[state] if mdp.minimize else chain.reward[state]
        terms = [node("row", exact(reward))] if reward else []  # a row is never set close
        terms.append(onward if mdp.discount == 1 else node("product", DISCOUNT, onward))
        if state in mdp.structure.terminal:
            lines.append((value(state), doc.Step("=", total([]), "terminal")))
        else:
            lines.append((value(state), doc.Step("=", total(terms))))
    return doc.Equations(lines)


def entry_texts(table: Table) -> list[str]:
    if len(table.pieces.items) == 1:
        where, column = table.pieces.items[0]
        return list(map(exact_text, on_piece(column, table.pieces.name, where)))
    return [pieces_text(table.pieces.map(itemgetter(i))) for i in range(len(table))]


def table_json(table: Table) -> dict[str, Any]:
    """State -> number, or state -> action -> number."""
    if table.kind == "V":
        return dict(zip(map(str, table), entry_texts(table), strict=True))
    nested: dict[str, Any] = {}
    for (state, action), text in zip(table, entry_texts(table), strict=True):
        nested.setdefault(str(state), {})[str(action)] = text
    return nested
