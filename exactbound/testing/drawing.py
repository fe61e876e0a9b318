"""Random models, from any source of choices: Hypothesis for `mdps`, a seed for `audit`.

Every list of options starts with the simplest, which is where Hypothesis shrinks to.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from exactbound.errors import InvalidInput
from exactbound.numbers.rational import ONE, ZERO, Rational
from exactbound.testing.sketch import Move, Scope, Sketch, nearest_float32

Choose: TypeAlias = Callable[[Sequence[Any]], Any]

SMALL_INTEGERS = (0, *(sign * size for size in range(1, 9) for sign in (1, -1)))
_DISCOUNTS = ("1/2", "3/4", "1/4", "7/8", "15/16", "31/32", "63/64", "1/64", "1/1024", "0")
_SCALES = (ONE, ONE, ONE, mpq(1, 8), mpq(64), mpq(1, 2**10), mpq(2**10), mpq(1, 2**20))
_NUDGES = tuple(sign * mpq(1, 2**bits) for bits in (4, 8, 12, 20) for sign in (1, -1))


@cache
def discounts(scope: Scope) -> tuple[Rational, ...]:
    """Round discounts in the scope, then its middle and its ends, all exact in float32."""
    low, high = scope.min_gamma, scope.max_gamma
    near = [np.float32(float(x)) for x in ((low + high) / 2, low, high)]
    inwards = [np.nextafter(near[1], np.float32(1)), np.nextafter(near[2], np.float32(0))]
    ends = [
        x if low <= mpq(float(x)) <= high else y for x, y in zip(near[1:], inwards, strict=True)
    ]
    middle = [] if low < mpq(1, 2) < high else near[:1]
    found = [*map(mpq, _DISCOUNTS), *(mpq(float(x)) for x in middle + ends)]
    if not (inside := tuple(dict.fromkeys(x for x in found if low <= x <= high))):
        raise InvalidInput(
            f"no discount from {low} to {high} is exact in float32: "
            "widen the range, or give a fraction such as 7/8"
        )
    return inside


def draw_sketch(choose: Choose, scope: Scope) -> Sketch:
    """A model in the scope. Where that sets no size: up to 6 states and 4 actions."""
    states = choose(range(scope.min_states, (scope.max_states or max(6, scope.min_states)) + 1))
    actions = choose(range(scope.min_actions, (scope.max_actions or max(4, scope.min_actions)) + 1))
    gamma = choose(discounts(scope))
    widest = choose(range(1, min(states, scope.max_successors or states) + 1))
    scales = choose([(ONE,), (ONE,), (choose(_SCALES),), _SCALES])  # the last is badly scaled
    signed = choose([int, int, abs, lambda reward: -abs(reward)])

    def fresh() -> Move:
        reward = signed(choose(SMALL_INTEGERS)) * choose(scales)
        return Move.of(reward, draw_distribution(choose, range(states), widest))

    def next_to(rival: Move) -> Move:
        match choose(["fresh", "fresh", "fresh", "fresh", "tie", "near tie", "same reward"]):
            case "tie":
                return rival
            case "near tie":
                nudge = (rival.reward or ONE) * choose(_NUDGES)
                return rival._replace(reward=nearest_float32(rival.reward + nudge))
            case "same reward":
                return fresh()._replace(reward=rival.reward)
        return fresh()

    def moves_of(state: int) -> tuple[Move, ...]:
        if choose([False] * 7 + [True]):  # absorbing
            return tuple([Move.of(choose([ZERO, fresh().reward]), state)] * actions)
        moves = [fresh()]
        while len(moves) < actions:
            moves.append(next_to(moves[-1]))
        return tuple(moves)

    return Sketch(gamma, tuple(map(moves_of, range(states))))


def draw_distribution(choose: Choose, outcomes: Sequence[Any], widest: int) -> dict[Any, Rational]:
    """Up to `widest` outcomes. Each takes part of the largest share, on a grid of 2^-20."""
    grid = 2**20
    shares = Counter({choose(outcomes): grid})
    for _ in range(choose(range(widest))):
        [(largest, share)] = shares.most_common(1)
        part = max(1, share * choose([512, 256, 768, 128, 384, 1]) // 1024)
        shares[largest] -= part
        shares[choose(outcomes)] += part
    return {outcome: mpq(share, grid) for outcome, share in shares.items() if share}
