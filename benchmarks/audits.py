"""The test kit's figures: what the oracle costs, and false alarms in a large sweep.

python -m benchmarks.audits
"""

import random
import statistics
import time

import exactbound as eb
from exactbound.testing import audit
from exactbound.testing.drawing import draw_sketch
from exactbound.testing.sketch import Scope
from tests.testing import solvers


def oracle_milliseconds() -> float:
    """The median CPU time to build a five-state model from rows, solve it and read V*."""
    choose, seconds = random.Random(0).choice, []
    for _ in range(1000):
        sketch = draw_sketch(choose, Scope(min_states=5, max_states=5))
        start = time.process_time()
        dict(eb.solve(sketch.mdp()).values)
        seconds.append(time.process_time() - start)
    return 1000 * statistics.median(seconds)


def main() -> None:
    print(f"oracle, five states: {oracle_milliseconds():.2f} ms")
    for solver in (solvers.policy_iteration, solvers.value_iteration):
        for tol in (1e-3, 1e-8) if solver is solvers.policy_iteration else (1e-3,):
            start = time.perf_counter()
            report = audit(solver, value_tol=tol, loss_tol=tol, examples=5000, min_gamma=0)
            print(f"{solver.__name__} at {tol:g}, {time.perf_counter() - start:.0f} s: {report}")


if __name__ == "__main__":
    main()
