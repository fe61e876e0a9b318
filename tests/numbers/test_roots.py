"""Real roots, against sympy's."""

import pickle
import random

import pytest
import sympy as sp
from flint import fmpz_poly
from gmpy2 import mpq

from exactbound.numbers.roots import (
    approximation,
    first_root,
    rational_between,
    roots_between,
    sign_after,
    sign_at,
)
from exactbound.numbers.symbolic import point_to_sympy

X = fmpz_poly([0, 1])


def root(poly, low=0, high=2):
    (only,) = roots_between(poly, mpq(low), mpq(high))
    return only


@pytest.mark.parametrize(("low", "high"), [("0", "1"), ("1/3", "9/10"), ("-4", "7/2")])
def test_roots_agree_with_sympy(low, high):
    rng = random.Random(0)
    for _ in range(40):
        factors = [fmpz_poly([rng.randint(-6, 6) for _ in range(k)] + [6]) for k in (1, 2, 4)]
        poly = factors[0] ** rng.randint(1, 2) * factors[1] * factors[2]
        theirs = sp.Poly([int(c) for c in poly.coeffs()[::-1]], sp.Symbol("x")).real_roots()
        inside = [r for r in dict.fromkeys(theirs) if sp.Rational(low) < r < sp.Rational(high)]
        ours = roots_between(poly, mpq(low), mpq(high))
        assert [float(approximation(r)) for r in ours] == pytest.approx(list(map(float, inside)))
        assert [float(point_to_sympy(r)) for r in ours] == pytest.approx(list(map(float, inside)))


def test_the_first_root_of_many_polynomials_is_the_least_of_their_roots():
    rng, low = random.Random(1), mpq(0)

    def poly():  # half of the roots are double, and so change no sign
        near = rng.randint(300, 1100) * X - rng.randint(1, 1100) if rng.random() < 0.2 else X - 1
        return near ** rng.randint(1, 2) * (rng.randint(1, 50) * X * X - rng.randint(-50, 50))

    polys = [poly() for _ in range(60)]
    roots = sorted({root for p in polys for root in roots_between(p, low, mpq(1))})
    assert len(roots) > 15
    for expected in [*roots, 1]:
        low = first_root(polys, low, mpq(1))
        assert low == expected


def test_the_ends_are_left_out_even_when_irrational():
    poly = X * (X - 1) * (2 * X * X - 1) * (4 * X - 3)
    half_root, three_quarters = roots_between(poly, mpq(0), mpq(1))
    assert roots_between(poly, half_root, mpq(1)) == [three_quarters]
    assert roots_between(poly, mpq(0), half_root) == []


def test_roots_that_floats_cannot_tell_apart():
    near, far = root(X * X - 2), root(10**60 * X * X - (2 * 10**60 + 1))
    assert near < rational_between(near, far) < far
    assert sign_at(far.poly, near) == -1


def test_one_number_found_twice_is_equal_and_its_conjugate_is_not():
    first, second = root(X * X - 2), root((2 - X * X) * (X + 5), 1, 30)
    assert (first, hash(first)) == (second, hash(second))
    assert first == pickle.loads(pickle.dumps(first))
    assert root(X * X - 2, -2, 0) < first


@pytest.mark.parametrize(
    ("poly", "at", "after"),
    [((X * X - 2) ** 2, 0, 1), ((2 - X * X) ** 3, 0, -1), (X - 2, -1, -1), (X * 0, 0, 0)],
)
def test_signs_at_and_after_an_irrational_point(poly, at, after):
    point = root(X * X - 2)
    assert (sign_at(poly, point), sign_after(poly, point)) == (at, after)
