"""Test a numeric MDP library against exact answers. docs/testing.md is the manual."""

from exactbound.errors import MissingExtra

try:
    from exactbound.testing.answers import WrongAnswer
    from exactbound.testing.assertions import (
        assert_backup,
        assert_error_bound,
        assert_optimal_q,
        assert_optimal_values,
        assert_policy_loss,
        assert_policy_values,
        assert_refuses_bad_rows,
        assert_residual_bound,
    )
    from exactbound.testing.auditing import audit
    from exactbound.testing.corpus import HardCase, hard_case, hard_cases
    from exactbound.testing.findings import AuditReport, Failure
    from exactbound.testing.strategies import mdps, policies, q_tables, value_tables
except ModuleNotFoundError as error:
    raise MissingExtra(str(error.name), "testing") from None

__all__ = [
    "AuditReport",
    "Failure",
    "HardCase",
    "WrongAnswer",
    "assert_backup",
    "assert_error_bound",
    "assert_optimal_q",
    "assert_optimal_values",
    "assert_policy_loss",
    "assert_policy_values",
    "assert_refuses_bad_rows",
    "assert_residual_bound",
    "audit",
    "hard_case",
    "hard_cases",
    "mdps",
    "policies",
    "q_tables",
    "value_tables",
]
