"""The paper's open question: the bounds are tight at worst, but how tight on average?

    python examples/average_case.py [OUT.png] [models]

Each random model gets its own V* plus noise as a table. The plot shows the ratio of the greedy
policy's true loss to each bound, as the discount nears 1. Every ratio is computed exactly.
"""

import sys
from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

import exactbound as eb

STATES, ACTIONS = 12, 3
HORIZONS = [2, 5, 10, 30, 100, 300, 1000]  # 1/(1 − γ)
BOUNDS = {"residual": "Theorem 3.1", "span": "span bound"}
FAMILIES = {"one successor": 1, "three successors": 3}


def random_model(rng, successors):
    rows = [
        (x, a, int(y), Fraction(1, successors), Fraction(int(reward), 100))
        for x in range(STATES)
        for a, reward in enumerate(rng.integers(101, size=ACTIONS))
        for y in rng.choice(STATES, successors, replace=False)
    ]
    return eb.MDP.from_transitions(rows, gamma=0)


def ratios(rng, successors):
    """For one model and one noise: loss/bound, by horizon and then by bound."""
    model, noise = random_model(rng, successors), rng.uniform(-0.5, 0.5, STATES)
    for horizon in HORIZONS:
        mdp = model.with_gamma(1 - Fraction(1, horizon))
        report = eb.certify(mdp, np.array([*eb.solve(mdp).values.values()], dtype=float) + noise)
        yield [float(report.loss / report.bounds[name]) for name in BOUNDS]


def main(path="average_case.png", models=100):
    rng = np.random.default_rng(0)
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, len(FAMILIES), sharey=True)
    for axes, (family, successors) in zip(panels, FAMILIES.items(), strict=True):
        found = np.array([list(ratios(rng, successors)) for _ in range(int(models))])
        for k, title in enumerate(BOUNDS.values()):
            mean, largest = found[:, :, k].mean(axis=0), found[:, :, k].max(axis=0)
            axes.plot(HORIZONS, mean, "o-", color=f"C{k}", label=f"{title}, mean")
            axes.plot(HORIZONS, largest, "--", color=f"C{k}", label=f"{title}, largest")
            print(f"{family}, {title}: mean ratio", *(f"{x:.4f}" for x in mean))
        axes.axhline(1, color="black", linewidth=0.8, label="the paper's example")
        axes.set(xscale="log", yscale="log", xlabel="$1/(1-\\gamma)$", title=family)
    panels[0].set_ylabel("true loss / bound")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    main(*sys.argv[1:])
