"""States and actions in a claim: V(s1) names one, V(x) is the whole table, and max_x binds x."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from exactbound.claims.language.claim import sort_of
from exactbound.claims.language.names import POLICIES, policy_name, word_of
from exactbound.errors import UnknownName
from exactbound.model.mdp import MDP
from exactbound.syntax.arithmetic import base_and_scripts, items, unwrapped
from exactbound.syntax.tree import Node, Unreadable

_FREE = {"state": re.compile(r"[xsyz]'*"), "action": re.compile(r"[aub]'*")}
_SETS = ("S", "X", "A", "U")


@dataclass
class Places:
    text: str  # the source that the trees' offsets point into
    model: MDP | None = None
    free: dict[str, str] = field(default_factory=dict)  # a statement's one free state and action
    uses: int = 0  # of free states and actions, so far
    _binding: frozenset[str] = frozenset()  # the letters of the max that is being read
    _released: set[str] = field(default_factory=set)  # those of earlier ones, on this side

    def start_statement(self) -> None:
        self.free = {}
        self.start_side()

    def start_side(self) -> None:
        self._released = set()

    def label(self, tree: Node) -> str:
        """A state's or an action's name, as written."""
        if tree.op == "STRING":
            return str(tree.args[0][1:-1])
        return self.text[tree.start : tree.end].strip()

    def is_in_model(self, label: str) -> bool:
        model = self.model
        return model is not None and (label in model.states or label in model.structure.actions)

    def is_place(self, tree: Node) -> bool:
        """Whether brackets after a table hold a state, and not a factor."""
        group, _ = base_and_scripts(tree)
        if group.op != "group" or group.args[0].args[0] != "(":
            return False
        first, *others = items(group)
        is_plain = base_and_scripts(first)[0].op in ("NAME", "NUMBER", "STRING")
        return bool(others) or is_plain or self.is_in_model(self.label(first))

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

    def applied(self, table: Node, group: Node) -> Node:
        arguments = items(group)
        if len(arguments) != (2 if sort_of(table) == "Q" else 1):
            raise Unreadable("this mixes sorts: write V(state) and Q(state, action)", group.start)
        state = self.label(arguments[0])
        choice = arguments[-1].args if arguments[-1].op == "run" else ()
        if len(arguments) == 2 and len(choice) == 2 and word_of(choice[0]) in POLICIES:
            if self.label(unwrapped(choice[1])) != state:
                raise Unreadable(f"expected the policy at the same state, {state}", choice[1].start)
            table, arguments = table.becomes("pick", policy_name(choice[0]), table), arguments[:1]
        is_named = self._is_named(state) and state not in self._binding
        if is_named and self.label(arguments[-1]) not in self._binding:
            return Node("at", (table, *self.named(arguments)), table.start, group.end)
        for kind, argument in zip(_FREE, arguments, strict=False):
            name = self.label(argument)
            if kind == "state" and is_named:
                self.named([argument])
            elif name not in self._binding and (
                not _FREE[kind].fullmatch(name) or self.is_in_model(name)
            ):
                raise Unreadable(
                    f"'{name}' is not a free {kind} such as {_FREE[kind].pattern[1]}: "
                    "to name states and actions, give a model line and name both",
                    argument.start,
                )
            self._use(kind, name, argument)
        return table

    def _is_named(self, state: str) -> bool:
        if self.model is None:
            return False
        return state in self.model.states or not _FREE["state"].fullmatch(state)

    def _use(self, kind: str, name: str, tree: Node) -> None:
        self.uses += 1
        if name in self._released and name not in self._binding:
            raise Unreadable(
                f"how far the max or min over {name} reaches has two readings: add brackets",
                tree.start,
            )
        if self.free.setdefault(kind, name) != name:
            raise Unreadable(
                f"two free {kind}s, {self.free[kind]} and {name}: a statement may have one; "
                "use max(...) and min(...) to compare different states",
                tree.start,
            )

    def letter(self, binder: Node) -> str:
        """The x of `x`, or of `x ∈ S`."""
        if binder.op == "member":
            binder, within = binder.args
            if word_of(within.args[0] if within.op == "run" else within) not in _SETS:
                raise Unreadable(
                    "expected the set of all states or actions: S, X or A", within.start
                )
        return self.label(binder)

    def extreme(self, name: str, index: Node, read_body: Callable[[], Node]) -> Node:
        """max_a Q(x,a), max_x f(x) and max_{x,a} f(x,a), and the same with min."""
        letters = frozenset(map(self.letter, items(index) if index.op == "group" else [index]))
        outer, binding, self.free = self.free, self._binding, {}
        self._binding |= letters
        body = read_body()
        inner, self.free, self._binding = self.free, outer, binding
        self._released |= letters
        count = {"V": 1, "Q": 2}.get(sort_of(body) or "")
        if letters == set(inner.values()) and len(letters) == count:
            return body.becomes("call", name, body)
        if count != 2 or letters != {inner.get("action")}:
            raise Unreadable("expected max_a Q(x,a), max_x V(x) or max_{x,a} Q(x,a)", index.start)
        # V_Q is the best entry, which in a model of costs is the least.
        best = body.becomes("pick", None, body)
        if (name == "min") != (self.model is not None and self.model.minimize):
            best = body.becomes(
                "negative", body.becomes("pick", None, body.becomes("negative", body))
            )
        if self._is_named(state := inner["state"]) and state not in binding:
            return body.becomes("at", best, state)
        self._use("state", state, body)
        return best
