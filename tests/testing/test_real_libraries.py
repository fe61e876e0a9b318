"""The findings that docs/findings.md reports, on whichever of the libraries are installed."""

from importlib.util import find_spec

import pytest

from exactbound.testing import audit
from examples.audit_libraries import AUDITS, EPSILON


@pytest.mark.parametrize(
    ("name", "module", "kinds"),
    [
        ("pymdptoolbox-vi", "mdptoolbox", {"values", "loss", "exception"}),
        ("pymdptoolbox-gs", "mdptoolbox", {"loss", "exception"}),
        ("pymdptoolbox-pi", "mdptoolbox", set()),
        ("quantecon-vi", "quantecon", {"values", "loss"}),
        ("mdpsolver-mpi", "mdpsolver", set()),
        ("mdpsolver-sor", "mdpsolver", {"loss"}),
    ],
)
def test_findings(name, module, kinds):
    if find_spec(module) is None:
        pytest.skip(f'{module} is not installed: pip install ".[audit]"')
    solver, value_tol = AUDITS[name]
    report = audit(solver, value_tol=value_tol, loss_tol=EPSILON, examples=0, max_successors=1)
    assert {failure.kind for failure in report.failures} == kinds
