import subprocess
import sys

import pytest

CLAIMS = """
claim monotone
given U <= V
show BU <= BV

claim backwards
given U <= V
show BV <= BU
expect refuted

claim backwards
given U <= V
show BV <= BU
"""

CORPUS_TEST = """
import pytest

@pytest.mark.hard_cases(tol=1e-6, max_states=1, max_actions=1, max_gamma=0.5)
def test_discount(hard_mdp):
    assert len(hard_mdp.states) == 1
    assert float(hard_mdp.gamma) != 0.25
"""


def run_pytest(folder, files, *arguments):
    """A run of its own, which finds the plugin as a user's does: by its entry point."""
    for name, text in files.items():
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_claims_and_the_corpus_are_collected(tmp_path, workers):
    if workers:
        pytest.importorskip("xdist")
    output = run_pytest(tmp_path, {"a.claims": CLAIMS, "test_a.py": CORPUS_TEST}, *workers)
    assert "FAILED a.claims::backwards (2)" in output
    assert "expected proved, but refuted" in output
    assert "FAILED test_a.py::test_discount[float32_too_coarse@1/4]" in output
    assert "no float32 is within the tolerance" in output
    assert "2 failed" in output


def test_an_unreadable_file_is_one_line_and_an_unknown_verdict_fails(tmp_path):
    files = {"bad.claims": "show V <=", "slow.claims": "given U <= V; show BU <= BV"}
    options = "--continue-on-collection-errors", "-o", "claims_time_limit=1e-9"
    output = run_pytest(tmp_path, files, *options)
    assert "bad.claims" in output and ".py:" not in output
    assert "expected proved, but unknown" in output
    assert "1 failed, 1 error" in output


def test_a_run_that_does_not_use_the_plugin_imports_nothing_for_it(tmp_path):
    test = """
import sys

def test_modules():
    ours = {name for name in sys.modules if name.startswith("exactbound")}
    assert ours == {"exactbound", "exactbound.pytest_plugin"}
    assert not {"numpy", "sympy", "gmpy2"} & set(sys.modules)
"""
    assert "1 passed" in run_pytest(tmp_path, {"test_a.py": test})
