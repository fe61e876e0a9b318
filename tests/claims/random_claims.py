"""Random claims, each made together with a plain evaluator that shares no code with the package.

`python -m tests.claims.random_claims 1000` runs a long campaign; the tests run a short one.
"""

import random
import sys
import time
from collections import Counter
from fractions import Fraction as F
from functools import cached_property
from itertools import product
from statistics import median
from typing import NamedTuple

import exactbound as eb


def solve_linear(rows):
    for i in range(len(rows)):
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for j in set(range(len(rows))) - {i}:
            rows[j] = [x - rows[j][i] * y for x, y in zip(rows[j], rows[i], strict=True)]
    return [row[-1] for row in rows]


class World:
    """An MDP with values for the names. A table is a dict by state, or by (state, action)."""

    def __init__(self, gamma, P, R, names):
        self.gamma, self.P, self.R, self.names = gamma, P, R, names
        self.states = list(dict.fromkeys(x for x, _ in R))
        self.actions = {x: [a for y, a in R if y == x] for x in self.states}

    def look(self, V):
        return {
            k: r + self.gamma * sum(p * V[y] for y, p in self.P[k].items())
            for k, r in self.R.items()
        }

    def pick(self, Q, policy=None):
        if policy is None:
            return {x: max(Q[x, a] for a in self.actions[x]) for x in self.states}
        return {x: sum(p * Q[x, a] for a, p in policy[x].items()) for x in self.states}

    def returns(self, policy):
        def row(x):
            onward = [
                sum(p * self.P[x, a].get(y, 0) for a, p in policy[x].items()) for y in self.states
            ]
            left = [F(x == y) - self.gamma * p for y, p in zip(self.states, onward, strict=True)]
            return [*left, self.pick(self.R, policy)[x]]

        return dict(zip(self.states, solve_linear([row(x) for x in self.states]), strict=True))

    @cached_property
    def optimal(self):
        choices = product(*self.actions.values())
        every = [
            self.returns({x: {a: 1} for x, a in zip(self.states, c, strict=True)}) for c in choices
        ]
        return {x: max(V[x] for V in every) for x in self.states}


class Term(NamedTuple):
    text: str
    value: object  # World -> table or number


def policy_of(world, name):
    return world.names[name] if name else None


def table(rng, sort, depth, policies=("pi",)):
    """A random term of sort V or Q."""
    policy = rng.choice([None, *policies])
    mark, kind = f"^{policy}" if policy else "", rng.random() if depth else rng.random() * 0.55
    if kind < 0.3:
        name = rng.choice(["V", "V", "U"] if sort == "V" else ["Q"])
        return Term(name, lambda w: w.names[name])
    if kind < 0.55:

        def returns(w):
            V = w.returns(w.names[policy]) if policy else w.optimal
            return V if sort == "V" else w.look(V)

        return Term(sort + (mark or "^*"), returns)
    if kind < 0.65 and sort == "V":
        q = table(rng, "Q", depth - 1, policies)
        return Term(
            f"V_{{{q.text}{f',{policy}' if policy else ''}}}",
            lambda w: w.pick(q.value(w), policy_of(w, policy)),
        )
    inner = table(rng, sort, depth - 1, policies)
    if kind > 0.97:
        other = table(rng, sort, 0, policies)
        return Term(
            f"(({inner.text} + {other.text})/2)",
            lambda w: {k: (x + other.value(w)[k]) / 2 for k, x in inner.value(w).items()},
        )
    if sort == "V":
        return Term(
            f"B{mark} {inner.text}", lambda w: w.pick(w.look(inner.value(w)), policy_of(w, policy))
        )
    return Term(
        f"B{mark} {inner.text}", lambda w: w.look(w.pick(inner.value(w), policy_of(w, policy)))
    )


MEASURES = {
    "||{}||": lambda d: max(map(abs, d)),
    "max({})": max,
    "span({})": lambda d: max(d) - min(d),
    "min({})": min,
}
CONSTANTS = {
    "0": lambda g: 0,
    "1": lambda g: 1,
    "2": lambda g: 2,
    "gamma": lambda g: g,
    "gamma^2": lambda g: g * g,
    "(1 + gamma)": lambda g: 1 + g,
    "(1/(1 - gamma))": lambda g: 1 / (1 - g),
    "(gamma/(1 - gamma))": lambda g: g / (1 - g),
    "(2/(1 - gamma))": lambda g: 2 / (1 - g),
    "(2 gamma/(1 - gamma))": lambda g: 2 * g / (1 - g),
    "(4/(1 - gamma)^2)": lambda g: 4 / (1 - g) ** 2,
}


def measure(rng, sort, terms, weights):
    s, t = rng.sample(terms[sort], 2)
    (form,) = rng.choices(list(MEASURES), weights)

    def value(w):
        a, b = s.value(w), t.value(w)
        return MEASURES[form]([a[k] - b[k] for k in a])

    return Term(form.format(f"{s.text} - {t.text}"), value)


class RandomClaim:
    """left <= constant * right (+ a second such term), perhaps for a greedy policy."""

    def __init__(self, seed):
        rng = random.Random(seed)
        sort = rng.choice("VVQ")
        own = Term(sort, lambda w: w.names[sort])
        policies = ("pi", "mu") if rng.random() < 0.15 else ("pi",)
        terms = {}
        for each in "VQ":
            drawn = {own.text: own} if each == sort else {}
            while len(drawn) < 3:
                term = table(rng, each, rng.choice([0, 1, 1, 2]), policies)
                drawn[term.text] = term
            terms[each] = list(drawn.values())
        self.greedy = (sort, rng.choice(terms[sort])) if rng.random() < 0.6 else None
        self.left = measure(rng, rng.choice([sort, sort, "V"]), terms, [5, 4, 1, 1])
        self.right = [
            (rng.choice(list(CONSTANTS)), measure(rng, sort, terms, [7, 1, 2, 0]))
            for _ in range(rng.choice([1, 1, 2]))
        ]
        self.limit = rng.choice([F(1, 2), F(9, 10)]) if rng.random() < 0.1 else None
        self.is_strict = rng.random() < 0.05
        lines = [f"given pi greedy for {self.greedy[1].text}"] if self.greedy else []
        lines += [f"given gamma <= {self.limit}"] if self.limit else []
        right = " + ".join(f"{k} {term.text}" for k, term in self.right)
        self.text = "; ".join(
            [*lines, f"show {self.left.text} {'<' if self.is_strict else '<='} {right}"]
        )

    def greedy_actions(self, world):
        sort, term = self.greedy
        Q = term.value(world) if sort == "Q" else world.look(term.value(world))
        return {
            x: [a for a in world.actions[x] if Q[x, a] == best] for x, best in world.pick(Q).items()
        }

    def applies(self, world):
        if self.limit and world.gamma > self.limit:
            return False
        return not self.greedy or all(
            set(world.names["pi"][x]) <= set(best) for x, best in self.greedy_actions(world).items()
        )

    def slack(self, world):
        return sum(
            CONSTANTS[k](world.gamma) * t.value(world) for k, t in self.right
        ) - self.left.value(world)

    def holds(self, world):
        return self.slack(world) > 0 if self.is_strict else self.slack(world) >= 0


def distribution(rng, outcomes):
    weights = {x: rng.randint(1, 3) for x in rng.sample(outcomes, rng.randint(1, len(outcomes)))}
    return {x: F(w, sum(weights.values())) for x, w in weights.items()}


def random_world(rng, claim):
    states = list(range(rng.randint(1, 3)))
    pairs = [(x, a) for x in states for a in range(rng.randint(1, 2))]
    gamma = rng.choice([F(0), F(1, 10), F(1, 2), F(3, 4), F(9, 10), F(999, 1000)])
    R, Q = ({k: F(rng.randint(-2, 2)) for k in pairs} for _ in range(2))
    names = {"Q": Q} | {name: {x: F(rng.randint(-2, 2)) for x in states} for name in "UV"}
    world = World(gamma, {k: distribution(rng, states) for k in pairs}, R, names)
    for name in ("pi", "mu"):
        names[name] = {x: distribution(rng, world.actions[x]) for x in states}
    if claim.greedy:
        names["pi"] = {
            x: distribution(rng, best) for x, best in claim.greedy_actions(world).items()
        }
    return world


def world_of(example, gamma=None):
    """The oracle's copy of an example, at its own discount or at `gamma`."""

    def number(x):
        x = x.subs(eb.gamma, gamma)
        return F(int(x.p), int(x.q))

    def entries(name, given):
        if not isinstance(given, dict):
            return number(given)
        if name in ("pi", "mu"):
            return {
                x: {a: number(p) for a, p in c.items()} if isinstance(c, dict) else {c: 1}
                for x, c in given.items()
            }
        if name == "Q":
            return {(x, a): number(q) for x, row in given.items() for a, q in row.items()}
        return {x: number(v) for x, v in given.items()}

    P, R = {}, {}
    for x, a, y, p, r in example.model.transitions():
        P.setdefault((x, a), {})[y], R[x, a] = number(p), number(r)
    names = {name: entries(name, given) for name, given in example.let.items()}
    return World(number(example.model.gamma), P, R, names)


def examine(seed, worlds=25):
    """Decide a random claim, and hold the verdict and its evidence against the oracle."""
    claim = RandomClaim(seed)
    (result,) = eb.check(claim.text)
    if result.verdict == "refuted":
        world = world_of(result.example, 0)
        assert claim.applies(world) and not claim.holds(world), claim.text
    if result.verdict == "proved":
        eb.replay(eb.certificate([result]))
        rng = random.Random(seed)
        for world in (random_world(rng, claim) for _ in range(worlds)):
            assert not claim.applies(world) or claim.holds(world), claim.text
    if result.tight:
        for world in (world_of(result.example, gamma) for gamma in (F(1, 7), F(3, 7))):
            assert claim.applies(world) and claim.slack(world) == 0, claim.text
    return result


if __name__ == "__main__":
    verdicts, seconds = Counter(), []
    for seed in range(*map(int, sys.argv[1:])):
        start = time.process_time()
        verdicts[verdict := examine(seed).verdict] += 1
        seconds.append(time.process_time() - start)
        if verdict == "unknown" or seconds[-1] > 2:
            print(f"{seed}: {verdict} in {seconds[-1]:.1f} s: {RandomClaim(seed).text}", flush=True)
    print(dict(verdicts), f"median {median(seconds):.2f} s, most {max(seconds):.1f} s")
