"""A linear value function, trained on its Bellman residual and then certified.

    python examples/linear_approximator.py

A server chooses how fast to work through a queue. V is a polynomial in the queue's length. A higher
degree leaves a smaller residual, and the residual alone bounds what the greedy policy loses.
"""

from fractions import Fraction

import numpy as np
from scipy.optimize import least_squares

import exactbound as eb

PLACES, ARRIVAL = 30, Fraction(3, 10)
SPEEDS = {"slow": (Fraction(1, 5), 0), "brisk": (Fraction(2, 5), 1), "fast": (Fraction(3, 5), 4)}


def queue():
    """Each step costs the queue's length, and the price of the chosen speed."""
    rows = [
        (length, speed, min(max(length + move, 0), PLACES), chance, -length - price)
        for length in range(PLACES + 1)
        for speed, (service, price) in SPEEDS.items()
        for move, chance in ((1, ARRIVAL), (-1, service), (0, 1 - ARRIVAL - service))
    ]
    return eb.MDP.from_transitions(rows, gamma="0.95")


def train(mdp, degree):
    """The V in the span of the features with the least sum of squared residuals, in floats."""
    P, R = mdp.to_mdptoolbox()
    features = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, len(mdp.states)), degree)

    def residual(weights):
        V = features @ weights
        return (R.T + float(mdp.gamma) * P @ V).max(axis=0) - V

    return features @ least_squares(residual, np.zeros(degree + 1)).x


def main():
    mdp = queue()
    print(f"{'degree':>6} {'epsilon':>10} {'bound':>10} {'true loss':>10}")
    for degree in (1, 2, 4, 8, 16):
        report = eb.certify(mdp, train(mdp, degree))
        figures = report.epsilon, report.bound, report.loss
        print(f"{degree:6}", *(f"{float(x):10.4f}" for x in figures))
    print("", eb.to_text(report), sep="\n")


if __name__ == "__main__":
    main()
