"""Any result as text, a derivation, JSON, LaTeX or Markdown.

A kind of result joins in by registering its `summary`, its `derivation` and its `to_json`.
"""

from functools import singledispatch
from typing import Any

from exactbound.bounds.report import Report
from exactbound.claims.certificate import Replayed
from exactbound.claims.results import Result
from exactbound.errors import InvalidInput, quoted
from exactbound.formats.json_model import to_document
from exactbound.model.mdp import MDP
from exactbound.model.tables import Table
from exactbound.render import document as doc
from exactbound.render.claims.data import result_json
from exactbound.render.claims.verdicts import (
    replayed_summary,
    result_derivation,
    result_summary,
    tally,
)
from exactbound.render.latex import write_latex
from exactbound.render.markdown import write_markdown
from exactbound.render.models import MOST_ROWS, model_blocks
from exactbound.render.reports import loss_blocks, report_json
from exactbound.render.solutions import solution_blocks, solution_json, worked_solution
from exactbound.render.tables import LISTED_ROWS, table_blocks, table_json
from exactbound.render.text import write_text
from exactbound.render.worked import summary_blocks, worked_report
from exactbound.solvers.solution import Solution

NOTATIONS = {
    "operator": ("B", "T"),
    "state": ("x", "s"),
    "discount": ("gamma", "lambda", "beta"),
}
_GREEK = {"γ": "gamma", "λ": "lambda", "β": "beta"}


def _unknown(result: object) -> InvalidInput:
    return InvalidInput(f"expected a model, a table or a result, not {quoted(result)}")


@singledispatch
def summary(result: object) -> doc.Document:
    """The answer, in short."""
    raise _unknown(result)


@singledispatch
def derivation(result: object) -> doc.Document:
    """The answer, with the steps that lead to it."""
    raise _unknown(result)


@singledispatch
def to_json(result: object) -> dict[str, Any]:
    """Plain data, in which every exact number is a string in Python's syntax."""
    raise _unknown(result)


@singledispatch
def to_text(result: object, **notation: str) -> str:
    """The short form that the command prints."""
    return write_text(summary(result), **_checked(result, notation))


def loss_text(report: Report) -> str:
    """The end of a report's text: what `to_text(report.bounds_only())` leaves out."""
    return write_text(loss_blocks(report))


def explain(result: object, **notation: str) -> str:
    """The derivation as plain text. The notation is chosen as for `to_latex`."""
    return write_text(derivation(result), **_checked(result, notation))


def to_latex(
    result: object,
    *,
    fragment: bool = False,
    operator: str = "B",
    state: str = "x",
    discount: str = "gamma",
) -> str:
    r"""The derivation as a whole document, or as a fragment for \input.

    `operator` is B or T, `state` is x or s, and `discount` is gamma, lambda or beta.
    """
    notation = _checked(result, {"operator": operator, "state": state, "discount": discount})
    return write_latex([*derivation(result), *_notice(result)], fragment=fragment, **notation)


def to_markdown(result: object, **notation: str) -> str:
    """The short form as Markdown with mathematics, which is what Jupyter displays."""
    return write_markdown([*summary(result), *_notice(result)], **_checked(result, notation))


def _checked(result: object, notation: dict[str, str]) -> dict[str, str]:
    chosen = {
        role: _GREEK.get(letter, letter.removeprefix("\\")) for role, letter in notation.items()
    }
    for role, letter in chosen.items():
        if role not in NOTATIONS:
            raise TypeError(f"unexpected keyword argument {role!r}")
        if letter not in NOTATIONS[role]:
            raise InvalidInput(f"{role} is {quoted(letter)}: choose {' or '.join(NOTATIONS[role])}")
    mdp, letter = _model_of(result), chosen.get("discount", "gamma")
    if mdp is not None and letter != "gamma" and letter in mdp.domain.ranges:
        raise InvalidInput(f"{letter} is a symbol of the model, so it cannot be the discount too")
    return chosen


def _model_of(result: object) -> MDP | None:
    mdp = getattr(result, "mdp", result)
    return mdp if isinstance(mdp, MDP) else None


def _notice(result: object) -> list[doc.Block]:
    mdp = _model_of(result)
    return [doc.Paragraph(f"Note: {mdp.notice}.")] if mdp is not None and mdp.notice else []


def _with_notice(mdp: MDP, fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"notice": mdp.notice} if mdp.notice else fields


def _table_json(table: Table) -> dict[str, Any]:
    return _with_notice(table.mdp, {"values" if table.kind == "V" else "q": table_json(table)})


def _are_claims(results: list[Any]) -> bool:
    return all(isinstance(result, Result) for result in results)


def _list_summary(results: list[Any]) -> doc.Document:
    blocks = [block for result in results for block in summary(result)]
    return blocks + tally(results) if len(results) > 1 and _are_claims(results) else blocks


def _list_json(results: list[Any]) -> dict[str, Any]:
    return {"claims" if _are_claims(results) else "results": list(map(to_json, results))}


summary.register(MDP, model_blocks)
summary.register(Table, lambda table: table_blocks(table, LISTED_ROWS))
summary.register(Solution, lambda solution: solution_blocks(solution, LISTED_ROWS))
summary.register(Report, summary_blocks)
summary.register(Result, result_summary)
summary.register(Replayed, replayed_summary)
summary.register(list, _list_summary)

derivation.register(MDP, model_blocks)
derivation.register(Table, lambda table: table_blocks(table, MOST_ROWS))
derivation.register(Solution, worked_solution)
derivation.register(Report, worked_report)
derivation.register(Result, result_derivation)
derivation.register(list, lambda results: [block for x in results for block in derivation(x)])

to_json.register(MDP, to_document)
to_json.register(Table, _table_json)
to_json.register(Solution, lambda solution: _with_notice(solution.mdp, solution_json(solution)))
to_json.register(Report, lambda report: _with_notice(report.mdp, report_json(report)))
to_json.register(Result, result_json)
to_json.register(list, _list_json)
