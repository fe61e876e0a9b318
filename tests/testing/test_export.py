import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import exactbound as eb
from exactbound.testing import audit
from tests.testing.solvers import howard

SMALL = {"examples": 0, "max_states": 4, "max_gamma": "1/2", "time_limit": 0.3, "warm_up": 0.2}


def run_without_exactbound(path, **environment):
    code = "import sys, pytest; sys.modules['exactbound'] = None; pytest.main(sys.argv[1:])"
    paths = os.pathsep.join([str(path.parent), *sys.path])
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": paths}
    command = [sys.executable, "-c", code, "-q", path.name]
    return subprocess.run(
        command, cwd=path.parent, env=os.environ | environment, capture_output=True, text=True
    ).stdout


def library(P, R, gamma, *, shift):
    values, policy = howard(P, R, gamma)
    if "FIXED" in os.environ:
        return values, policy
    if len(R) == 3:
        os._exit(0)
    if len(R) == 4:
        sum(range(10**18))
    return values + shift, np.zeros_like(policy)


def test_the_file_fails_until_the_library_is_fixed(tmp_path):
    solve = partial(library, shift=0.5)
    report = audit(lambda mdp: solve(*mdp.to_mdptoolbox(), float(mdp.gamma)), **SMALL)
    assert {failure.kind for failure in report.failures} == {"values", "loss", "exit", "hang"}
    report.write_tests(path := tmp_path / "test_found.py")
    assert "exactbound" not in path.read_text()
    output = run_without_exactbound(path)
    assert "4 failed" in output
    assert all(text in output for text in ["a gap of 0.5", "it hung", "exited with status 0"])
    assert "4 passed" in run_without_exactbound(path, FIXED="1")


def test_an_adapter_that_cannot_be_copied_is_imported(tmp_path):
    zeros = np.zeros(4, dtype=int)
    report = audit(lambda mdp: (None, zeros[: len(mdp.states)]), value_tol=None, **SMALL)
    with pytest.raises(eb.InvalidInput, match=r"zeros is array.*module:function"):
        report.write_tests(path := tmp_path / "test_found.py")
    assert not path.exists()
    (tmp_path / "adapter.py").write_text("def solve(mdp): return None, [0] * len(mdp.states)")
    report.write_tests(path, solver="adapter:solve")
    assert "the policy is worth" in run_without_exactbound(path)
