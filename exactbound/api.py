"""The public names. `import exactbound` offers each of them."""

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
from exactbound.numbers.symbolic import gamma
from exactbound.solvers.solution import Solution, evaluate, evaluate_q, solve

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
    "Solution",
    "Table",
    "Undecided",
    "UnknownName",
    "at_most",
    "backup",
    "evaluate",
    "evaluate_q",
    "gamma",
    "greedy_actions",
    "load",
    "lookahead",
    "norm",
    "q_table",
    "residual",
    "save",
    "solve",
    "span",
    "state_values",
    "value_table",
]
