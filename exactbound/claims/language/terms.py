"""Give names, scripts and neighbours their meaning, and refuse what has none or two."""

import difflib
import re
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from exactbound import limits
from exactbound.claims.language.claim import sort_of
from exactbound.errors import InvalidNumber, UnknownName
from exactbound.model.mdp import MDP
from exactbound.numbers.reading import numeral
from exactbound.syntax.arithmetic import (
    Arithmetic,
    base_and_scripts,
    items,
    spelled,
    take_name,
    unwrapped,
    whole_number,
)
from exactbound.syntax.tree import Node, Unreadable

REALS = ("eps", "delta", "alpha", "eta", "c", "h")
POLICIES = ("pi", "mu", "sigma")
CONSTANT_FUNCTIONS = ("sqrt", "log", "exp")
_FUNCTIONS = {
    **{name: name for name in ("span", "max", "min", *CONSTANT_FUNCTIONS)},
    "sp": "span",
    "sup": "max",
    "inf": "min",
    "ln": "log",
    "abs": "abs",
}
_TABLE = re.compile(r"([UVWQ])(\d*)")
_BACKUPS = re.compile(r"([BT])([BT]*(?:[UVWQ]\d*|[vq])?)")
_FREE_STATE, _FREE_ACTION = re.compile(r"[xsyz]'*"), re.compile(r"[aub]'*")


def is_reserved(name: str) -> bool:
    stem = re.split("['_]", name)[0]
    return bool(_TABLE.fullmatch(stem) or _BACKUPS.fullmatch(stem)) or stem in (
        *POLICIES, *_FUNCTIONS, "gamma",
    )  # fmt: skip


def _word(tree: Node) -> str:
    base, _ = base_and_scripts(unwrapped(tree))
    return spelled(base.args[0]) if base.op == "NAME" else ""


@dataclass
class Terms(Arithmetic):
    """Resolves the formulas of one claim."""

    text: str  # the source that the trees' offsets point into
    reals: Collection[str] = ()
    discount: str = "gamma"
    model: MDP | None = None
    free: dict[str, str] = field(default_factory=dict)  # the free state and action of a statement
    _depth: int = 0
    _free_uses: int = 0

    def resolve(self, tree: Node) -> Node:
        return self.well_sorted(super().resolve(tree))

    def well_sorted(self, tree: Node) -> Node:
        parts = [arg for arg in tree.args if isinstance(arg, Node)]
        tables = [part for part in parts if sort_of(part)]
        if tree.op in ("sum", "relation", "call"):
            if other := next((t for t in tables if sort_of(t) != sort_of(tables[0])), None):
                raise Unreadable(
                    "this mixes sorts: a V table (by state) and a Q table (by state and action) "
                    "cannot be added or compared; V_Q and V_{Q,pi} turn a Q into a V",
                    other.start,
                )
        elif tree.op == "product" and len(tables) > 1:
            raise Unreadable("two tables cannot be multiplied", tables[1].start)
        elif tree.op in ("quotient", "power") and sort_of(parts[-1]):
            raise Unreadable("a table cannot be a divisor or have a power", parts[-1].start)
        elif tree.op == "quotient":
            self.well_sorted(parts[0])
        if tree.op == "product":
            for part in parts:
                self.well_sorted(part)
        return tree

    def factor(self, rest: deque[Node]) -> Node:
        written = rest[0]
        value = self._unapplied(rest)
        if not rest or not sort_of(value):
            return value
        group, scripts = base_and_scripts(rest[0])
        if group.op == "group" and group.args[0].args[0] == "(" and self._are_labels(items(group)):
            rest.popleft()
            return self.raised(self._applied(value, group), scripts)
        if self.text[rest[0].start - 1] == "*" and self.text[rest[0].start - 2] not in "^_":
            raise Unreadable("this * has two readings: write V^* or V * ...", written.end - 1)
        return value

    def _unapplied(self, rest: deque[Node]) -> Node:
        word = _word(rest[0])
        if word in self.reals:
            return super().factor(rest)
        if word in _FUNCTIONS and rest[0].op != "group":
            return self._function(rest)
        base, scripts = base_and_scripts(rest[0])
        if base.op == "group" and _word(base) in ("B", "T"):  # (B^pi)^3
            rest.popleft()
            return self._backup(base, [*base_and_scripts(unwrapped(base))[1], *scripts], rest)
        if base.op == "NAME" and (match := _BACKUPS.fullmatch(word)):
            whole = rest.popleft()
            if match[2]:  # BV: the scripts belong to what follows the B
                tail = Node("NAME", (match[2],), base.start + 1, base.end)
                rest.appendleft(whole.becomes("scripted", tail, *scripts))
            return self._backup(base, [] if match[2] else scripts, rest)
        return super().factor(rest)

    def _backup(self, base: Node, scripts: list[Node], rest: deque[Node]) -> Node:
        policy, times = None, None
        while scripts:
            script = scripts.pop(0)
            inner = unwrapped(script.args[0]) if script.op != "PRIME" else script
            if inner.op == "STAR" and (policy, times) == (None, None):
                continue
            if _word(inner) in POLICIES and (policy, times) == (None, None):
                policy = self.policy(inner, scripts)
            elif script.op == "superscript" and times is None and inner.op != "NAME":
                times = whole_number(inner, limits.ITERATES, "number of backups")
            else:
                raise Unreadable("expected a policy or a whole number on B", inner.start)
        if times is not None and times < 0:
            raise Unreadable("a backup has no inverse", base.start)
        self._depth += 1
        if self._depth > limits.NESTING:
            raise Unreadable(f"more than {limits.NESTING} backups in a row: write B^n", base.start)
        operand = self._unapplied(rest) if rest else None
        self._depth -= 1
        if operand is None or not sort_of(operand):
            raise Unreadable("expected a table, or a sum in brackets, after B", base.end)
        return Node(
            "backup", (policy, 1 if times is None else times, operand), base.start, operand.end
        )

    def policy(self, tree: Node, following: list[Node] | None = None) -> str:
        """A policy's name. In V^pi_1 the scripts `following` it are its own, and are taken."""
        base, scripts = base_and_scripts(unwrapped(tree))
        if _word(tree) not in POLICIES:
            raise Unreadable("expected a policy: pi, mu or sigma", tree.start)
        own = scripts if scripts or following is None else following
        name = spelled(base.args[0]) if _starts_with_star(own) else take_name(base, own)
        if _starts_with_star(own):
            own.pop(0)
            name += "*"
        if scripts:
            raise Unreadable("this script means nothing on a policy", scripts[0].start)
        return name

    def _function(self, rest: deque[Node]) -> Node:
        base, scripts = base_and_scripts(rest.popleft())
        name = _FUNCTIONS[spelled(base.args[0])]
        if not rest:
            raise Unreadable(f"expected something after {name}", base.end)
        if scripts:
            return self._extreme_over(base, name, scripts, rest)
        group, scripts = base_and_scripts(rest.popleft())
        arguments = [self.resolve(x) for x in (items(group) if group.op == "group" else [group])]
        if group.op not in ("group", "NUMBER", "absolute") or (group.op != "group" and rest):
            raise Unreadable(f"expected brackets after {name}", group.start)
        if len(arguments) > 1 and name not in ("max", "min"):
            raise Unreadable(f"{name} takes one argument", arguments[1].start)
        if name in CONSTANT_FUNCTIONS and sort_of(arguments[0]):
            raise Unreadable(f"{name} takes a number, not a table", arguments[0].start)
        call = ("absolute", tuple(arguments)) if name == "abs" else ("call", (name, *arguments))
        return self.raised(self.well_sorted(Node(*call, base.start, group.end)), scripts)

    def _extreme_over(self, base: Node, name: str, scripts: list[Node], rest: deque[Node]) -> Node:
        """max_a Q(x,a), max_x f(x) and max_{x,a} f(x,a)."""
        index = scripts[0].args[0]
        if name not in ("max", "min") or len(scripts) > 1 or scripts[0].op != "subscript":
            raise Unreadable(f"this script means nothing on {name}", scripts[0].start)
        bound = {self.label(x) for x in (items(index) if index.op == "group" else [index])}
        outer, self.free = self.free, {}
        body = self.factor(rest)
        inner, self.free = self.free, outer
        if rest:
            raise Unreadable(
                f"how far {name} reaches has two readings: add brackets", rest[0].start
            )
        if bound == set(inner.values()) and len(bound) == {"V": 1, "Q": 2}.get(sort_of(body) or ""):
            return Node("call", (name, body), base.start, body.end)
        if name == "max" and sort_of(body) == "Q" and bound == {inner.get("action")}:
            self._use_free("state", inner["state"], body)
            return Node("pick", (None, body), base.start, body.end)
        raise Unreadable("expected max_a Q(x,a), max_x V(x) or max_{x,a} Q(x,a)", index.start)

    def atom(self, base: Node, scripts: list[Node]) -> Node:
        if base.op == "NUMBER":
            try:
                numeral(base.args[0])
            except InvalidNumber as error:
                raise Unreadable(str(error), base.start) from None
        if base.op in ("norm", "absolute"):
            return self._bars(base, scripts)
        if base.op != "NAME":
            return self.well_sorted(super().atom(base, scripts))
        word = spelled(base.args[0])
        if _TABLE.fullmatch(word) or (word in ("v", "q") and word not in self.reals and scripts):
            return self._table(base, word, scripts)
        name = take_name(base, scripts)
        if name in ("gamma", self.discount):
            return base.becomes("symbol", "gamma")
        if name in self.reals or word in REALS:
            return base.becomes("symbol", name)
        if word in POLICIES:
            raise Unreadable(f"{name} is a policy, not a number or a table", base.start)
        close = difflib.get_close_matches(name, ["gamma", *REALS, *self.reals, *_FUNCTIONS], 1)
        hint = f"did you mean {close[0]}? " if close else ""
        raise Unreadable(
            f"unknown name '{name}': {hint}a line 'real {name}' declares a number", base.start
        )

    def _bars(self, base: Node, scripts: list[Node]) -> Node:
        before = self._free_uses
        inside = self.resolve(base.args[0])
        if base.op == "norm" and self._free_uses > before and sort_of(inside):
            raise Unreadable(
                "a norm at a state has two readings: write ||V|| or |V(x)|", base.start
            )
        if base.op == "norm" and scripts and scripts[0].op == "subscript":
            if _word(scripts[0].args[0]) not in ("inf", "max", "sup"):
                raise Unreadable("only the maximum norm is in the language", scripts[0].start)
            scripts.pop(0)
        return base.becomes(base.op, inside)

    def _table(self, base: Node, word: str, scripts: list[Node]) -> Node:
        sort = "Q" if word[0] in "Qq" else "V"
        first = scripts[0] if scripts and scripts[0].op != "PRIME" else None
        if first and word in "VQvq":
            inner = unwrapped(first.args[0])
            if inner.op == "STAR" or _word(inner) in POLICIES:
                scripts.pop(0)
                policy = None if inner.op == "STAR" else self.policy(inner, scripts)
                return Node("returns", (sort, policy), base.start, first.end)
            if first.op == "subscript" and word in "VQ" and not _is_index(inner):
                return self._derived(base, sort, scripts)
        if word in "vq":
            raise Unreadable(
                f"expected {word}_* or {word}_pi; a table is {word.upper()}", base.start
            )
        name = take_name(base.becomes("NAME", f"{word[0]}_{word[1:]}".rstrip("_")), scripts)
        return base.becomes("table", sort, name)

    def _derived(self, base: Node, sort: str, scripts: list[Node]) -> Node:
        """V_Q, V_{Q,pi} and Q_V."""
        script = scripts.pop(0)
        index = script.args[0]
        inside = list(items(index)) if index.op == "group" else [index]
        if index.op == "NAME" and scripts and scripts[0].op != "superscript":  # V_Q' is V_{Q'}
            inside = [index.becomes("NAME", take_name(index, scripts))]
            table = inside[0].becomes(
                "table", "Q" if index.args[0] == "Q" else "V", inside[0].args[0]
            )
            if not _TABLE.fullmatch(index.args[0]):
                raise Unreadable("put this subscript in braces", index.start)
        else:
            table = self.resolve(inside[0])
        wanted = "Q" if sort == "V" else "V"
        if sort_of(table) != wanted or len(inside) > 1 + (sort == "V"):
            raise Unreadable(
                f"this mixes sorts: {sort}_{{...}} takes a {wanted} table", index.start
            )
        if sort == "Q":
            return Node("look", (table,), base.start, script.end)
        policy = self.policy(inside[1]) if len(inside) > 1 else None
        return Node("pick", (policy, table), base.start, script.end)

    def label(self, tree: Node) -> str:
        """A state's or an action's name, as written."""
        return (
            tree.args[0][1:-1] if tree.op == "STRING" else self.text[tree.start : tree.end].strip()
        )

    def _are_labels(self, arguments: Sequence[Node]) -> bool:
        first = arguments[0]
        return (
            len(arguments) > 1
            or base_and_scripts(first)[0].op in ("NAME", "NUMBER", "STRING")
            or (self.model is not None and self.label(first) in self.model.states)
        )

    def _applied(self, table: Node, group: Node) -> Node:
        arguments = items(group)
        if len(arguments) != (2 if sort_of(table) == "Q" else 1):
            raise Unreadable("this mixes sorts: write V(state) and Q(state, action)", group.start)
        state = self.label(arguments[0])
        choice = arguments[-1].args if arguments[-1].op == "run" else ()
        if len(arguments) == 2 and len(choice) == 2 and _word(choice[0]) in POLICIES:
            if self.label(unwrapped(choice[1])) != state:
                raise Unreadable(f"expected the policy at the same state, {state}", choice[1].start)
            table, arguments = table.becomes("pick", self.policy(choice[0]), table), arguments[:1]
        if self.model is not None and (
            state in self.model.states or not _FREE_STATE.fullmatch(state)
        ):
            return Node("at", (table, *self.named(arguments)), table.start, group.end)
        for kind, pattern, argument in zip(
            ("state", "action"), (_FREE_STATE, _FREE_ACTION), arguments, strict=False
        ):
            if not pattern.fullmatch(name := self.label(argument)) or (
                self.model is not None and name in self.model.structure.actions and kind == "action"
            ):
                raise Unreadable(
                    f"'{name}' is not a free {kind} such as {pattern.pattern[1]}: "
                    "to name states and actions, give a model line and name both",
                    argument.start,
                )
            self._use_free(kind, name, argument)
        return table

    def named(self, arguments: Sequence[Node]) -> list[str]:
        """A state of the model, and perhaps one of its actions."""
        labels, at = [self.label(argument) for argument in arguments], arguments[0]
        try:
            if self.model is not None:
                state, at = self.model.states.position(labels[0]), arguments[-1]
                for action in labels[1:]:
                    self.model.pair(state, action)
        except UnknownName as error:
            raise Unreadable(str(error), at.start) from None
        return labels

    def _use_free(self, kind: str, name: str, tree: Node) -> None:
        self._free_uses += 1
        if self.free.setdefault(kind, name) != name:
            raise Unreadable(
                f"two free {kind}s, {self.free[kind]} and {name}: a statement may have one; "
                "use max(...) and min(...) to compare different states",
                tree.start,
            )


def _starts_with_star(scripts: list[Node]) -> bool:
    return bool(scripts) and scripts[0].op != "PRIME" and unwrapped(scripts[0].args[0]).op == "STAR"


def _is_index(tree: Node) -> bool:
    """Whether a subscript only numbers a table, as in V_1 and Q_k."""
    return tree.op == "NUMBER" or (tree.op == "NAME" and not is_reserved(spelled(tree.args[0])))
