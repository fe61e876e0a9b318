"""From a failing model to a small one that fails in the same way, by greedy edits.

Hypothesis can shrink only what it drew, and an audit's models also come from the corpus.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from gmpy2 import mpq

from exactbound.numbers.rational import ZERO, Rational
from exactbound.testing.drawing import discounts
from exactbound.testing.sketch import Move, Scope, Sketch


def complexity(sketch: Sketch) -> tuple[int, ...]:
    """Fewer states first, then fewer actions, fewer arrows, and shorter numbers."""
    arrows = sum(len(move.chances) for _, _, move in sketch.pairs())
    bits = sum(
        x.numerator.bit_length() + x.denominator.bit_length() + (x < 0) for x in sketch.numbers()
    )
    return *sketch.size, arrows, sketch.awkward_table, bits


def shrink(
    sketch: Sketch, scope: Scope, fails: Callable[[Sketch], bool], give_up: Callable[[], bool]
) -> Sketch:
    """A simpler model in the scope that `fails`: one that no edit improves, or the best so far."""
    tried = {sketch}
    while True:
        to_beat = complexity(sketch)
        for edited in _edits(sketch, scope):
            if give_up():
                return sketch
            if edited in tried or complexity(edited) >= to_beat or not scope.admits(edited):
                continue
            tried.add(edited)
            if fails(edited):
                sketch = edited
                break
        else:
            return sketch


def _edits(sketch: Sketch, scope: Scope) -> Iterator[Sketch]:
    """The boldest first."""
    states, actions = sketch.size
    for kept in _subsets(states):
        yield _with_states(sketch, kept)
    for kept in _subsets(actions):
        yield sketch._replace(moves=tuple(tuple(row[a] for a in kept) for row in sketch.moves))
    yield sketch._replace(awkward_table=False)
    if rewards := [abs(move.reward) for _, _, move in sketch.pairs() if move.reward]:
        for unit in (max(rewards), min(rewards), mpq(2), mpq(1, 2)):
            yield sketch.scaled(1 / unit)
    for gamma in discounts(scope):
        yield sketch._replace(gamma=gamma)
    for x, a, move in sketch.pairs():
        for simpler in _simpler_moves(move):
            row = (*sketch.moves[x][:a], simpler, *sketch.moves[x][a + 1 :])
            yield sketch._replace(moves=(*sketch.moves[:x], row, *sketch.moves[x + 1 :]))


def _subsets(count: int) -> Iterator[Sequence[int]]:
    """Proper subsets of range(count): the tiny ones of a few, then all but a half, a quarter..."""
    if count <= 6:
        for size in range(1, min(count, 3)):
            yield from combinations(range(count), size)
    width = count // 2
    while width:
        for start in range(0, count, width):
            yield [*range(start), *range(start + width, count)]
        width //= 2


def _with_states(sketch: Sketch, kept: Sequence[int]) -> Sketch:
    """An arrow to a state that is gone leads to the next one kept, which shortens a chain."""
    number = [min(sum(x < y for x in kept), len(kept) - 1) for y in range(len(sketch.moves))]

    def redirected(move: Move) -> Move:
        chances: Counter[int] = Counter()
        for y, p in move.chances:
            chances[number[y]] += p
        return Move.of(move.reward, chances)

    return sketch._replace(moves=tuple(tuple(map(redirected, sketch.moves[x])) for x in kept))


def _simpler_moves(move: Move) -> Iterator[Move]:
    successors = [y for y, _ in move.chances]
    for y in successors:
        yield Move.of(move.reward, y)
    for pair in combinations(successors[:4], 2):
        yield Move.of(move.reward, dict.fromkeys(pair, mpq(1, 2)))
    for reward in _rounder(move.reward):
        yield move._replace(reward=reward)


def _rounder(x: Rational) -> Iterator[Rational]:
    yield from (ZERO, mpq(1), mpq(-1), abs(x), mpq(int(x / 2)))
    for bits in range(x.denominator.bit_length() - 1):
        yield mpq(round(x * 2**bits), 2**bits)
