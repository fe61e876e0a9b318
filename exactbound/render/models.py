"""A model as a table and, if it is small, as a diagram."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from exactbound.model.mdp import MDP
from exactbound.numbers.ratfunc import GAMMA
from exactbound.render import document as doc
from exactbound.render.quantities import exact, name, range_formula, relation
from exactbound.syntax.tree import Node, node

MOST_ROWS = 30  # of a table in a derivation
SUMMARY_ROWS = 14  # of a larger one, so that it fits a page
_MOST_SUCCESSORS = 6
_DIAGRAM_STATES, _DIAGRAM_ENTRIES, _DIAGRAM_NAME = 6, 18, 20


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[Node], most: int, total: int | None = None) -> list[doc.Inline]:
    """The first few of `total` items, with commas, and how many are left out."""
    parts: list[doc.Inline] = []
    for item in items[:most]:
        parts += [", ", item] if parts else [item]
    rest = (len(items) if total is None else total) - most
    return [*parts, f" and {rest:,} more"] if rest > 0 else parts


def left_out(total: int, shown: int, noun: str) -> list[doc.Block]:
    return [doc.Paragraph(f"The first {shown} of {counted(total, noun)}.")] if total > shown else []


def fits_a_page(mdp: MDP) -> bool:
    """Whether a derivation can show every state and pair."""
    dynamics = mdp.dynamics
    return dynamics.states <= 12 and dynamics.pairs <= MOST_ROWS and dynamics.widest <= 8


def overview(mdp: MDP) -> doc.Paragraph:
    """One sentence: size, discount, symbols and terminal states."""
    sizes = f"{counted(len(mdp.states), 'state')}, "
    parts: list[doc.Inline] = [sizes + counted(mdp.dynamics.pairs, "state-action pair")]
    if mdp.discount != GAMMA:
        parts += [", ", relation(node("symbol", "gamma"), "=", exact(mdp.discount))]
    for symbol in mdp.symbols:
        parts += [", ", range_formula(symbol, mdp.domain.ranges[symbol])]
    if len(ends := mdp.structure.terminal):
        names = [name(mdp.states[x]) for x in ends[:_MOST_SUCCESSORS].tolist()]
        parts += ["; terminal: ", *listed(names, _MOST_SUCCESSORS, len(ends))]
    return doc.paragraph(*parts, "; costs are minimised." if mdp.minimize else ".")


def model_table(mdp: MDP) -> list[doc.Block]:
    """A row for each pair: its expected reward and its successors."""
    model, dynamics = mdp.structure, mdp.structure.dynamics
    pairs = np.flatnonzero(model.action >= 0)
    rows: list[Sequence[doc.Phrase]] = []
    most = MOST_ROWS if len(pairs) <= MOST_ROWS else SUMMARY_ROWS
    for pair in pairs[:most].tolist():
        entries = range(*dynamics.first_entry[pair : pair + 2].tolist())
        successors = [name(mdp.states[dynamics.successor[i]]) for i in entries[:_MOST_SUCCESSORS]]
        if len(entries) > 1:
            chances = (exact(dynamics.probability[i]) for i in entries)
            successors = [node("captioned", *x) for x in zip(successors, chances, strict=False)]
        state, action = mdp.states[dynamics.owner[pair]], model.action_of(pair)
        onward = listed(successors, _MOST_SUCCESSORS, len(entries))
        rows.append([name(state), name(action), exact(dynamics.reward[pair]), onward])
    certain = dynamics.widest == 1
    header = ["state", "action", "cost" if mdp.minimize else "reward"]
    grid = doc.Grid([*header, "next state" if certain else "next state: probability"], rows)
    return [grid, *left_out(len(pairs), most, "pair")]


def model_diagram(mdp: MDP) -> list[doc.Block]:
    """The diagram, or nothing if it would be too crowded to read."""
    model, dynamics = mdp.structure, mdp.structure.dynamics
    if dynamics.states > _DIAGRAM_STATES or len(dynamics.successor) > _DIAGRAM_ENTRIES:
        return []
    if any(len(str(label)) > _DIAGRAM_NAME for label in (*model.states, *model.actions)):
        return []
    lines: dict[tuple[int, int], list[Node]] = defaultdict(list)
    for entry, pair in enumerate(dynamics.source.tolist()):
        if model.action[pair] >= 0:
            paid = exact(dynamics.reward[pair])
            if (chance := dynamics.probability[entry]) != 1:
                paid = node("aside", paid, exact(chance))
            ends = int(dynamics.owner[pair]), int(dynamics.successor[entry])
            lines[ends].append(node("captioned", name(model.action_of(pair)), paid))
    arrows = [doc.Arrow(*ends, labels) for ends, labels in lines.items()]
    what = "cost" if mdp.minimize else "reward"
    caption = f"Arrows show action: {what}."
    if dynamics.widest > 1:
        caption = f"Arrows show action: expected {what} [probability]."
    return [doc.Diagram([name(x) for x in mdp.states], arrows, model.terminal.tolist(), caption)]


def model_blocks(mdp: MDP) -> list[doc.Block]:
    """The whole presentation of a model: a sentence, the table and the diagram."""
    return [overview(mdp), *model_table(mdp), *model_diagram(mdp)]
