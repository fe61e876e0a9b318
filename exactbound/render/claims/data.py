"""A claim's result as JSON."""

from typing import Any

from exactbound.claims.instance import Example
from exactbound.claims.language.claim import sort_of
from exactbound.claims.results import Formulas, Result, Step, is_arithmetic
from exactbound.formats.json_model import to_document
from exactbound.numbers.formula import exact_text
from exactbound.render.quantities import pieces_text, piecewise_text, range_json
from exactbound.syntax.notation import Notation
from exactbound.syntax.printer import Printer
from exactbound.syntax.tree import Node, node

_PYTHON = Notation("python")


def result_json(result: Result) -> dict[str, Any]:
    claim, steps = result.claim, [_step(step) for step in result.steps]
    asked_first = sorted(
        zip(result.steps, steps, strict=True), key=lambda s: s[0].statement.op != "bound"
    )
    # With one step, or one that decides, its details are the claim's.
    deciding = next(data for data in steps if data["verdict"] == result.verdict)
    return {
        "name": result.name,
        **{key: value for key, value in deciding.items() if key != "statement"},
        "tight": result.tight,
        "bound": next((data["bound"] for _, data in asked_first if data["bound"]), None),
        "example": None if result.example is None else deciding["example"],
        "passed": result.passed,
        "givens": [_PYTHON(given) for given in claim.givens],
        "steps": steps,
    }


def _step(step: Step) -> dict[str, Any]:
    statement = step.statement
    data: dict[str, Any] = {
        "statement": _PYTHON(_question(statement)),
        "verdict": step.verdict,
        "tight": step.tight,
        "bound": _bound(step.best),
        "example": None if step.example is None else _example(step.example),
        "reason": step.reason,
    }
    if step.holds_on:
        data["holds_on"] = [range_json(where) for where in step.holds_on]
    if step.fails_on is not None and step.fails_on.name is not None:
        data["fails_on"] = [range_json(where) for where, fails in step.fails_on.items if fails]
    value = step.value
    if (
        value
        and step.target
        and not sort_of(step.target)
        and all(x is not None for _, x in value.items)
    ):
        data["value"] = pieces_text(value)
    return data


def _question(statement: Node) -> Node:
    return node("call", "bound", statement.args[0]) if statement.op == "bound" else statement


def _code(tree: Node) -> str:
    return (Printer("python") if is_arithmetic(tree) else _PYTHON)(tree)


def _bound(best: Formulas) -> str | None:
    return piecewise_text("gamma", [(where, _code(tree)) for where, tree in best]) if best else None


def _example(example: Example) -> dict[str, Any]:
    def keyed_by_text(value: Any) -> Any:
        return (
            {str(k): keyed_by_text(v) for k, v in value.items()}
            if isinstance(value, dict)
            else value
        )

    return {"model": to_document(example.model), "let": keyed_by_text(example.named(exact_text))}
