"""What one would write in an afternoon: dense policy iteration on flint, and sympy's solver."""

import math
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix

from benchmarks.cases import SAMPLE, Case
from benchmarks.measuring import Measured, fastest


def flint_policy_iteration(case: Case) -> Measured:
    gamma = fmpq(*case.gamma.as_integer_ratio())
    model = [
        [
            (
                fmpq(*r.as_integer_ratio()),
                [(y, gamma * fmpq(*p.as_integer_ratio())) for y, p in row],
            )
            for r, row in actions
        ]
        for actions in case.model()
    ]
    size = len(model)

    def job(_: None) -> list[Any]:
        policy = [actions[0] for actions in model]
        while True:
            matrix = fmpq_mat(size, size)
            for x, (_, row) in enumerate(policy):
                matrix[x, x] = 1
                for y, weight in row:
                    matrix[x, y] -= weight
            values = matrix.solve(fmpq_mat(size, 1, [reward for reward, _ in policy])).entries()
            stable = True
            for x, actions in enumerate(model):
                q = [reward + sum(w * values[y] for y, w in row) for reward, row in actions]
                if max(q) > values[x]:
                    policy[x], stable = actions[q.index(max(q))], False
            if stable:
                return values

    return fastest(job, answer=iter)


def sympy_closed_form(case: Case) -> Measured:
    """The value of always taking the first action, by sympy's quickest way: `solve_den`."""
    chain, ring = [actions[0] for actions in case.model()], sp.ZZ[sp.Symbol("g")]
    size, (gamma,) = len(chain), ring.gens
    matrix, paid = [[ring.zero] * size for _ in chain], []
    for x, (reward, row) in enumerate(chain):  # whole coefficients are much the faster
        scale = math.lcm(reward.denominator, *(p.denominator for _, p in row))
        matrix[x][x] += scale
        for y, p in row:
            matrix[x][y] -= gamma * int(p * scale)
        paid.append([ring(int(reward * scale))])
    left = DomainMatrix(matrix, (size, size), ring).to_sparse()
    right = DomainMatrix(paid, (size, 1), ring).to_sparse()

    def at_sample(result: Any) -> list[Any]:
        point, (above, below) = sp.QQ(*SAMPLE.as_integer_ratio()), result
        over = sp.QQ[ring.symbols].ring
        return [x.set_ring(over)(point) / below.set_ring(over)(point) for x in above.to_list_flat()]

    return fastest(lambda _: left.solve_den(right, method="charpoly"), answer=at_sample)
