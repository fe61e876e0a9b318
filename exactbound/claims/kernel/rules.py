"""All that the kernel knows about MDPs.

A rule returns a number that is at least 0 in every MDP, at each γ in [0, 1) at which its
arguments are defined and its `conditions` are at least 0. A policy is a name; the empty name
stands for the maximum over actions.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from exactbound.claims.kernel.forms import (
    NOTHING,
    Form,
    combination,
    fixed,
    larger,
    look,
    pick,
    top,
)
from exactbound.errors import InvalidProof
from exactbound.numbers.ratfunc import GAMMA, Number


class Conclusion(NamedTuple):
    form: Form
    conditions: tuple[Number, ...] = ()


def _coefficient(form: Form) -> Number:
    if form.constant is None:
        raise InvalidProof("a factor may depend on gamma alone")
    return form.constant


def _weighted(arguments: tuple[Form, ...]) -> list[tuple[Number, Form]]:
    if len(arguments) % 2:
        raise InvalidProof("expected a factor before each term")
    return list(zip(map(_coefficient, arguments[::2]), arguments[1::2], strict=True))


def triangle(_: str, s: Form, t: Form, u: Form) -> Conclusion:
    """max(s - u) <= max(s - t) + max(t - u): add the two bounds at each entry."""
    return Conclusion(top(s - t) + top(t - u) - top(s - u))


def subadditive(_: str, *factors_and_terms: Form) -> Conclusion:
    """max(Σ k e) <= Σ k max(e) for k >= 0: bound each term at each entry."""
    parts = _weighted(factors_and_terms)
    bound = combination((k, top(e)) for k, e in parts)
    return Conclusion(bound - top(combination(parts)), tuple(k for k, _ in parts))


def scale(_: str, factor: Form, e: Form) -> Conclusion:
    """k max(e) <= max(k e) for k >= 0: look at the entry where e is largest."""
    k = _coefficient(factor)
    return Conclusion(top(e.times(k)) - top(e).times(k), (k,))


def contraction(_: str, s: Form, t: Form) -> Conclusion:
    """max(L s - L t) <= γ max(s - t): the rewards cancel, and a mean is at most the maximum."""
    return Conclusion(top(s - t).times(GAMMA) - top(look(s) - look(t)))


def monotone(policy: str, s: Form, t: Form) -> Conclusion:
    """max(F s - F t) <= max(s - t) for F = M or S_π: s <= t + c gives F s <= F t + c."""
    return Conclusion(top(s - t) - top(pick(policy, s) - pick(policy, t)))


def choice(policy: str, q: Form) -> Conclusion:
    """S_π q <= M q: a mean over actions is at most their maximum."""
    return Conclusion(-top(pick(policy, q) - pick("", q)))


def unfold(policy: str) -> Conclusion:
    """V^π <= B^π V^π, and V* <= B V*: half of the definition of the fixed point."""
    return Conclusion(-top(fixed(policy) - pick(policy, look(fixed(policy)))))


def fold(policy: str) -> Conclusion:
    """The other half."""
    return Conclusion(-top(pick(policy, look(fixed(policy))) - fixed(policy)))


def below_larger(_: str, a: Form, b: Form) -> Conclusion:
    """a <= max(a, b), for numbers or entry by entry."""
    return Conclusion(-top(a - larger(a, b)))


def _mixing_gap(apply: Callable[[Form], Form], parts: list[tuple[Number, Form]]) -> Form:
    """F(Σ k e) - Σ k F(e), where F(0) takes the weight that is left."""
    parts = [*parts, (1 - sum(k for k, _ in parts), NOTHING)]
    return apply(combination(parts)) - combination((k, apply(e)) for k, e in parts)


def affine(_: str, sign: Form, *factors_and_terms: Form) -> Conclusion:
    """L is affine, so its mixing gap, times any factor, is zero."""
    return Conclusion(
        -top(_mixing_gap(look, _weighted(factors_and_terms)).times(_coefficient(sign)))
    )


def convex(policy: str, sign: Form, *factors_and_terms: Form) -> Conclusion:
    """S_π is linear, so its mixing gap is zero. M(Σ k e) <= Σ k M(e) for k >= 0, and M 0 = 0."""
    parts, k = _weighted(factors_and_terms), _coefficient(sign)
    gap = _mixing_gap(lambda q: pick(policy, q), parts)
    return Conclusion(-top(gap.times(k)), () if policy else (k, *(factor for factor, _ in parts)))


RULES: Mapping[str, Callable[..., Conclusion]] = MappingProxyType(
    {
        rule.__name__: rule
        for rule in (
            *(triangle, subadditive, scale, below_larger),
            *(contraction, monotone, choice, unfold, fold, affine, convex),
        )
    }
)
