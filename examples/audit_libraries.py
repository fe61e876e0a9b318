"""Audit three MDP libraries from PyPI. docs/findings.md discusses the results.

pip install ".[audit]"
python examples/audit_libraries.py                  # all of them
python examples/audit_libraries.py mdpsolver-sor --write-tests .
"""

import argparse
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

from exactbound.testing import audit

EPSILON = 1e-3  # what each library is asked for, and what it is held to


def pymdptoolbox(mdp, method, **options):
    import mdptoolbox.mdp

    solver = getattr(mdptoolbox.mdp, method)(*mdp.to_mdptoolbox(), float(mdp.gamma), **options)
    solver.run()
    return solver.V, solver.policy


def quantecon(mdp, method, **options):
    result = mdp.to_quantecon().solve(method, epsilon=EPSILON, **options)
    return result.v, result.sigma


def mdpsolver(mdp, **options):
    from mdpsolver import model

    P, R = mdp.to_mdptoolbox()
    solver = model()
    solver.mdp(float(mdp.gamma), R.tolist(), tranMatWithZeros=P.transpose(1, 0, 2).tolist())
    solver.solve(tolerance=EPSILON, **options)
    return solver.getValueVector(), solver.getPolicy()


# Each solver, and the tolerance on values that its documentation promises, if any.
AUDITS = {
    "pymdptoolbox-vi": (partial(pymdptoolbox, method="ValueIteration", epsilon=EPSILON), EPSILON),
    "pymdptoolbox-gs": (partial(pymdptoolbox, method="ValueIterationGS", epsilon=EPSILON), None),
    "pymdptoolbox-pi": (partial(pymdptoolbox, method="PolicyIteration"), EPSILON),
    "quantecon-vi": (partial(quantecon, method="vi"), EPSILON / 2),
    "quantecon-vi-uncapped": (partial(quantecon, method="vi", max_iter=10**6), EPSILON / 2),
    "quantecon-pi": (partial(quantecon, method="pi"), EPSILON),
    "mdpsolver-mpi": (mdpsolver, None),
    "mdpsolver-sor": (partial(mdpsolver, update="sor", SORrelaxation=1.1), None),
}


def main():
    parser = argparse.ArgumentParser(description="Audit MDP libraries against exact answers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(AUDITS)}")
    parser.add_argument("--write-tests", type=Path, metavar="FOLDER", help="save the failures")
    args = parser.parse_args()
    if unknown := set(args.names) - set(AUDITS):
        parser.error(f"there is no audit named {unknown.pop()}")
    for name in args.names or AUDITS:
        solver, value_tol = AUDITS[name]
        library, start = name.partition("-")[0], time.perf_counter()
        report = audit(solver, value_tol=value_tol, loss_tol=EPSILON)
        print(f"== {name} ({library} {version(library)}, {time.perf_counter() - start:.1f} s)")
        print(report, end="\n\n", flush=True)
        if args.write_tests and report.failures:
            report.write_tests(args.write_tests / f"test_{name.replace('-', '_')}.py")


if __name__ == "__main__":
    main()
