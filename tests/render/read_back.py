"""Read the lines of a written proof back as claims."""

from itertools import pairwise

from exactbound.claims.all_models import decide_for_all
from exactbound.claims.folding import Folding
from exactbound.claims.givens import Givens
from exactbound.claims.language.reader import read_claims
from exactbound.numbers.roots import enclosure
from exactbound.render import document as doc
from exactbound.render.claims.chains import Memory
from exactbound.render.claims.proofs import passages
from exactbound.render.typesetting import Typesetter
from exactbound.syntax.tree import node


def displayed(block):
    if isinstance(block, doc.Formula):
        yield block.tree
    elif isinstance(block, doc.Chain):
        sides = [block.first, *(step.right for step in block.steps)]
        for step, (left, right) in zip(block.steps, pairwise(sides), strict=True):
            yield node("relation", step.sign, left, right)


def lines_as_claims(result, spelling):
    """Each displayed line, printed, under the givens and the case that it stands in."""
    write, memory = Typesetter(spelling), Memory(Folding.like(result.claim.nodes()))
    for theorem in (theorem for step in result.steps for theorem in step.theorems):
        for blocks, where, supposing in passages(theorem, memory):
            below, above = (
                "<=" if has else "<" for has in (where.includes_low, where.includes_high)
            )
            head = [f"real {name}" for name in result.claim.reals]
            head += [f"given {write(given)}" for given in (*theorem.givens, *supposing)]
            head += [
                f"given {enclosure(where.low)[1]} {below} gamma {above} {enclosure(where.high)[0]}"
            ]
            for line in (line for block in blocks for line in displayed(block)):
                yield "\n".join([*head, f"show {write(line)}"])


def unproved_lines(result, spelling):
    claims = [read_claims(text)[0] for text in lines_as_claims(result, spelling)]
    for claim in claims:
        Givens(claim).nonzero_divisors()
    steps = ((c, decide_for_all(Givens(c), c.steps[0], thorough=False)) for c in claims)
    return [(claim.text, step.verdict) for claim, step in steps if step.verdict != "proved"]
