"""Give names, scripts and neighbours their meaning, and refuse what has none or two."""

import difflib
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

from exactbound import limits
from exactbound.claims.language.claim import sort_of
from exactbound.claims.language.names import (
    BACKUPS,
    CONSTANT_FUNCTIONS,
    FUNCTIONS,
    POLICIES,
    REALS,
    TABLE,
    indexed_name,
    is_index,
    policy_name,
    word_of,
)
from exactbound.claims.language.neighbours import NUMBER_IN_BRACKETS, check_neighbours
from exactbound.claims.language.places import Places
from exactbound.errors import InvalidNumber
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


@dataclass
class Terms(Arithmetic):
    """Resolves the formulas of one claim."""

    places: Places
    reals: Collection[str] = ()
    discount: str = "gamma"
    _depth: int = 0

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

    def factors(self, tree: Node) -> list[Node]:
        if tree.op == "run":
            check_neighbours(tree, self.places)
        found = super().factors(tree)
        last, _ = base_and_scripts(tree.args[-1]) if tree.op == "run" else (tree, [])
        if len(found) > 1 and found[-1].op == "number" and self.places.label(last)[0] in "([":
            raise Unreadable(NUMBER_IN_BRACKETS, last.start)
        return found

    def factor(self, rest: deque[Node]) -> Node:
        value = self._unapplied(rest)
        if value.op == "norm" and rest and self.places.label(rest[0]) == "∞":
            rest.popleft()  # a PDF's subscript
        if not (rest and sort_of(value) and self.places.is_place(rest[0])):
            return value
        group, scripts = base_and_scripts(rest.popleft())
        return self.raised(self.places.applied(value, group), scripts)

    def _unapplied(self, rest: deque[Node]) -> Node:
        word = word_of(rest[0])
        if word in self.reals:
            return super().factor(rest)
        if word in FUNCTIONS and rest[0].op != "group":
            return self._function(rest)
        base, scripts = base_and_scripts(rest[0])
        if base.op == "group" and word_of(base) in ("B", "T"):  # (B^pi)^3
            rest.popleft()
            if any(s.op != "superscript" or unwrapped(s.args[0]).op != "NUMBER" for s in scripts):
                raise Unreadable("expected a whole number of backups", scripts[0].start)
            return self._backup(base, [*base_and_scripts(unwrapped(base))[1], *scripts], rest)
        if base.op == "NAME" and (match := BACKUPS.fullmatch(word)):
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
            if word_of(inner) in POLICIES and (policy, times) == (None, None):
                policy = policy_name(inner, scripts)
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

    def _function(self, rest: deque[Node]) -> Node:
        base, scripts = base_and_scripts(rest.popleft())
        name = FUNCTIONS[spelled(base.args[0])]
        if not rest:
            raise Unreadable(f"expected something after {name}", base.end)
        if scripts:
            return self._extreme_over(base, name, scripts, rest)
        group, scripts = base_and_scripts(rest.popleft())
        arguments = [self.resolve(x) for x in (items(group) if group.op == "group" else [group])]
        if group.op not in ("group", "NUMBER", "absolute") or (group.op != "group" and rest):
            raise Unreadable(f"expected brackets after {name}", group.start)
        if name == "sqrt" and self.places.label(group)[0] == "[":
            raise Unreadable("only square roots are in the language", group.start)
        if len(arguments) > 1 and name not in ("max", "min"):
            raise Unreadable(f"{name} takes one argument", arguments[1].start)
        if name in CONSTANT_FUNCTIONS and sort_of(arguments[0]):
            raise Unreadable(f"{name} takes a number, not a table", arguments[0].start)
        call = ("absolute", tuple(arguments)) if name == "abs" else ("call", (name, *arguments))
        return self.raised(self.well_sorted(Node(*call, base.start, group.end)), scripts)

    def _extreme_over(self, base: Node, name: str, scripts: list[Node], rest: deque[Node]) -> Node:
        if name not in ("max", "min") or len(scripts) > 1 or scripts[0].op != "subscript":
            raise Unreadable(f"this script means nothing on {name}", scripts[0].start)
        found = self.places.extreme(name, scripts[0].args[0], lambda: self.factor(rest))
        if rest:
            advice = f"how far {name} reaches has two readings: add brackets"
            raise Unreadable(advice, rest[0].start)
        return Node(found.op, found.args, base.start, found.end)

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
        if word == "1":  # the constant table, set in bold
            return base.becomes("number", "1")
        if word == "infinity":
            raise Unreadable("infinity is not a number here", base.start)
        if TABLE.fullmatch(word) or (word in ("v", "q") and word not in self.reals and scripts):
            return self._table(base, word, scripts)
        name = take_name(base, scripts)
        if name in ("gamma", self.discount):
            return base.becomes("symbol", "gamma")
        if name in self.reals or word in REALS:
            return base.becomes("symbol", name)
        if word in POLICIES:
            raise Unreadable(f"{name} is a policy, not a number or a table", base.start)
        if word[0].isupper() and word not in self.reals:
            advice = f"tables are V, U, W and Q, as in V_1; a line 'real {name}' declares a number"
            raise Unreadable(f"unknown name '{name}': {advice}", base.start)
        close = difflib.get_close_matches(name, ["gamma", *REALS, *self.reals, *FUNCTIONS], 1)
        hint = f"did you mean {close[0]}? " if close else ""
        raise Unreadable(
            f"unknown name '{name}': {hint}a line 'real {name}' declares a number", base.start
        )

    def _bars(self, base: Node, scripts: list[Node]) -> Node:
        before = self.places.uses
        inside = self.resolve(base.args[0])
        if base.op == "norm" and self.places.uses > before and sort_of(inside):
            raise Unreadable(
                "a norm at a state has two readings: write ||V|| or |V(x)|", base.start
            )
        if base.op == "norm" and scripts and scripts[0].op == "subscript":
            if word_of(scripts[0].args[0]) not in ("inf", "infinity", "max", "sup"):
                raise Unreadable("only the maximum norm is in the language", scripts[0].start)
            scripts.pop(0)
        return base.becomes(base.op, inside)

    def _table(self, base: Node, word: str, scripts: list[Node]) -> Node:
        sort = "Q" if word[0] in "Qq" else "V"
        first = scripts[0] if scripts and scripts[0].op != "PRIME" else None
        if first and word in "VQvq":
            inner = unwrapped(first.args[0])
            if inner.op == "STAR" or word_of(inner) in POLICIES:
                scripts.pop(0)
                policy = None if inner.op == "STAR" else policy_name(inner, scripts)
                return Node("returns", (sort, policy), base.start, first.end)
            if first.op == "subscript" and word in "VQ" and not is_index(inner):
                return self._derived(base, sort, scripts)
        if word in "vq":
            raise Unreadable(
                f"expected {word}_* or {word}_pi; a table is {word.upper()}", base.start
            )
        return base.becomes("table", sort, indexed_name(base, scripts))

    def _derived(self, base: Node, sort: str, scripts: list[Node]) -> Node:
        """V_Q, V_{Q,pi} and Q_V."""
        script = scripts.pop(0)
        index = script.args[0]
        inside = list(items(index)) if index.op == "group" else [index]
        if index.op == "NAME" and scripts and scripts[0].op != "superscript":  # V_Q' is V_{Q'}
            if not TABLE.fullmatch(index.args[0]):
                raise Unreadable("put this subscript in braces", index.start)
            inner = "Q" if index.args[0][0] == "Q" else "V"
            table = index.becomes("table", inner, indexed_name(index, scripts))
        else:
            table = self.resolve(inside[0])
        wanted = "Q" if sort == "V" else "V"
        if sort_of(table) != wanted or len(inside) > 1 + (sort == "V"):
            raise Unreadable(
                f"this mixes sorts: {sort}_{{...}} takes a {wanted} table", index.start
            )
        if sort == "Q":
            return Node("look", (table,), base.start, script.end)
        policy = policy_name(inside[1]) if len(inside) > 1 else None
        return Node("pick", (policy, table), base.start, script.end)
