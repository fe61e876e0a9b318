"""Tabular Q-learning on FrozenLake, certified as it learns.

    python examples/q_learning.py [steps]

The learner sees only sampled transitions. exactbound sees the model, and says what each of the
learner's tables guarantees, beside what its greedy policy really loses.
"""

import sys
from fractions import Fraction

import gymnasium as gym
import numpy as np

import exactbound as eb

GAMMA = 0.9


def learn(env, steps, reports=6):
    """Yield (steps so far, Q) at doubling times, exploring at random from every state in turn."""
    rng = np.random.default_rng(0)
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    visits = np.zeros_like(Q)
    times = {steps >> k for k in range(reports)}
    env.reset(seed=0)
    for step in range(1, steps + 1):
        x, a = step % len(Q), int(rng.integers(Q.shape[1]))
        env.s = x
        y, reward, terminated, _, _ = env.step(a)
        visits[x, a] += 1
        target = reward + (0 if terminated else GAMMA * Q[y].max())
        Q[x, a] += (target - Q[x, a]) / visits[x, a] ** 0.65
        if step in times:
            yield step, Q.copy()


def expected_td_error(env, Q, x, a):
    """The mean of the learner's error at (x, a), in fractions. The slips are equally likely."""
    errors = [
        Fraction(reward)
        + (0 if terminated else Fraction(str(GAMMA)) * Fraction(Q[y].max()))
        - Fraction(Q[x, a])
        for _, y, reward, terminated in env.P[x][a]
    ]
    return sum(errors) / len(errors)


def main(steps=200_000):
    env = gym.make("FrozenLake-v1").unwrapped
    mdp = eb.MDP.from_gymnasium(env, GAMMA)
    print(f"{'steps':>8} {'epsilon':>10} {'Thm 4.1':>10} {'span':>10} {'true loss':>10}")
    for step, Q in learn(env, steps):
        report = eb.certify(mdp, q=Q)
        figures = report.epsilon, report.bounds["residual"], report.bounds["span"], report.loss
        print(f"{step:8}", *(f"{float(x):10.5f}" for x in figures))
    equal = sum(
        expected_td_error(env, Q, x, a) == report.residual[x, a] for x, a in np.ndindex(Q.shape)
    )
    print(f"The expected TD error equals the residual, exactly, at {equal} of {Q.size} pairs.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
