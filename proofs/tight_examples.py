"""The examples by which Williams and Baird show that their four bounds cannot be improved.

Only the models, the tables and the published bounds are written here. Everything else is computed,
for every discount at once, from the definitions.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

import exactbound as eb
from exactbound import gamma

epsilon = sp.Symbol("epsilon")


def two_states() -> eb.MDP:
    """Action i leads to state i. Only action 2 in state 2 pays."""
    rows = [(x, a, a, 1, 2 if x == a == 2 else 0) for x in (1, 2) for a in (1, 2)]
    return eb.MDP.from_transitions(rows, gamma)


def one_state() -> eb.MDP:
    """Two actions that loop, and pay 0 and 2."""
    return eb.MDP.from_transitions([(1, 1, 1, 1, 0), (1, 2, 1, 1, 2)], gamma)


def constant_v(value: Any) -> eb.Table:
    return eb.value_table(two_states(), [value, value])


def constant_q(value: Any) -> eb.Table:
    return eb.q_table(one_state(), [[value, value]])


@dataclass(frozen=True)
class Example:
    title: str
    table: eb.Table
    policy: dict[int, int]
    published_bound: Any  # in gamma and epsilon
    needs_optimism: bool  # whether the bound assumes V* ≤ V, or V* ≤ V_Q


class Finding(NamedTuple):
    """What was computed, and each statement that rests on it with whether it holds."""

    title: str
    computed: dict[str, Any]
    checks: dict[str, bool]


def examples() -> list[Example]:
    h, stay, first = 1 / (1 - gamma), {1: 1, 2: 2}, {1: 1}
    return [
        Example("Theorem 3.1", constant_v(h), stay, 2 * gamma * epsilon * h, False),
        Example("Theorem 3.1, if V* ≤ V", constant_v(2 * h), stay, gamma * epsilon * h, True),
        Example("Theorem 4.1", constant_q(h), first, 2 * epsilon * h, False),
        Example("Theorem 4.1, if V* ≤ V_Q", constant_q(2 * h), first, epsilon * h, True),
    ]


def identical(left: Any, right: Any) -> bool:
    return bool(sp.cancel(left - right) == 0)


def examine(example: Example) -> Finding:
    table, policy, mdp = example.table, example.policy, example.table.mdp
    kind, residual = table.kind, eb.residual(mdp, table)
    error, greedy = eb.norm(residual), eb.greedy_actions(mdp, table)
    best, earned = eb.solve(mdp).values, eb.evaluate(mdp, policy)
    loss = (best - earned)[1]
    computed = {kind: table, f"B{kind} − {kind}": residual, "ε": error, "greedy": greedy}
    computed |= {"π": policy, "V*": best, "V^π": earned, "V*(1) − V^π(1)": loss}
    checks = {"π is greedy": all(action in greedy[state] for state, action in policy.items())}
    if example.needs_optimism:
        values, name = (table, "V") if kind == "V" else (eb.state_values(mdp, table), "V_Q")
        checks[f"B{kind} ≤ {kind}"] = eb.at_most(residual, 0)
        checks[f"V* ≤ {name}"] = eb.at_most(best, values)
    bound = example.published_bound
    checks[f"V*(1) − V^π(1) = {bound}"] = identical(loss, bound.subs(epsilon, error))
    checks["no greedy policy loses more"] = identical(loss, eb.certify(mdp, table).loss)
    return Finding(example.title, computed, checks)


def without_the_tie() -> Finding:
    """Raise V(1) by δ. Then π alone is greedy, and loses nearly as much as Theorem 3.1 allows."""
    delta = sp.Symbol("delta")
    mdp = two_states().with_parameters({delta: "(0, 1)"})
    table = eb.value_table(mdp, [1 / (1 - gamma) + delta, 1 / (1 - gamma)])
    policy = {1: 1, 2: 2}
    error, greedy = eb.norm(eb.residual(mdp, table)), eb.greedy_actions(mdp, table)
    loss = (eb.solve(mdp).values - eb.evaluate(mdp, policy))[1]
    ratio = loss / (2 * gamma * error / (1 - gamma))
    computed = {"V": table, "ε": error, "greedy": greedy, "loss": loss, "loss/bound": ratio}
    checks = {
        "π alone is greedy, for γ > 0": all(greedy[x] == (a,) for x, a in policy.items()),
        "loss/bound → 1 as δ → 0": identical(sp.limit(ratio, delta, 0), 1),
    }
    return Finding("Theorem 3.1, without the tie, for 0 < δ < 1", computed, checks)


def findings() -> list[Finding]:
    return [*map(examine, examples()), without_the_tie()]


def show(found: list[Finding]) -> int:
    """Print the findings. The result is an exit status: 1 if any statement fails."""
    for title, computed, checks in found:
        print(title)
        for name, value in computed.items():
            print(f"  {name:16}{value}")
        for statement, holds in checks.items():
            print(f"  {'holds' if holds else 'FAILS':16}{statement}")
        print()
    failed = sum(not holds for finding in found for holds in finding.checks.values())
    print(
        f"{failed} statements fail."
        if failed
        else "Every statement holds, with γ a symbol on [0, 1)."
    )
    return int(failed > 0)
