"""The result of `solve`: its short form, its derivation and its JSON."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from exactbound.model.mdp import MDP
from exactbound.model.policies import Policy, read_policy
from exactbound.numbers.column import Column, Flags
from exactbound.numbers.roots import Root
from exactbound.render import document as doc
from exactbound.render import terms
from exactbound.render.models import (
    MOST_ROWS,
    SUMMARY_ROWS,
    counted,
    fits_a_page,
    left_out,
    listed,
    model_blocks,
    overview,
)
from exactbound.render.quantities import (
    json_label,
    name,
    point_text,
    range_formula,
    range_json,
    relation,
    root_phrase,
)
from exactbound.render.tables import (
    actions_phrase,
    columns_grid,
    entry_of,
    linear_system,
    policy_phrase,
    range_phrase,
    table_json,
)
from exactbound.solvers.solution import Piece, Solution
from exactbound.syntax.tree import Node, node

_MOST_DERIVED_PIECES = 3
_MOST_CHANGES = 5
_MOST_ROOTS = 6
_STATES_BESIDE_PIECES = 5


def _best(piece: Piece) -> Flags:
    return piece.optimal_actions.pieces.first


def _values_grid(piece: Piece, most: int) -> list[doc.Block]:
    mdp = piece.mdp
    actions = [actions_phrase(mdp, _best(piece), x) for x in range(min(len(mdp.states), most))]
    values = entry_of(terms.OPTIMAL_VALUES, "V"), piece.values.pieces.first
    columns: list[tuple[doc.Phrase, Sequence[Any]]] = [values, ("optimal actions", actions)]
    return columns_grid(mdp, "V", columns[::-1] if mdp.symbols else columns, most)  # long ones last


def solution_blocks(solution: Solution, most: int) -> list[doc.Block]:
    """Values and optimal actions, in about `most` rows."""
    pieces = solution.pieces
    blocks: list[doc.Block] = [overview(solution.mdp)]
    if len(pieces) == 1:
        return [*blocks, *_values_grid(pieces[0], most)]
    blocks += _partition(solution, most)
    shown = [piece for piece in pieces if not piece.interval.is_point]
    if len(shown) * len(solution.mdp.states) > most:
        shown, most = shown[-1:], max(most - len(pieces), _STATES_BESIDE_PIECES)
    for piece in shown:
        blocks.append(doc.Paragraph(range_phrase(piece.symbol, piece.interval)))
        blocks += _values_grid(piece, most)
    return blocks


def _choices(mdp: MDP, best: Flags, differing: Flags) -> list[doc.Inline]:
    """The optimal actions of the states that have a differing pair."""
    states = np.unique(mdp.dynamics.owner[differing]).tolist()

    def choice(state: int) -> Node:
        actions = [name(mdp.structure.action_of(k)) for k in mdp.pairs_of(state) if best[k]]
        shown = node("set", *actions) if actions[1:] else actions[0]
        return node("captioned", name(mdp.states[state]), shown)

    return listed([choice(x) for x in states[:_MOST_CHANGES]], _MOST_CHANGES, len(states))


def _partition(solution: Solution, most: int) -> list[doc.Block]:
    """The pieces, what changes from each to the next, and the Blackwell-optimal policy."""
    mdp, pieces, symbol = solution.mdp, solution.pieces, str(solution.symbol)
    changes = [_best(before) != _best(after) for before, after in pairwise(pieces)]
    changes.insert(0, np.logical_or.reduce(changes))
    rows: list[list[doc.Phrase]] = [
        [range_formula(symbol, piece.interval), _choices(mdp, _best(piece), changed)]
        for piece, changed in zip(pieces[:most], changes, strict=False)
    ]
    blocks: list[doc.Block] = [
        doc.Grid([counted(len(pieces), "piece"), "optimal actions, where they change"], rows),
        *left_out(len(pieces), most, "piece"),
    ]
    ends = dict.fromkeys(piece.interval.high for piece in pieces)
    for root in [end for end in ends if isinstance(end, Root)][:_MOST_ROOTS]:
        blocks.append(doc.paragraph(*root_phrase(symbol, root), "."))
    if blackwell := solution.blackwell:
        policy = policy_phrase(mdp, read_policy(mdp, blackwell.policy).pairs)
        where = range_formula(symbol, blackwell.interval)
        blocks.append(doc.paragraph("Blackwell-optimal, for ", where, ": ", *policy, "."))
    return blocks


def worked_solution(solution: Solution) -> list[doc.Block]:
    """The model; then for each piece a policy, its linear system, and the Bellman check."""
    mdp, pieces = solution.mdp, solution.pieces
    if not fits_a_page(mdp):
        rows = MOST_ROWS if len(mdp.states) <= 20 and not mdp.symbols else SUMMARY_ROWS
        return solution_blocks(solution, rows)
    blocks = model_blocks(mdp)
    if len(pieces) > 1:
        blocks += _partition(solution, MOST_ROWS)
    stretches = [piece for piece in pieces if not piece.interval.is_point] or list(pieces)
    if len(stretches) > _MOST_DERIVED_PIECES:
        blocks.append(doc.Paragraph("The last piece follows; the others are found alike."))
        stretches = stretches[-1:]
    for piece in stretches:
        blocks += _worked_piece(piece, ranged=len(pieces) > 1)
    return blocks


def _worked_piece(piece: Piece, ranged: bool) -> list[doc.Block]:
    mdp = piece.mdp
    pairs, values = read_policy(mdp, piece.policy).pairs, piece.values.pieces.first
    q = Column.of(mdp.structure.dynamics.lookahead(mdp.discount, values))
    gaps = Column.of(q.exact - values.take(mdp.dynamics.owner).exact)
    lead: list[doc.Inline] = ["Take "]
    if ranged:
        lead = ["For ", range_formula(str(piece.symbol), piece.interval), ", take "]
    own_q = node("returns", "Q", "pi")
    gap = node("sum", entry_of(own_q, "Q"), node("negative", entry_of(terms.POLICY_VALUES, "V")))
    fixed = relation(node("backup", None, 1, terms.POLICY_VALUES), "=", terms.POLICY_VALUES)
    # Without a discount B has many fixed points, and the solver's limit picks the right one.
    reason = "; as the limit of discounted values, " if mdp.discount == 1 else " and "
    return [
        doc.paragraph(*lead, *policy_phrase(mdp, pairs), ". Its values solve"),
        linear_system(mdp, Policy(pairs).chain(mdp.dynamics), terms.POLICY_VALUES),
        doc.Paragraph("No action improves on them:"),
        *columns_grid(mdp, "Q", [(entry_of(own_q, "Q"), q), (gap, gaps)], MOST_ROWS),
        doc.paragraph(
            "So ", fixed, reason, relation(terms.OPTIMAL_VALUES, "=", terms.POLICY_VALUES), ":"
        ),
        *_values_grid(piece, MOST_ROWS),
    ]


def _piece_json(piece: Piece) -> dict[str, Any]:
    mdp = piece.mdp
    pairs, states = np.flatnonzero(_best(piece)), list(map(str, mdp.states))
    actions: dict[str, list[int | str]] = {state: [] for state in states}
    for state, pair in zip(mdp.dynamics.owner[pairs].tolist(), pairs.tolist(), strict=True):
        actions[states[state]].append(json_label(mdp.structure.action_of(pair)))
    return {"values": table_json(piece.values), "optimal_actions": actions}


def solution_json(solution: Solution) -> dict[str, Any]:
    if solution.symbol is None:
        return _piece_json(solution.pieces[0])
    pieces = [range_json(piece.interval) | _piece_json(piece) for piece in solution.pieces]
    fields: dict[str, Any] = {"symbol": solution.symbol, "pieces": pieces}
    if len(pieces) == 1:
        fields |= {key: pieces[0][key] for key in ("values", "optimal_actions")}
    if blackwell := solution.blackwell:
        policy = {str(state): json_label(action) for state, action in blackwell.policy.items()}
        fields["blackwell"] = {"policy": policy, "from": point_text(blackwell.interval.low)}
    return fields
