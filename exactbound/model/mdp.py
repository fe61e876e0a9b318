"""The model that users hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypedDict, Unpack

from exactbound.errors import InvalidModel, MissingExtra, quoted
from exactbound.model import adapters
from exactbound.model.build import FloatRule, Structure, Transitions, build, columns_of, numbered
from exactbound.model.display import Displayed
from exactbound.model.dynamics import Dynamics
from exactbound.model.labels import Label, Labels
from exactbound.model.listing import Listing, Row, converted, listing
from exactbound.model.parameters import read_discount, read_ranges, reader_for
from exactbound.numbers.column import Floats
from exactbound.numbers.formula import brief, brief_range
from exactbound.numbers.ratfunc import GAMMA, Names, Number, substitute, symbol, symbols_of
from exactbound.numbers.reading import Reader
from exactbound.numbers.symbolic import Domain, Expr
from exactbound.syntax.arithmetic import spelled


class Options(TypedDict, total=False):
    """What every way of making a model accepts."""

    parameters: Mapping[Any, Any] | None  # symbol -> its range, or its value
    minimize: bool  # the numbers are costs
    floats: FloatRule
    notes: Mapping[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class MDP(Displayed):
    """A finite MDP in exact numbers: immutable, validated and picklable.

    >>> mdp = MDP.from_transitions([("s", "go", "end", 1, "0.1")], gamma=0.9, terminal=["end"])
    >>> mdp.states, mdp.actions("s"), mdp.reward("s", "go"), mdp.gamma
    (('s', 'end'), ('go',), 1/10, 9/10)
    """

    structure: Structure  # its rewards are the user's numbers, even if those are costs
    discount: Number
    domain: Domain
    minimize: bool = False
    discount_moved: float = 0.0
    _notes: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def from_transitions(
        rows: Iterable[Sequence[Any]],
        gamma: Any,
        *,
        terminal: Iterable[Label] = (),
        **options: Unpack[Options],
    ) -> "MDP":
        """From rows, or a DataFrame, of state, action, next_state, probability and reward."""
        columns = columns_of(rows.to_dict("records") if hasattr(rows, "to_dict") else list(rows))
        ends = [terminal] if isinstance(terminal, str) else terminal
        return MDP.from_numbered(numbered(columns, ends), gamma, **options)

    @staticmethod
    def from_gymnasium(env: Any, gamma: Any, **options: Unpack[Options]) -> "MDP":
        """From a toy-text environment or its table P. `terminated` leads to a state so named."""
        return MDP.from_numbered(adapters.gymnasium_transitions(env), gamma, **options)

    @staticmethod
    def from_mdptoolbox(P: Any, R: Any, gamma: Any, **options: Unpack[Options]) -> "MDP":
        """From P of shape (A, S, S) or a list of sparse matrices; R (S,), (S, A) or like P."""
        return MDP.from_numbered(adapters.mdptoolbox_transitions(P, R), gamma, **options)

    @staticmethod
    def from_quantecon(ddp: Any, gamma: Any = None, **options: Unpack[Options]) -> "MDP":
        """From a DiscreteDP in either formulation. `gamma` overrides its beta."""
        if not all(hasattr(ddp, name) for name in ("R", "Q", "beta")):
            raise InvalidModel(f"expected a QuantEcon DiscreteDP, not {quoted(ddp)}")
        indices = getattr(ddp, "s_indices", None), getattr(ddp, "a_indices", None)
        rows = adapters.quantecon_transitions(ddp.R, ddp.Q, *indices)
        return MDP.from_numbered(rows, ddp.beta if gamma is None else gamma, **options)

    @staticmethod
    def from_numbered(rows: Transitions, gamma: Any, **options: Unpack[Options]) -> "MDP":
        """The constructor behind all others."""
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        ranges, floats = read_ranges(options.get("parameters")), options.get("floats", "simple")
        reader = reader_for(ranges)
        discount, moved = read_discount(gamma, reader, ranges, floats)
        if "gamma" not in symbols_of([discount]):
            reader.names = {**reader.names, "gamma": discount}
        structure = build(rows, reader, ranges, floats)
        domain, notes = Domain(ranges, reader.known_as), dict(options.get("notes") or {})
        return MDP(structure, discount, domain, bool(options.get("minimize")), moved, notes)

    @property
    def states(self) -> Labels:
        return self.structure.states

    @property
    def terminal(self) -> tuple[Label, ...]:
        return tuple(self.states[x] for x in self.structure.terminal.tolist())

    @property
    def gamma(self) -> Expr:
        return self.domain.to_sympy(self.discount)

    @property
    def notes(self) -> Mapping[str, Any]:
        """What a file said beside the model, such as its source."""
        return MappingProxyType(self._notes)

    @property
    def notice(self) -> str | None:
        """One line on what reading floats changed; None if nothing moved."""
        rewards = self.structure.dynamics.reward
        size = rewards.size if self.discount_moved and not rewards.symbols else None
        return self.structure.rounding.notice(self.discount, self.discount_moved, size)

    @cached_property
    def symbols(self) -> Names:
        """The names of the symbols that the model's numbers hold."""
        return tuple(sorted({*self.structure.dynamics.symbols, *symbols_of([self.discount])}))

    @cached_property
    def dynamics(self) -> Dynamics:
        """The arrays that algorithms maximise over: costs are negated."""
        given = self.structure.dynamics
        return given.paying(-given.reward) if self.minimize else given

    def actions(self, state: Label) -> tuple[Label, ...]:
        return tuple(map(self.structure.action_of, self.pairs_of(self.states.position(state))))

    def reward(self, state: Label, action: Label) -> Expr:
        """The expected reward (or cost) R(x, a)."""
        pair = self.pair(self.states.position(state), action)
        return self.domain.to_sympy(self.structure.dynamics.reward[pair])

    def successors(self, state: Label, action: Label) -> dict[Label, Expr]:
        """Next state -> probability."""
        dynamics, pair = self.dynamics, self.pair(self.states.position(state), action)
        return {
            self.states[dynamics.successor[i]]: self.domain.to_sympy(dynamics.probability[i])
            for i in range(dynamics.first_entry[pair], dynamics.first_entry[pair + 1])
        }

    def transitions(self) -> Iterator[Row]:
        """The rows that `from_transitions` takes. Terminal states have none."""
        return self.listed().spelled(lambda name: name, self.domain.to_sympy)

    def exact_rows(self) -> Iterator[Row]:
        """As `transitions`, in the package's own number types."""
        return self.listed().spelled(lambda name: name, lambda number: number)

    def listed(self) -> Listing:
        """The same rows, as columns."""
        return listing(self.structure)

    def pairs_of(self, state: int) -> range:
        return range(*self.dynamics.first_pair[state : state + 2].tolist())

    def pair(self, state: int, action: Label) -> int:
        """The number of a state's pair for the action of that name."""
        pairs = self.pairs_of(state)
        names = Labels([self.structure.action_of(pair) for pair in pairs])
        return pairs[names.position(action, f"action for state {quoted(self.states[state])}:")]

    def reader(self) -> Reader:
        """Reads numbers that go with this model: they may use its symbols, and gamma."""
        names = {**reader_for(self.domain.ranges).names, **{n: symbol(n) for n in self.symbols}}
        return Reader(names if "gamma" in self.symbols else {**names, "gamma": self.discount})

    def with_gamma(self, gamma: Any) -> "MDP":
        """The same model at another discount."""
        reader = reader_for(self.domain.ranges)
        discount, moved = read_discount(gamma, reader, self.domain.ranges)
        model = self
        if "gamma" in self.structure.dynamics.symbols and discount != GAMMA:
            model = self.subs({"gamma": discount})
        return replace(model, discount=discount, discount_moved=moved)

    def with_parameters(self, parameters: Mapping[Any, Any]) -> "MDP":
        """The same model with further symbols declared, for use in value tables and policies."""
        ranges = read_ranges({**self.domain.ranges, **parameters})
        for name in self.symbols:
            if ranges[name].without([self.domain.ranges[name]]):
                allowed = brief_range(name, self.domain.ranges[name])
                raise InvalidModel(f"the model was checked for {allowed}: a range may only narrow")
        given = {spelled(s.name): s for s in parameters if hasattr(s, "is_Symbol")}
        return replace(self, domain=Domain(ranges, {**self.domain.known_as, **given}))

    def subs(self, values: Mapping[Any, Any]) -> "MDP":
        """The model with numbers in place of some symbols."""
        point = self.domain_point(values)
        *names, probability, reward = self.listed()
        numbers = (converted(c, lambda x: substitute(x, point)) for c in (probability, reward))
        rows = Transitions._make([*names, *numbers, self.structure.terminal.tolist(), None, None])
        ranges = {n: side for n, side in self.domain.ranges.items() if n not in point}
        discount = substitute(self.discount, point)
        model = MDP.from_numbered(rows, discount, parameters=ranges)
        structure = replace(model.structure, rounding=self.structure.rounding)
        domain = Domain(model.domain.ranges, self.domain.known_as)
        return replace(self, structure=structure, discount=discount, domain=domain)

    def domain_point(self, values: Mapping[Any, Any]) -> dict[str, Number]:
        """Values for some symbols, each checked against its range."""
        point = {}
        for key, given in values.items():
            if (name := spelled(str(key))) not in self.domain.ranges:
                raise InvalidModel(f"the model has no symbol {quoted(name)}")
            point[name] = Reader().one(given, name)
            if symbols_of([point[name]]) or point[name] not in self.domain.ranges[name]:
                allowed = brief_range(name, self.domain.ranges[name])
                raise InvalidModel(f"{name} = {brief(point[name])} is outside {allowed}")
        return point

    def to_mdptoolbox(self) -> tuple[Floats, Floats]:
        """Float arrays P (A, S, S) and R (S, A). Costs are negated."""
        P, R = adapters.dense_floats(self._maximising)
        adapters.require_every_action(self.structure, R)
        return P.transpose(1, 0, 2).copy(), R

    def to_quantecon(self) -> Any:
        """A QuantEcon DiscreteDP. Costs are negated."""
        try:
            from quantecon.markov import DiscreteDP
        except ImportError:
            raise MissingExtra("quantecon", "quantecon") from None
        if symbols_of([self.discount]):
            raise InvalidModel("floats cannot hold a symbolic discount: use with_gamma() first")
        P, R = adapters.dense_floats(self._maximising)
        return DiscreteDP(R, P, float(self.discount))

    def to_gymnasium(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """A table like `env.unwrapped.P`, by state and action number. Costs are negated."""
        return adapters.gymnasium_table(self._maximising)

    @property
    def _maximising(self) -> Structure:
        paid = self.structure.transition_reward
        paid = -paid if self.minimize and paid is not None else paid
        return replace(self.structure, dynamics=self.dynamics, transition_reward=paid)

    def _identity(self) -> tuple[Any, ...]:
        """Names count by their text, as in look-ups: a file cannot always tell 0 from "0"."""
        rows = {row[:3]: row[3:] for row in self.listed().spelled(str, lambda number: number)}
        ranges = self.domain.only(self.symbols)
        return self.discount, self.minimize, set(map(str, self.terminal)), ranges, rows

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MDP) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.discount, self.dynamics.states, self.dynamics.pairs))

    def __repr__(self) -> str:
        gamma = brief(self.discount)
        if len(self.dynamics.successor) > 60:
            return (
                f"<MDP: {len(self.states):,} states, {self.dynamics.pairs:,} pairs, gamma {gamma}>"
            )
        rows = [(*row[:3], *map(brief, row[3:])) for row in self.exact_rows()]
        ranges = {n: brief_range(n, r).split(" in ")[-1] for n, r in self.domain.ranges.items()}
        del ranges["gamma"]
        options = {"terminal": list(self.terminal), "parameters": ranges, "minimize": self.minimize}
        extra = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        return f"MDP.from_transitions({rows!r}, gamma={gamma!r}{extra})"
