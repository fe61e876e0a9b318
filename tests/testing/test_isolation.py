"""What a solver does to its process is a finding; what the machine does to the solver is not."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import exactbound as eb
from exactbound.testing import audit, auditing, hard_case
from exactbound.testing.runner import Patience, Runner
from exactbound.testing.worker import Answer
from tests.testing.solvers import policy_iteration

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="uses POSIX signals and libc")

QUICK = {"examples": 0, "max_states": 3, "max_gamma": "1/2", "time_limit": 0.3, "warm_up": 0.2}
MODEL = hard_case("tight_v", "1/2").mdp


def on_three_states(trouble):
    return lambda mdp: trouble() if len(mdp.states) == 3 else policy_iteration(mdp)


def exit_from_c():
    print("bad option")
    ctypes.CDLL(None).exit(0)


@pytest.mark.parametrize(
    ("trouble", "kind", "message"),
    [
        (lambda: sys.exit("no"), "exit", "sys.exit('no')"),
        (exit_from_c, "exit", "exited with status 0, after printing 'bad option'"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "exit", "killed by signal 9"),
        (lambda: sum(range(10**18)), "hang", "time limit of 0.3 s"),  # in C, holding the GIL
        (lambda: time.sleep(1000), "hang", "time limit of 0.3 s"),
    ],
)
def test_a_lost_process_is_a_finding(trouble, kind, message):
    before = set(psutil.Process().children())
    [failure] = audit(on_three_states(trouble), **QUICK).failures
    assert (failure.kind, len(failure.mdp.states), failure.mdp.actions(0)) == (kind, 3, (0,))
    assert message in failure.message
    assert set(psutil.Process().children()) <= before


def test_an_exit_that_takes_a_while_is_shrunk():
    """As when the fork of a large process frees its memory: too slow for a hasty call."""
    solver = on_three_states(lambda: (time.sleep(0.15), os._exit(0)))
    [failure] = audit(solver, **QUICK | {"time_limit": 0.6}).failures
    assert (failure.kind, failure.mdp.actions(0)) == ("exit", (0,))


def test_shrinking_goes_on_after_a_slow_call_was_taken_for_a_hang(monkeypatch, tmp_path):
    stall = tmp_path / "stall"

    def solver(mdp):
        if len(mdp.states) < 3 and stall.exists():
            stall.unlink()
            time.sleep(0.15)
        return on_three_states(lambda: time.sleep(1000))(mdp)

    def stall_once(*args, smallest=auditing._Job.smallest):
        args[1].run(MODEL)  # a new process's first call is patient
        stall.touch()
        return smallest(*args)

    monkeypatch.setattr(auditing._Job, "smallest", stall_once)
    [failure] = audit(solver, **QUICK).failures
    assert (failure.kind, len(failure.mdp.states), failure.mdp.actions(0)) == ("hang", 3, (0,))


def test_a_fork_does_not_collect_the_callers_objects():
    """In a large test suite, that would take long enough to be charged as a hang."""
    ours = [None]

    def solver(mdp):
        return None, any(x is ours for x in gc.get_objects())

    with Runner(solver, Patience(5, 20)) as runner:
        assert runner.run(MODEL) == Answer(None, False)


def test_a_solver_that_never_answers_ends_the_audit_early():
    report = audit(lambda mdp: sum(range(10**18)), **QUICK)
    assert [failure.kind for failure in report.failures] == ["hang"]
    assert report.unfinished and "not judged" in str(report)


@pytest.mark.parametrize("states", [1, 3], ids=["first call", "later call"])
def test_compiling_is_no_hang(states):
    compiled = []

    def solver(mdp):
        if len(mdp.states) == states and not compiled:
            compiled.append(time.sleep(0.6))
        return policy_iteration(mdp)

    assert not audit(solver, **QUICK | {"warm_up": 20}).failures


def test_being_slow_every_time_is_a_hang():
    def solver(mdp):
        time.sleep(0.6 * (len(mdp.states) == 3))
        return policy_iteration(mdp)

    assert [failure.kind for failure in audit(solver, **QUICK | {"warm_up": 20}).failures] == [
        "hang"
    ]


def test_waiting_for_a_processor_is_not_charged(monkeypatch):
    """The process sleeps, but is shown as it would be on a loaded machine: ready, and unserved."""
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    with Runner(lambda mdp: (time.sleep(0.6), 1), Patience(0.2, 0)) as runner:
        assert runner.run(MODEL, "strict") == Answer(None, 1)


def test_a_deadlock_that_only_a_fork_causes_is_no_finding(monkeypatch):
    with ThreadPoolExecutor(1) as pool:  # a library's pool, whose thread a fork does not have
        pool.submit(int).result()
        monkeypatch.setattr(eb, "pool_of_a_library", pool, raising=False)

        def solver(mdp):
            running = getattr(eb, "pool_of_a_library", None) or ThreadPoolExecutor(1)
            return running.submit(policy_iteration, mdp).result()

        assert not audit(solver, **QUICK).failures


def test_a_closure_that_cannot_be_pickled_is_audited():
    lock = threading.Lock()

    def solver(mdp):
        with lock:
            return on_three_states(lambda: time.sleep(1000))(mdp)

    assert [failure.kind for failure in audit(solver, **QUICK).failures] == ["hang"]


def test_without_fork_a_fresh_interpreter_serves(monkeypatch):
    monkeypatch.delattr(os, "fork")
    with Runner(on_three_states(exit_from_c), Patience(5, 20)) as runner:
        assert list(runner.run(MODEL).values) == [2, 4]
        assert "bad option" in runner.run(hard_case("gauss_seidel", "1/2").mdp).message
    with pytest.raises(eb.InvalidInput, match="cannot be pickled"):
        audit(lambda mdp, lock=threading.Lock(): None)  # noqa: B008


@pytest.mark.filterwarnings("error")
def test_output_and_warnings_stay_inside(capfd):
    def noisy(mdp):
        print("iterating")
        os.write(2, b"from C")
        warnings.warn("old", DeprecationWarning, stacklevel=1)
        return policy_iteration(mdp)

    assert not audit(noisy, **QUICK).failures
    assert capfd.readouterr() == ("", "")
