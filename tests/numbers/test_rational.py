"""Reducing many fractions at once, against one gcd each."""

import random

import pytest
from gmpy2 import mpq, mpz

from exactbound.numbers.rational import lowest_terms


@pytest.mark.parametrize("bits", [20, 600])
def test_lowest_terms(bits):
    rng = random.Random(bits)
    factors = [2, 2, 2, 3, 9, *(rng.getrandbits(bits) | 1 for _ in range(3))]
    denominator = mpz(72 * 3) * factors[-1] * factors[-2] * factors[-3]
    numerators = [
        mpz(rng.randint(-(2**bits), 2**bits)) * rng.choice(factors) * rng.choice(factors)
        for _ in range(40)
    ]
    numerators += [mpz(0), numerators[0], denominator, -denominator]
    found = [x.as_integer_ratio() for x in lowest_terms(numerators, denominator)]
    assert found == [mpq(x, denominator).as_integer_ratio() for x in numerators]
