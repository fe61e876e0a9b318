"""The one-step lookahead in floats, with a proven error: a filter in front of exact arithmetic."""

import math

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Floats
from exactbound.numbers.rational import Rational

ROUNDOFF = 2.0**-53  # u: a rounding moves x by at most u|x| + TINY
TINY = 2.0**-1074  # covers a rounding that underflows
_SAFE_SIZE = 2.0**1020
_SCIPY_FROM_ENTRIES = 20_000  # below this, importing scipy costs more than it saves


def weighted_sums(dynamics: Dynamics, weights: Floats, values: Floats) -> Floats:
    """Σ weight × value of the successor over each pair's entries, in floats, in any order."""
    if len(weights) < _SCIPY_FROM_ENTRIES:
        terms = weights * values.take(dynamics.successor)
        return np.asarray(np.bincount(dynamics.source, terms), float)
    if len(values) == dynamics.states and weights is dynamics.probability.floats:
        return np.asarray(dynamics.matrix @ values)  # built once
    from scipy.sparse import csr_array

    # A selection of rows still leads to all the states of its model.
    parts = weights, dynamics.successor, dynamics.first_entry
    return np.asarray(csr_array(parts, shape=(dynamics.pairs, len(values))) @ values)


def estimate_lookahead(dynamics: Dynamics, gamma: Rational, values: Column) -> tuple[Floats, float]:
    """R + γPV for each pair in floats, and a bound on the absolute error of every entry.

    Nothing may be symbolic, and 0 ≤ γ ≤ 1. Where floats could overflow, the estimates are all zero
    and the bound is infinite.

    Proof. Let n be the most entries of a pair, and v and r the largest |V| and |R|. A term γpV
    meets at most n + 5 roundings: one each as γ, p and V become floats, two products, n − 1
    additions in whatever order, and the addition of R. R meets two. The p of a row are not
    negative and sum to 1, so whatever the signs of V and R, the relative parts of these roundings
    total at most ((1 + u)^(n+5) − 1)v + ((1 + u)² − 1)r < 1.01u((n + 5)v + 2r), as n < 2^40.
    An underflow in γ or in a p adds at most TINY·v each, in all far less than uv; the other 2n + 2
    conversions and products add at most TINY each, and additions never lose by underflow. No
    intermediate result exceeds 1.01(v + r), so none overflows.

    The bound returned is larger by at least 2u(v + r). That covers its own rounding, and lets a
    caller form `estimate ± error` in floats and still have a bound.
    """
    v, r, n = values.size, dynamics.reward.size, dynamics.widest
    if not v + r < _SAFE_SIZE:
        return np.zeros(dynamics.pairs), math.inf
    with np.errstate(under="ignore"):
        estimate = weighted_sums(dynamics, dynamics.probability.floats, values.floats)
        estimate *= float(gamma)
        estimate += dynamics.reward.floats
    return estimate, 2 * ROUNDOFF * (n + 6) * v + 6 * ROUNDOFF * r + 8 * (n + 2) * TINY


def errors_by_pair(dynamics: Dynamics, values: Column) -> Floats:
    """Bounds for the same estimates, each in proportion to its own pair's numbers: far from a
    reward, values are much smaller than the one bound for all. That one must be finite.

    Proof. As above, with the pair's own Σp|V| and |R| for v and r in the relative parts. The float
    m falls short of that sum by a factor of at most 1.01, and by underflows, which are negligible
    once multiplied by u(n + 6). Underflows in γ and the p now count: (n + 1)TINY·v, for the largest
    |V|. The others, and the three in computing the bound, add at most (2n + 5)TINY. The same room
    is left for forming `estimate ± error`.
    """
    n = dynamics.widest
    with np.errstate(under="ignore"):
        m = weighted_sums(dynamics, dynamics.probability.floats, np.abs(values.floats))
        relative = 2 * ROUNDOFF * (n + 6) * m + 6 * ROUNDOFF * np.abs(dynamics.reward.floats)
        return np.asarray(relative + 8 * (n + 2) * TINY * (1 + values.size))
