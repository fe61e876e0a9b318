"""Named hard cases. Each is a family in the discount and the tolerance, with its reason."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

from gmpy2 import mpq

from exactbound.errors import InvalidInput, quoted
from exactbound.model.mdp import MDP
from exactbound.model.tables import Kind, Table, read_table
from exactbound.numbers.rational import ONE, Rational
from exactbound.numbers.reading import Reader
from exactbound.testing.drawing import discounts
from exactbound.testing.oracle import Oracle, read_tolerance
from exactbound.testing.sketch import Scope, ScopeOptions, Sketch, nearest_float32

_JUST_OVER = mpq(17, 16)


@dataclass(frozen=True)
class HardCase:
    """One member of a family."""

    name: str
    reason: str
    mdp: MDP = field(repr=False)
    table: Table | None = field(default=None, repr=False)  # the paper's, in a tight example


class Family(NamedTuple):
    reason: str
    gammas: str  # the members that the corpus holds
    build: Callable[[Rational, Rational], Sketch]  # from the discount and the tolerance
    table: tuple[Kind, int] | None = None  # a constant table: this number over 1 − γ


def _power_of_two_above(x: Rational) -> Rational:
    return mpq(2) ** math.ceil(math.log2(x.numerator) - math.log2(x.denominator))


def _fixed(build: Callable[[Rational], Sketch]) -> Callable[[Rational, Rational], Sketch]:
    """A model with rewards of order 1, which grow only if the tolerance would hide its point."""
    return lambda gamma, tol: build(gamma).scaled(max(ONE, _power_of_two_above(16 * tol)))


def _literal(*states: Any, awkward_table: bool = False) -> Callable[[Rational, Rational], Sketch]:
    return _fixed(lambda gamma: Sketch.of(gamma, *states)._replace(awkward_table=awkward_table))


def _chain(length: int) -> Callable[[Rational, Rational], Sketch]:
    """Each state may quit for 1, or walk on towards a prize that is worth more from anywhere."""

    def build(gamma: Rational) -> Sketch:
        prize = _power_of_two_above(2 / max(gamma**length, mpq(1, 2**16)))
        walk = [[(1, length + 1), (0, x + 1)] for x in range(length)]
        return Sketch.of(gamma, *walk, [(prize, length + 1)], [(0, length + 1)])

    return _fixed(build)


def _just_over(height: int, sign: int) -> Callable[[Rational, Rational], Sketch]:
    """State 0 picks a lump sum or a stream worth `height` tolerances; the wrong one just fails.

    A stream of gains is underrated until it is summed, so it is the right choice. A stream of
    losses is overrated, and is the wrong one.
    """

    def build(gamma: Rational, tol: Rational) -> Sketch:
        pay = sign * _power_of_two_above(height * tol * (1 - gamma))
        lump = nearest_float32(gamma * pay / (1 - gamma) - sign * tol * _JUST_OVER)
        return Sketch.of(gamma, [(lump, 2), (0, 1)], [(pay, 1)], [(0, 2)])

    return build


def _near_tie(height: int, order: int) -> Callable[[Rational, Rational], Sketch]:
    """Two loops, worth about `height` tolerances, whose values differ by just over one."""

    def build(gamma: Rational, tol: Rational) -> Sketch:
        step = tol * (1 - gamma)
        pay = _power_of_two_above(height * step)
        return Sketch.of(gamma, [(nearest_float32(pay - step * _JUST_OVER), 0), (pay, 0)][::order])

    return build


def _even_first_sweep(gamma: Rational) -> Sketch:
    return Sketch.of(gamma, [(8, 2), (7, 1)], [(8, 1)], [(8 * (1 - gamma), 1)])


def _late_winner(gamma: Rational) -> Sketch:
    lump = nearest_float32(gamma / (1 - gamma) * mpq(255, 256))
    return Sketch.of(gamma, [(lump, 2), (0, 1)], [(1, 1)], [(0, 2)])


def _twins(stay: str) -> Callable[[Rational, Rational], Sketch]:
    twins = ([(3, {0: 1 - mpq(stay), twin: stay})] for twin in (1, 2))
    return _literal([(0, 1), (0, 2)], *twins)


_TWO_STATES = _literal([(0, 0), (0, 1)], [(0, 0), (2, 1)])
_ONE_STATE = _literal([(0, 0), (2, 0)])
_TIGHT = "Williams and Baird's example: a policy that is greedy for the table loses "
_AIMED = "the wrong action loses 17/16 of the tolerance, "

FAMILIES: dict[str, Family] = {
    "unfinished_iterate": Family(
        "value iteration never arrives, so its last iterate is not exact",
        "0 1/1024 1/2",
        _literal([(1, 0)]),
    ),
    "tight_v": Family(_TIGHT + "2γε/(1−γ)", "1/2 63/64", _TWO_STATES, ("V", 1)),
    "tight_v_optimistic": Family(_TIGHT + "γε/(1−γ)", "7/8", _TWO_STATES, ("V", 2)),
    "tight_q": Family(_TIGHT + "2ε/(1−γ)", "0 1/2 63/64", _ONE_STATE, ("Q", 1)),
    "tight_q_optimistic": Family(_TIGHT + "ε/(1−γ)", "7/8", _ONE_STATE, ("Q", 2)),
    "shifted_values": Family(
        "stopping on the span leaves all values off by one constant",
        "7/8 127/128",
        _literal([(1, 1)], [(2, {0: "1/2", 1: "1/2"})]),
    ),
    "gauss_seidel": Family(
        "a first sweep in place raises all values alike, so a test of the span stops at once",
        "7/8 63/64",
        _fixed(_even_first_sweep),
    ),
    "zero_span": Family(
        "the first residual has span 0, by which a bound on the iterations divides",
        "7/8",
        _literal([(1, 0)], [(1, 1)]),
    ),
    "no_rewards": Family(
        "all values are 0, by which a relative stopping rule divides",
        "7/8",
        _literal([(0, 0), (0, 1)], [(0, 0)]),
    ),
    "iteration_cap": Family(
        "a delayed reward wins only after 5/(1−γ) sweeps",
        "15/16 127/128 1023/1024",
        _fixed(_late_winner),
    ),
    "cycling_tie": Family(
        "two actions tie, and rounding can make policy iteration swap them for ever",
        "1/2 7/8",
        _twins("5/8"),
    ),
    "over_relaxation_overflow": Family(
        "successive over-relaxation overflows on the cycle of first actions",
        "63/64",
        _literal([(1, 1), (-7, 1)], [(-3, 0), (-5, 2)], [(3, 0), (-5, 2)]),
    ),
    "over_relaxation": Family(
        "successive over-relaxation does not converge on this cycle",
        "63/64",
        _literal([(4, 1), (0, 1)], [(-1, 0), (7, 2)], [(3, {0: "7/8", 2: "1/8"}), (-5, 1)]),
    ),
    "negative_rewards": Family(
        "every value is negative, so clipping at 0 or starting a maximum there shows",
        "7/8",
        _literal([(-1, 1)], [(-2, 0)]),
    ),
    "huge_penalties": Family(
        "every action is worse than a finite stand-in for minus infinity",
        "1/2",
        _literal([(-(2**31), 0), (-(2**30), 0)]),
    ),
    "float32_stall": Family(
        "in float32 the last part of the value is lost to rounding",
        "1023/1024",
        _literal([(1, 0)]),
    ),
    "float32_too_coarse": Family(
        "no float32 is within the tolerance of the value",
        "1/4",
        lambda gamma, tol: Sketch.of(gamma, [(_power_of_two_above(tol * 2**27), 0)]),
    ),
    "reward_after_the_end": Family(
        "the Gymnasium table ends the episode by a flag, in a state that would go on paying",
        "1/2",
        _literal([(5, 1)], [(0, 1)], awkward_table=True),
    ),
    "repeated_successors": Family(
        "the Gymnasium table lists a successor twice, and the probabilities must be added",
        "1/2",
        _literal([(1, 0)], awkward_table=True),
    ),
    "two_ranges": Family(
        "the first action is optimal for γ up to 1/3, and again from 2/3",
        "1/4 1/2 3/4",
        _literal([(2, 1), (0, 3)], [(-9, 2)], [(9, 3)], [(0, 3)]),
    ),
    "rare_hazard": Family(
        "a probability of 2⁻²⁴ decides the policy",
        "1/2",
        _literal(
            [(1, {1: 1 - mpq(1, 2**24), 2: mpq(1, 2**24)}), (0, 1)], [(0, 1)], [(-(2**27), 1)]
        ),
    ),
    "square_arrays": Family(
        "with as many actions as states, arrays with swapped axes keep their shape",
        "3/4",
        _literal([(1, {0: "1/4", 1: "3/4"}), (3, 0)], [(7, 1), (-2, {0: "7/8", 1: "1/8"})]),
    ),
    "many_actions": Family(
        "the best action's number does not fit in a byte",
        "1/2",
        _literal([*[(0, 0)] * 257, (1, 0)]),
    ),
    "short_chain": Family("a reward 10 steps away decides every action", "1/2 7/8", _chain(10)),
    "long_chain": Family("policy iteration improves one of 40 states a round", "15/16", _chain(40)),
    **{
        f"{name}_{size}": Family(_AIMED + reason, gammas, build(height, variant))
        for size, height in (("small", 4), ("large", 2**17))
        for name, reason, gammas, build, variant in (
            ("delayed_gain", "and looks right until late", "1/2 7/8 127/128", _just_over, 1),
            ("delayed_loss", "and looks right until late", "1/2 7/8 127/128", _just_over, -1),
            ("near_tie_first", "comes first, and almost ties", "1/2 255/256", _near_tie, 1),
            ("near_tie_last", "comes last, and almost ties", "1/2 255/256", _near_tie, -1),
        )
    },
}


def _name(family: str, gamma: Rational) -> str:
    return f"{family}@{gamma}"


def corpus_sketches(tolerances: list[Rational], scope: Scope) -> Iterator[tuple[str, Sketch]]:
    """The members in the scope. A discount outside it gives way to the nearest one inside."""
    inside = discounts(scope)
    for name, family in FAMILIES.items():
        gammas = [
            g if scope.min_gamma <= g <= scope.max_gamma else min(inside, key=lambda x: abs(x - g))
            for g in map(mpq, family.gammas.split())
        ]
        for sketch in dict.fromkeys(family.build(g, tol) for g in gammas for tol in tolerances):
            if scope.admits(sketch):
                yield _name(name, sketch.gamma), sketch


def hard_case(family: str, gamma: Any, *, tol: Any = 1e-3) -> HardCase:
    """A family's member at any discount.

    >>> hard_case("tight_v", "9/10").table
    {0: 10, 1: 10}
    """
    if family not in FAMILIES:
        raise InvalidInput(f"unknown family {quoted(family)}: there are {', '.join(FAMILIES)}")
    if not 0 <= (discount := Reader().one(gamma, "gamma")) < 1:
        raise InvalidInput(f"gamma is {quoted(gamma)}: it must lie in [0, 1)")
    reason, _, build, constant = FAMILIES[family]
    sketch = build(discount, read_tolerance(tol, "tol", positive=True))
    mdp, table = sketch.mdp(), None
    if constant:
        (kind, height), (states, actions) = constant, sketch.size
        entry = height * max(move.reward for _, _, move in sketch.pairs()) / 2 / (1 - discount)
        table = read_table(mdp, [entry if kind == "V" else [entry] * actions] * states, kind)
    return HardCase(_name(family, discount), reason, mdp, table)


def hard_cases(*, tol: Any = 1e-3, **limits: Unpack[ScopeOptions]) -> list[HardCase]:
    """The corpus, aimed at `tol`: models that are exact in float32, and fair to float64."""
    tolerance = read_tolerance(tol, "tol", positive=True)
    cases = (
        hard_case(name.partition("@")[0], sketch.gamma, tol=tolerance)
        for name, sketch in corpus_sketches([tolerance], Scope.of(limits))
    )
    return [case for case in cases if Oracle(case.mdp).float64_can_meet(tolerance)]
