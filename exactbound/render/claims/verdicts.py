"""A claim's result as a short summary, and in full: theorem, proof and worked example."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from exactbound.claims.certificate import Replayed
from exactbound.claims.folding import Folding
from exactbound.claims.language.claim import Claim, sort_of
from exactbound.claims.results import Result, Step
from exactbound.render import document as doc
from exactbound.render.claims.chains import Memory, phrase
from exactbound.render.claims.examples import in_words, worked
from exactbound.render.claims.findings import constant_found, scope, stated, value_found
from exactbound.render.claims.proofs import led_by, passages
from exactbound.render.models import counted, fits_a_page, model_blocks
from exactbound.render.quantities import range_formula, relation, with_decimal
from exactbound.syntax.tree import Node, node

_FEW_REASONS = (
    4  # a line of the user's chain that needs no more, and no rearranging, just cites them
)
_ROUTINE = [("this case",), ("definition of the norm",), ("definition of the maximum",)]


def _headline(result: Result) -> str:
    words = [result.verdict, *{True: ["tight"], False: ["not tight"], None: []}[result.tight]]
    if result.claim.expect == "refuted":
        words.append("as expected" if result.passed else "but expected to be refuted")
    return f"{result.name}: {', '.join(words)}"


def _verdict_notes(result: Result) -> list[doc.Phrase] | None:
    return [step.verdict for step in result.steps] if len(result.steps) > 1 else None


def _evidence(result: Result, *, brief: bool) -> list[doc.Block]:
    claim, blocks = result.claim, list[doc.Block]()
    for number, step in enumerate(result.steps, 1):
        found: list[doc.Block] = []
        if step.verdict == "unknown":
            found.append(doc.Paragraph(f"Not decided: {step.reason}."))
        if claim.model is not None:
            found += value_found(claim, step) if step.verdict == "refuted" else []
        else:
            found += (
                _example(claim, step, brief) if step.verdict == "refuted" or result.tight else []
            )
            found += constant_found(claim, step)
        blocks += led_by([f"Step {number}. "] if found and len(result.steps) > 1 else [], found)
    return blocks


def _example(claim: Claim, step: Step, brief: bool) -> list[doc.Block]:
    if step.example is None:
        return []
    statement, lead = step.statement, "A counter-example: "
    if step.verdict == "proved":
        inside = (
            step.example.model.domain.ranges["gamma"].sample()
            if step.example.model.symbols
            else step.example.model.discount
        )
        statement = next(
            t.statement for t in step.theorems if not t.within or inside in t.within[0]
        )
        lead = "The bound is attained by this model: "
    return led_by([lead], worked(step.example, claim.givens, statement, brief=brief))


def result_summary(result: Result) -> list[doc.Block]:
    claim = result.claim
    statement = [doc.Paragraph(scope(claim)), *stated(claim, result.steps, _verdict_notes(result))]
    return [doc.Heading(_headline(result)), *statement, *_evidence(result, brief=True)]


def tally(results: Sequence[Result]) -> list[doc.Block]:
    verdicts = [result.verdict for result in results]
    parts = [f"{verdicts.count(v)} {v}" for v in ("proved", "refuted", "unknown") if v in verdicts]
    surprises = [result.name for result in results if not result.passed]
    end = f" Not as expected: {'; '.join(surprises)}." if surprises else " All as expected."
    return [doc.Paragraph(f"{counted(len(results), 'claim')}: {', '.join(parts)}.{end}")]


def replayed_summary(replayed: Replayed) -> list[doc.Block]:
    claim = replayed.claim
    steps = [
        Step(
            statement,
            "proved",
            best=tuple((t.within[0], t.statement.args[2]) for t in theorems if t.within),
        )
        for statement, theorems in zip(claim.steps, replayed.theorems, strict=True)
    ]
    return [
        doc.Heading(f"{claim.name}: accepted"),
        doc.Paragraph(scope(claim)),
        *stated(claim, steps),
    ]


def result_derivation(result: Result) -> list[doc.Block]:
    claim, is_proved = result.claim, result.verdict == "proved"
    notes = None if is_proved else _verdict_notes(result)
    body = [doc.Paragraph(scope(claim)), *stated(claim, result.steps, notes)]
    blocks: list[doc.Block] = [doc.Theorem(body, *_title_and_kind(result))]
    if claim.model is not None:
        blocks += _evaluated(result)
    elif is_proved:
        blocks.append(doc.Proof(_proof(result)))
    return _without_idle_numbers([*blocks, *_evidence(result, brief=False)])


def _title_and_kind(result: Result) -> tuple[str, str]:
    """A proved claim named "Lemma 3.1" is a Lemma (3.1)."""
    if result.verdict != "proved":
        return f"{result.name}: {result.verdict}", "Claim"
    if named := re.fullmatch(
        r"(Theorem|Lemma|Corollary|Proposition) (\d[\w.]*(?:,[\w ]*)?)", result.name
    ):
        return named[2], named[1]
    return "" if re.fullmatch(r"Claim \d+", result.name) else result.name, "Theorem"


def _evaluated(result: Result) -> list[doc.Block]:
    """The model, the lets, and each side's exact value."""
    claim, blocks = result.claim, list[doc.Block]()
    if claim.model is not None and fits_a_page(claim.model):
        blocks += led_by(["The model has "], model_blocks(claim.model))
    if lets := [equation for name, value in claim.lets for equation in _let(name, value)]:
        blocks.append(doc.paragraph("Let ", *in_words(lets), "."))
    lines = [
        (step.target, doc.Step("=", with_decimal(step.value.first)))
        for step in result.steps
        if step.verdict == "proved" and step.target and step.value and not sort_of(step.target)
        if len(step.value.items) == 1 and step.value.first is not None
    ]
    for step in (step for step in result.steps if step.theorems):
        blocks.append(doc.paragraph("In fact ", step.statement, " follows in every model."))
        blocks.append(doc.Proof(_argued(step, Memory(Folding()))))
    if result.verdict == "proved" and not all(step.theorems for step in result.steps):
        blocks.append(doc.Paragraph(f"Exact evaluation confirms this{', with' if lines else '.'}"))
    return blocks + [doc.Equations(lines)] * (bool(lines) and result.verdict == "proved")


def _let(name: Node, value: Node) -> Iterator[Node]:
    if value.op != "mapping":
        yield relation(name, "=", node("words", "uniform") if value.op == "uniform" else value)
    for labels, x in (entry.args for entry in value.args) if value.op == "mapping" else ():
        if name.op == "policy" and x == node("number", "1"):
            yield relation(node("at", name, labels[0]), "=", node("name", labels[1]))
        else:
            yield relation(node("at", name, *labels), "=", x)


def _proof(result: Result) -> list[doc.Block]:
    memory = Memory(Folding.like(result.claim.nodes()))
    if len(result.steps) == 1:
        argued = _argued(result.steps[0], memory)
        last = argued[-1]
        is_stronger = isinstance(last, doc.Formula) and last.tree.args[1].op == "norm"
        if is_stronger and sort_of(result.steps[0].theorems[-1].statement):
            return [*argued, doc.Paragraph("The claim follows, as a norm bounds every entry.")]
        return argued
    blocks: list[doc.Block] = []
    notes: list[doc.Phrase] = []
    for number, step in enumerate(result.steps, 1):
        before = set(memory.stated)
        argued = _argued(step, memory)
        chains = [block for block in argued if isinstance(block, doc.Chain)]
        routine = [(doc.Ref(chain.label),) for chain in chains] + _ROUTINE
        given = _split(line.reason for chain in chains for line in chain.steps)
        reasons = [reason for reason in dict.fromkeys(given) if reason not in routine]
        if len(reasons) <= _FEW_REASONS and not any(isinstance(b, doc.Formula) for b in argued):
            memory.stated = before  # these lines are not printed, so they cannot be cited
            notes.append(phrase(reasons) or ("definition of the norm" if chains else "algebra"))
        else:
            blocks += led_by([f"Step {number}. "], argued)
            notes.append(f"step {number}, above")
    lead = "Altogether," if blocks else "Step by step,"
    return [*blocks, doc.Paragraph(lead), *stated(result.claim, result.steps, notes)]


def _split(phrases: Iterable[doc.Phrase]) -> Iterator[tuple[doc.Inline, ...]]:
    """The single reasons that some lines give."""
    for whole in phrases:
        for is_comma, parts in groupby(doc.parts_of(whole), lambda part: part == ", "):
            if not is_comma:
                yield tuple(parts)


def _argued(step: Step, memory: Memory) -> list[doc.Block]:
    blocks: list[doc.Block] = []
    for theorem in step.theorems:
        part = [block for passage in passages(theorem, memory) for block in passage.blocks]
        if theorem.within and len(step.theorems) > 1:
            part = led_by(["Let ", range_formula("gamma", theorem.within[0]), ". "], part)
        blocks += part
    return blocks


def _without_idle_numbers(
    blocks: Sequence[doc.Block], cited: set[object] | None = None
) -> list[doc.Block]:
    """Only a formula that is cited keeps its number."""
    cited = set(_citations(blocks)) if cited is None else cited
    kept: list[doc.Block] = []
    for block in blocks:
        if isinstance(block, doc.Proof):
            block = doc.Proof(_without_idle_numbers(block.body, cited))
        elif isinstance(block, doc.Chain | doc.Formula) and block.label not in cited:
            block = replace(block, label=None)
        kept.append(block)
    return kept


def _citations(blocks: Sequence[doc.Block]) -> Iterator[object]:
    for block in blocks:
        phrases: list[doc.Phrase] = []
        if isinstance(block, doc.Proof):
            yield from _citations(block.body)
        elif isinstance(block, doc.Paragraph):
            phrases = [block.phrase]
        elif isinstance(block, doc.Chain):
            phrases = [step.reason for step in block.steps]
        elif isinstance(block, doc.Equations):
            phrases = [step.reason for _, step in block.lines]
        yield from (
            part.label for p in phrases for part in doc.parts_of(p) if isinstance(part, doc.Ref)
        )
