"""The sentences that state a claim and what was found, for both the summary and the derivation."""

from collections.abc import Sequence

from exactbound.claims.kernel.meaning import assumptions, discounts
from exactbound.claims.language.claim import Claim, sort_of
from exactbound.claims.results import Formulas, Step
from exactbound.model.policies import Policy
from exactbound.model.tables import Kind
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.roots import Root
from exactbound.numbers.symbolic import at_point
from exactbound.render import document as doc
from exactbound.render.claims.examples import in_words
from exactbound.render.models import MOST_ROWS, overview
from exactbound.render.quantities import range_formula, relation, root_phrase, with_decimal
from exactbound.render.tables import columns_grid, policy_phrase
from exactbound.syntax.tree import Node, node

_MOST_PIECES = 12


def ranges_phrase(symbol: str, intervals: Sequence[Interval]) -> list[doc.Inline]:
    parts = [part for where in intervals for part in (" or ", range_formula(symbol, where))][1:]
    ends = dict.fromkeys(
        x for where in intervals for x in (where.low, where.high) if isinstance(x, Root)
    )
    exactly = [part for end in ends for part in ("; ", *root_phrase(symbol, end))][1:]
    return [*parts, " (", *exactly, ")"] if exactly else list(parts)


def scope(claim: Claim) -> list[doc.Inline]:
    """What the claim ranges over and assumes, as the start of a sentence."""
    start: list[doc.Inline] = ["In every finite MDP with ", range_formula("gamma", DISCOUNTS)]
    if claim.model is not None:
        start = ["In the given model (", *doc.parts_of(overview(claim.model).phrase)[:-1], ")"]
    elif names := claim.names():
        start += [", for all ", node("row", *(node("policy", name) for name in names))]
    return [*start, ", if ", *in_words(claim.givens), ", then"] if claim.givens else [*start, ","]


def stated(
    claim: Claim, steps: Sequence[Step], notes: Sequence[doc.Phrase] | None = None
) -> list[doc.Block]:
    """The shows as they were read, each with its note; a derived bound answers its question."""
    blocks: list[doc.Block] = []
    singles: list[tuple[Node, doc.Step]] = []
    pending = iter(zip(steps, notes or [""] * len(steps), strict=True))
    for chain in claim.shows:
        lines = [line for _ in chain for line in _lines(*next(pending))]
        if len(chain) == 1:
            singles += lines
            continue
        blocks += [doc.Equations(singles)] * bool(singles)
        singles = []
        blocks.append(doc.Chain(lines[0][0], [line for _, line in lines]))
    if len(singles) == 1 and not singles[0][1].sign and not notes:
        return [*blocks, doc.Formula(singles[0][0], end=".")]
    if len(singles) == 1:
        return [*blocks, doc.Chain(singles[0][0], [singles[0][1]], end=".")]
    if singles:
        return [*blocks, doc.Equations(singles)]
    return [*blocks[:-1], doc.Chain(lines[0][0], [line for _, line in lines], end=".")]


def _lines(step: Step, note: doc.Phrase) -> list[tuple[Node, doc.Step]]:
    statement = step.statement
    if statement.op == "relation":
        return [(statement.args[1], doc.Step(statement.args[0], statement.args[2], note))]
    if statement.op != "bound":
        return [(statement, doc.Step("", node("words", ""), note))]
    if not step.best:
        return [(statement.args[0], doc.Step("<=", node("words", "?"), note))]
    return _bound_lines(statement.args[0], step.best, note)


def _bound_lines(
    target: Node, best: Formulas, note: doc.Phrase = ""
) -> list[tuple[Node, doc.Step]]:
    return [
        (
            target,
            doc.Step(
                "<=", tree, note if len(best) == 1 else ["for ", *ranges_phrase("gamma", [where])]
            ),
        )
        for where, tree in best
    ]


def constant_found(claim: Claim, step: Step) -> list[doc.Block]:
    """The right constant or a better one, and the γ for which the claimed one holds."""
    blocks: list[doc.Block] = []
    if step.best and step.target is not None and step.statement.op != "bound":
        lead = (
            "It is not tight. This is proved too:"
            if step.verdict == "proved"
            else "This is proved instead:"
        )
        blocks += [doc.Paragraph(lead), doc.Equations(_bound_lines(step.target, step.best))]
    if step.holds_on and list(step.holds_on) != discounts(assumptions(claim.givens)):
        blocks.append(
            doc.paragraph(
                "As stated, it is proved for ", *ranges_phrase("gamma", step.holds_on), "."
            )
        )
    return blocks


def value_found(claim: Claim, step: Step) -> list[doc.Block]:
    """About one model: where the statement fails, and the value of its left side."""
    blocks: list[doc.Block] = []
    if step.fails_on is not None and step.fails_on.name is not None:
        failing = [where for where, fails in step.fails_on.items if fails]
        extent = "exactly when " if step.reason is None else "at least when "
        blocks.append(
            doc.paragraph("It fails ", extent, *ranges_phrase(step.fails_on.name, failing), ".")
        )
    given = {name.args[-1] for name, _ in claim.lets}
    for name, policy in step.example.values.items() if step.example and claim.model else ():
        if isinstance(policy, Policy) and name not in given and claim.model:
            choices = policy_phrase(claim.model, policy.pairs, node("policy", name))
            blocks.append(doc.paragraph("A policy that refutes it has ", *choices, "."))
    if step.value is None or step.target is None or claim.model is None:
        return blocks
    symbol, items = step.value.name, step.value.items
    for where, value in (item for item in items[:_MOST_PIECES] if item[1] is not None):
        lead: list[doc.Inline] = (
            ["For ", *ranges_phrase(symbol, [where]), ", "]
            if symbol and items[1:]
            else ["Exactly, "]
        )
        if sort := sort_of(step.target):
            kind: Kind = "V" if sort == "V" else "Q"
            column = [at_point(x, symbol, where) for x in value]
            blocks += [
                doc.Paragraph(lead),
                *columns_grid(claim.model, kind, [(step.target, column)], MOST_ROWS),
            ]
        else:
            blocks.append(
                doc.paragraph(
                    *lead,
                    relation(step.target, "=", with_decimal(at_point(value, symbol, where))),
                    ".",
                )
            )
    return blocks
