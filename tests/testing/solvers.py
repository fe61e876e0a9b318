"""Float solvers to audit: correct ones, and the same with one bug planted."""

import numpy as np


def iterate(P, R, gamma, *, epsilon=1e-3, sweeps=10**6, spread=None, after=lambda V: V):
    """Value iteration that stops as early as its promise allows: V within epsilon."""
    V = np.zeros(len(R), dtype=R.dtype)
    for _ in range(sweeps):
        V, before = after((R + gamma * (P @ V).T).max(axis=1)), V
        change = np.abs(V - before).max() if spread is None else spread(V - before)
        if not change * gamma > epsilon * (1 - gamma):
            break
    return V, (R + gamma * (P @ V).T).argmax(axis=1)


def arrays(mdp):
    return *mdp.to_mdptoolbox(), float(mdp.gamma)


def howard(P, R, gamma, *, rounds=10**6, margin=1e-13):
    states, policy = np.arange(len(R)), np.zeros(len(R), dtype=int)
    for _ in range(rounds):
        V = np.linalg.solve(np.eye(len(R)) - gamma * P[policy, states], R[states, policy])
        Q = R + gamma * (P @ V).T
        better = Q.max(axis=1) > Q[states, policy] + margin * np.abs(V).max()
        if not better.any():
            break
        policy = np.where(better, Q.argmax(axis=1), policy)
    return V, policy


def policy_iteration(mdp):
    return howard(*arrays(mdp))


def value_iteration(mdp):
    return iterate(*arrays(mdp), epsilon=5e-4)


def from_table(mdp, *, heed_flag=True, add_repeats=True):
    table = mdp.to_gymnasium()
    P, R = np.zeros((len(table[0]), len(table), len(table))), np.zeros((len(table), len(table[0])))
    for x, actions in table.items():
        for a, outcomes in actions.items():
            for p, y, reward, ended in outcomes:
                R[x, a] += p * reward
                P[a, x, y] = P[a, x, y] * add_repeats + p * (not (ended and heed_flag))
    return howard(P, R, float(mdp.gamma))


def on_arrays(edit):
    return lambda mdp: howard(*edit(*arrays(mdp)))


def on_answer(edit):
    return lambda mdp: edit(*policy_iteration(mdp))


def close_enough_ties(mdp):
    (P, R, gamma), (V, _) = arrays(mdp), policy_iteration(mdp)
    Q = R + gamma * (P @ V).T
    return V, np.isclose(Q, Q.max(axis=1, keepdims=True)).argmax(axis=1)


def relative_change(mdp):
    V, policy = policy_iteration(mdp)
    return V / np.abs(V).max() * np.abs(V).max(), policy


def in_float32(mdp):
    P, R, gamma = arrays(mdp)
    return iterate(P.astype(np.float32), R.astype(np.float32), gamma, epsilon=5e-4, sweeps=20_000)


def swapped_axes(P, R, gamma):
    return P.transpose(1, 0, 2) if P.shape[0] == P.shape[1] else P, R, gamma


def pruned(P, R, gamma):
    P = np.where(P < 1e-6, 0, P)
    return P / P.sum(axis=2, keepdims=True), R, gamma


def vi(**options):
    return lambda mdp: iterate(*arrays(mdp), **{"epsilon": 5e-4, **options})


# Each planted bug, with the kind of failure that it must cause.
PLANTED = {
    "dropped gamma": (lambda mdp: iterate(*mdp.to_mdptoolbox(), 1.0, sweeps=20), "values"),
    "gamma twice": (on_arrays(lambda P, R, g: (P, R, g * g)), "values"),
    "discounted reward": (on_arrays(lambda P, R, g: (P, g * R, g)), "values"),
    "transposed P": (lambda m: iterate(arrays(m)[0].mT, *arrays(m)[1:], sweeps=20), "loss"),
    "swapped axes": (on_arrays(swapped_axes), "values"),
    "float32": (in_float32, "values"),
    "float32 output": (on_answer(lambda V, pi: (V.astype(np.float32), pi)), "values"),
    "loose stopping rule": (vi(epsilon=1.2e-3), "values"),
    "loose for the policy": (vi(epsilon=4e-3), "loss"),
    "stops on the span": (vi(spread=np.ptp), "values"),
    "stops on a signed change": (vi(spread=np.max), "values"),
    "iteration cap": (vi(sweeps=1000), "loss"),
    "cap on rounds": (lambda mdp: howard(*arrays(mdp), rounds=20), "loss"),
    "clipped negatives": (vi(after=lambda V: np.maximum(V, 0)), "values"),
    "finite minus infinity": (vi(after=lambda V: np.maximum(V, -1e9)), "values"),
    "minimises": (on_arrays(lambda P, R, g: (P, -R, g)), "loss"),
    "skips the last action": (on_arrays(lambda P, R, g: (P[:3], R[:, :3], g)), "loss"),
    "prunes small probabilities": (on_arrays(pruned), "loss"),
    "isclose ties": (close_enough_ties, "loss"),
    "policy in a byte": (on_answer(lambda V, pi: (V, pi.astype(np.uint8))), "loss"),
    "actions from 1": (on_answer(lambda V, pi: (V, pi + 1)), "shape"),
    "drops a state": (on_answer(lambda V, pi: (V[:-1], pi)), "shape"),
    "returns only values": (on_answer(lambda V, pi: V), "shape"),
    "divides by the norm": (relative_change, "nan"),
    "assumes two actions": (on_arrays(lambda P, R, g: (P[[0, 1]], R[:, :2], g)), "exception"),
    "ignores terminated": (lambda mdp: from_table(mdp, heed_flag=False), "values"),
    "overwrites repeats": (lambda mdp: from_table(mdp, add_repeats=False), "values"),
}
