"""The public names. `import exactbound` offers each of them."""

from exactbound.bounds.report import Report, certify
from exactbound.claims.certificate import certificate, replay
from exactbound.claims.results import Result
from exactbound.claims.verdicts import check, check_file
from exactbound.errors import (
    ExactboundError,
    InfiniteValue,
    InvalidClaim,
    InvalidInput,
    InvalidModel,
    InvalidNumber,
    InvalidProof,
    InvalidTable,
    MissingExtra,
    Undecided,
    UnknownName,
)
from exactbound.formats.models import load, save
from exactbound.model.mdp import MDP
from exactbound.model.operators import (
    at_most,
    backup,
    greedy_actions,
    lookahead,
    norm,
    q_table,
    residual,
    span,
    state_values,
    value_table,
)
from exactbound.model.tables import Table
from exactbound.numbers.symbolic import discount_symbol
from exactbound.render.plots import plot
from exactbound.render.results import explain, to_json, to_latex, to_text
from exactbound.solvers.solution import Solution, evaluate, evaluate_q, solve

gamma = discount_symbol()
"""The discount as a symbol on [0, 1)."""

__all__ = [
    "MDP",
    "ExactboundError",
    "InfiniteValue",
    "InvalidClaim",
    "InvalidInput",
    "InvalidModel",
    "InvalidNumber",
    "InvalidProof",
    "InvalidTable",
    "MissingExtra",
    "Report",
    "Result",
    "Solution",
    "Table",
    "Undecided",
    "UnknownName",
    "at_most",
    "backup",
    "certificate",
    "certify",
    "check",
    "check_file",
    "evaluate",
    "evaluate_q",
    "explain",
    "gamma",
    "greedy_actions",
    "load",
    "lookahead",
    "norm",
    "plot",
    "q_table",
    "replay",
    "residual",
    "save",
    "solve",
    "span",
    "state_values",
    "to_json",
    "to_latex",
    "to_text",
    "value_table",
]
