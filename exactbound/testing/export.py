"""An audit's failures as a pytest file that a library's maintainer can run without exactbound."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from string import Template
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from exactbound.errors import InvalidInput, quoted
from exactbound.numbers.rational import Rational
from exactbound.testing.oracle import Oracle, entries
from exactbound.testing.worker import Solver

_SOLVER = "solver_under_test"


class Reproduction(NamedTuple):
    name: str
    message: str
    oracle: Oracle
    allowance: Rational


def standalone_tests(
    cases: list[Reproduction],
    solver: Solver | str,
    value_tol: Rational | None,
    loss_tol: Rational | None,
    seconds: float | None,
) -> str:
    template = files(__package__).joinpath("standalone.py.txt").read_text(encoding="utf-8")
    return Template(template).substitute(
        adapter=_import_line(solver) if isinstance(solver, str) else _Source(solver).text,
        solver=_SOLVER,
        value_tol=_fraction(value_tol),
        loss_tol=_fraction(loss_tol),
        seconds=seconds,
        cases="\n".join(map(_case, cases)),
    )


def _fraction(x: Rational | None) -> str:
    return "None" if x is None else f'fractions.Fraction("{x}")'


def _case(case: Reproduction) -> str:
    mdp = case.oracle.mdp
    P, R = mdp.to_mdptoolbox()
    arguments = {
        "gamma": _fraction(mdp.discount),
        "table": mdp.to_gymnasium(),
        "P": P.tolist(),
        "R": R.tolist(),
        "optimal_values": [str(x) for x in entries(case.oracle.optimal("V"))],
        "rounding": float(case.allowance),
    }
    printable = "".join(c if c.isprintable() else " " for c in case.message)
    lines = [
        *(f"# {line}" for line in textwrap.wrap(printable, 90)),
        f'"{case.name}": ExactModel(',
        *(f"    {name}={value}," for name, value in arguments.items()),
        "),",
    ]
    return textwrap.indent("\n".join(lines), "    ")


def _import_line(address: str) -> str:
    if not (match := re.fullmatch(r"(\w+(?:\.\w+)*):(\w+)", address)):
        raise InvalidInput(f'solver is {quoted(address)}: expected "module:function"')
    return f"from {match[1]} import {match[2]} as {_SOLVER}"


class _Source:
    """An adapter's source, with the imports, constants and functions of its module that it uses."""

    def __init__(self, solver: Solver) -> None:
        self._home = getattr(getattr(solver, "func", solver), "__module__", None)
        self._bound: dict[str, Any] = {}
        self._imports: list[str] = []
        self._definitions: list[str] = []
        self._bind(_SOLVER, solver)
        self.text = "\n\n\n".join(["\n".join(sorted(self._imports)), *self._definitions]).strip()

    def _bind(self, name: str, value: Any) -> None:
        """Add the statements that give `name` this value."""
        if name in self._bound:
            if self._bound[name] is not value:
                raise _cannot_copy(f"it uses the name {name} for two things")
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            self._import(value.__name__, f"import {value.__name__}", value.__name__, name)
        elif isinstance(value, partial):
            self._bind_partial(name, value)
        elif isinstance(value, FunctionType) and value.__module__ == self._home:
            self._bind_function(name, value)
        elif (module := self._importable_from(value)) is not None:
            self._import(module, f"from {module} import {value.__name__}", value.__name__, name)
        else:
            self._definitions.append(f"{name} = {_literal(name, value)}")

    def _importable_from(self, value: Any) -> str | None:
        module, name = getattr(value, "__module__", ""), getattr(value, "__name__", "")
        found = getattr(sys.modules.get(module), name, None)
        return module if name and found is value and module != self._home else None

    def _import(self, module: str, statement: str, imported: str, name: str) -> None:
        if module.partition(".")[0] == "exactbound":
            raise _cannot_copy("it uses exactbound")
        self._imports.append(statement if imported == name else f"{statement} as {name}")

    def _bind_partial(self, name: str, call: partial[Any]) -> None:
        arguments = {f"{name}_{i}": value for i, value in enumerate([call.func, *call.args])}
        keywords = {f"{name}_{key}": value for key, value in call.keywords.items()}
        for part, value in {"partial": partial, **arguments, **keywords}.items():
            self._bind(part, value)
        listed = [*arguments, *(f"{key}={name}_{key}" for key in call.keywords)]
        self._definitions.append(f"{name} = partial({', '.join(listed)})")

    def _bind_function(self, name: str, function: FunctionType) -> None:
        node = _definition(function)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        visible = {**function.__globals__, **{key: cell.cell_contents for key, cell in cells}}
        used = {*_names(function.__code__), *function.__code__.co_freevars}
        decorators = [x for d in getattr(node, "decorator_list", ()) for x in ast.walk(d)]
        used |= {x.id for x in decorators if isinstance(x, ast.Name)}
        own_name = getattr(node, "name", name)
        if self._bound.setdefault(own_name, function) is not function:
            raise _cannot_copy(f"it uses the name {own_name} for two things")
        for key in sorted(used & {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}):
            if key in visible:
                self._bind(key, visible[key])
        self._import_submodules(node, visible)
        self._bind_defaults(own_name, node.args, function)
        text = ast.unparse(node)
        self._definitions.append(f"{name} = {text}" if isinstance(node, ast.Lambda) else text)
        if own_name != name:
            self._definitions.append(f"{name} = {own_name}")

    def _import_submodules(self, node: ast.AST, visible: dict[str, Any]) -> None:
        """`import scipy` alone need not provide `scipy.linalg`."""
        for path in {ast.unparse(x) for x in ast.walk(node) if isinstance(x, ast.Attribute)}:
            root, _, rest = path.partition(".")
            if isinstance(package := visible.get(root), ModuleType):
                statement = f"import {(module := f'{package.__name__}.{rest}')}"
                if module in sys.modules and statement not in self._imports:
                    self._imports.append(statement)

    def _bind_defaults(self, name: str, arguments: ast.arguments, function: FunctionType) -> None:
        """Defaults were computed in a scope that may be gone, so their values are copied."""

        def default(key: str, value: Any) -> ast.expr:
            self._bind(f"{name}_{key}", value)
            return ast.Name(f"{name}_{key}")

        values, keywords = function.__defaults__ or (), function.__kwdefaults__ or {}
        positional = [*arguments.posonlyargs, *arguments.args]
        named = zip(positional[len(positional) - len(values) :], values, strict=True)
        arguments.defaults = [default(x.arg, value) for x, value in named]
        arguments.kw_defaults = [
            default(x.arg, keywords[x.arg]) if x.arg in keywords else None
            for x in arguments.kwonlyargs
        ]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _definition(function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    code = function.__code__
    try:
        tree = ast.parse("".join(inspect.findsource(code)[0]))
    except (OSError, SyntaxError):
        raise _cannot_copy(f"the source of {function.__name__} is not available") from None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(x.lineno for x in [node, *getattr(node, "decorator_list", ())])
        == code.co_firstlineno
    ]
    if len(found) != 1:
        raise _cannot_copy(f"line {code.co_firstlineno} does not define exactly one function")
    return found[0]


def _literal(name: str, value: Any) -> str:
    try:
        ast.literal_eval(text := repr(value))
    except (ValueError, SyntaxError):
        raise _cannot_copy(f"{name} is {quoted(value)}") from None
    return text


def _cannot_copy(reason: str) -> InvalidInput:
    return InvalidInput(
        f'the adapter cannot be copied, as {reason}: pass solver="module:function" to import it'
    )
