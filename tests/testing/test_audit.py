import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import exactbound as eb
from exactbound.testing import WrongAnswer, assert_optimal_values, assert_policy_loss, audit
from tests.testing import solvers
from tests.testing.solvers import PLANTED, on_answer, policy_iteration


@pytest.mark.parametrize("bug", PLANTED)
def test_a_planted_bug_is_found_by_the_corpus_alone(bug):
    solver, kind = PLANTED[bug]
    promise = {"loss": {"value_tol": None}, "values": {"loss_tol": None}}.get(kind, {})
    found = {failure.kind: failure for failure in audit(solver, examples=0, **promise).failures}
    assert kind in found
    mdp = found[kind].mdp
    if kind in ("values", "loss"):  # the shrunk model still shows it
        values, policy = solver(mdp)
        with pytest.raises(WrongAnswer):
            assert_optimal_values(mdp, values, tol=1e-3)
            assert_policy_loss(mdp, policy, tol=1e-3)


@pytest.mark.parametrize("solver", [policy_iteration, solvers.value_iteration, solvers.from_table])
@pytest.mark.parametrize("tol", [1e-3, 100])
def test_correct_solvers_pass(solver, tol):
    report = audit(solver, value_tol=tol, loss_tol=tol, examples=60, min_gamma=0)
    assert report.failures == []
    assert report.models > 100


def test_a_solver_may_use_all_of_its_tolerance():
    assert not audit(solvers.vi(epsilon=1e-3), loss_tol=None, examples=50).failures


def test_models_beyond_float64_are_left_out():
    report = audit(policy_iteration, value_tol=1e-11, loss_tol=1e-11, examples=100)
    assert not report.failures
    assert report.left_out > 20 and report.models > 20
    assert "float64 cannot meet" in str(report)


def test_a_failure_shrinks_to_a_model_that_fits_a_line():
    [failure] = audit(PLANTED["clipped negatives"][0], loss_tol=None, examples=20).failures
    assert failure.mdp == eb.MDP.from_transitions([(0, 0, 0, 1, -1)], gamma="1/2")
    assert failure.message.startswith("state 0: V* is -2, received 0, a gap of 2;")
    assert failure.count > 5


def test_exceptions_are_grouped_by_type_and_place():
    def solver(mdp):
        if len(mdp.states) == 2:
            raise KeyError("two")
        if len(mdp.states) > 2:
            raise ValueError(f"{len(mdp.states)} states")
        return policy_iteration(mdp)

    two, many = audit(solver, examples=10).failures
    assert two.message.startswith("KeyError at test_audit.py:")
    assert many.message.endswith(": 3 states")


def test_the_limits_hold_for_every_model_and_while_shrinking():
    def solver(mdp):
        P, R = mdp.to_mdptoolbox()
        assert 2 <= len(R) <= 3 and R.shape[1] == 2 and P.max(axis=2).min() == 1
        assert Fraction(9, 10) <= mdp.gamma <= Fraction(19, 20)
        return np.zeros(len(R)), [0] * len(R)

    limits = {"min_states": 2, "max_states": 3, "min_actions": 2, "max_actions": 2}
    report = audit(solver, examples=30, max_successors=1, min_gamma=0.9, max_gamma=0.95, **limits)
    assert {failure.kind for failure in report.failures} == {"values", "loss"}
    assert {len(failure.mdp.states) for failure in report.failures} == {2}


@pytest.mark.parametrize(
    "edit",
    [
        lambda V, pi: (tuple(V.tolist()), tuple(pi.tolist())),
        lambda V, pi: [dict(enumerate(V)), dict(enumerate(pi))],
        lambda V, pi: (V.astype(np.longdouble), pi.astype(float)),
        lambda V, pi: (map(Fraction, V), [{a: 1.0} for a in pi]),
        lambda V, pi: ([np.array(v) for v in V], list(pi)),
    ],
)
def test_answers_come_in_any_container(edit):
    assert not audit(on_answer(edit), examples=0, max_states=3).failures


def test_a_promise_that_is_left_out_needs_no_answer():
    assert not audit(on_answer(lambda V, pi: (None, pi)), value_tol=None, examples=0).failures
    assert not audit(on_answer(lambda V, pi: (V, None)), loss_tol=None, examples=0).failures


@pytest.mark.parametrize("time_limit", [5, None])
def test_a_solver_may_spoil_what_it_is_given(time_limit):
    def vandal(mdp):
        answer = policy_iteration(mdp)
        mdp.dynamics.reward.pool[:] = 0
        return answer

    assert not audit(vandal, examples=0, time_limit=time_limit).failures


def test_the_seed_decides_the_models():
    def models(seed):
        seen = []
        audit(lambda m: seen.append(m) or policy_iteration(m), examples=5, seed=seed, **in_process)
        return seen

    in_process = {"time_limit": None, "max_states": 2}
    assert models(1) == models(1) != models(2)


def dask_executor():
    distributed = pytest.importorskip("distributed")
    return distributed.Client(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: ThreadPoolExecutor(2),
        lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
        dask_executor,
    ],
    ids=["threads", "processes", "dask"],
)
def test_an_executor_gives_the_same_report(make):
    solver, options = on_answer(lambda V, pi: (np.abs(V), pi)), {"examples": 220, "max_states": 3}
    with make() as pool:
        executor = pool.get_executor() if hasattr(pool, "get_executor") else pool
        report = audit(solver, executor=executor, **options)
    assert report.failures and report == audit(solver, **options)


def test_failures_can_be_pickled_and_a_report_has_no_truth_value():
    report = audit(PLANTED["ignores terminated"][0], examples=0, max_states=2)
    assert pickle.loads(pickle.dumps(report.failures)) == report.failures
    with pytest.raises(TypeError, match="failures"):
        bool(report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value_tol": None, "loss_tol": None}, "nothing to check"),
        ({"value_tol": 0}, "value_tol is 0: it must be above 0"),
        ({"loss_tol": float("nan")}, "loss_tol: nan is not a finite number"),
        ({"examples": -1}, "examples is -1"),
        ({"time_limit": -1}, "time_limit is -1"),
        ({"min_states": 3, "max_states": 2}, "above max_states"),
        ({"max_gamma": 1}, r"must lie in \[0, 1\)"),
        ({"min_gamma": 0.9, "max_gamma": 0.9}, "exact in float32"),
        ({"min_states": 50, "examples": 0}, "no model was tried"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(eb.InvalidInput, match=message):
        audit(policy_iteration, **options)
