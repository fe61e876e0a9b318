"""`certify`, and the report that it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from exactbound.bounds.guarantees import Guarantees, guarantees, residual_weight
from exactbound.bounds.loss import Outcome, outcome
from exactbound.errors import Undecided
from exactbound.model import operators
from exactbound.model.display import Displayed
from exactbound.model.labels import Label
from exactbound.model.mdp import MDP
from exactbound.model.policies import ActionSets, Policy, named_policy, read_policy
from exactbound.model.tables import Table, for_all_symbols, key_of, one_table, table_of
from exactbound.numbers.column import Column
from exactbound.numbers.formula import brief
from exactbound.numbers.order import Order
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.symbolic import Expr

T = TypeVar("T")


def certify(mdp: MDP, values: Any = None, *, q: Any = None, policy: Any = None) -> "Report":
    """Bound the loss max(V* − V^π) of every policy that is greedy for a table, or of `policy`.

    Williams & Baird, Theorems 3.1 and 4.1; needs 0 ≤ γ < 1. The table is read bit for bit.

    >>> mdp = MDP.from_transitions([(0, "idle", 0, 1, 0), (0, "work", 0, 1, 2)], gamma="9/10")
    >>> report = certify(mdp, q=[[10, 10]])
    >>> report.epsilon, report.bound, report.loss, report.worst_policy
    (1, 20, 20, {0: 'idle'})
    """
    table = one_table(mdp, values, q)
    own = None if policy is None else read_policy(mdp, policy)
    proved = for_all_symbols(mdp, [table, own], lambda order: guarantees(table, own, order))
    return Report(table, own, proved)


class Enclosure(NamedTuple):
    """State values that lie below and above an unknown value function."""

    lower: Table
    upper: Table


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    """What a table's residual proves. Numbers are Piecewise where a symbol changes their form.

    `loss` and the properties after it need an exact solve, which is made on first use.
    In a model of costs the loss is the extra cost, V^π − V*.
    """

    table: Table
    own_policy: Policy | None
    guarantees: Pieces[Guarantees]
    shows_loss: bool = True

    @property
    def mdp(self) -> MDP:
        return self.table.mdp

    @property
    def notice(self) -> str | None:
        return self.mdp.notice

    @property
    def epsilon(self) -> Expr:
        """‖BV − V‖ or ‖BQ − Q‖."""
        return self._number(self.guarantees, lambda g: g.epsilon)

    @property
    def epsilon_at(self) -> Any:
        """A state, or a (state, action), where the residual is as large as ε."""
        index = _throughout(self.guarantees.map(lambda g: g.epsilon_at), "the place of epsilon")
        return key_of(self.mdp, self.table.kind, index)

    @property
    def bound_names(self) -> list[str]:
        """The bounds whose hypotheses hold for all values of the symbols."""
        every = [g.bounds for _, g in self.guarantees.items]
        return [name for name in every[0] if all(name in bounds for bounds in every)]

    def bound_pieces(self, name: str) -> Pieces[Number]:
        return self.guarantees.map(lambda g: g.bounds[name])

    @property
    def bounds(self) -> dict[str, Expr]:
        """Each bound on the loss that applies: residual, one_sided, span, any_policy."""
        piecewise = self.mdp.domain.piecewise
        return {name: piecewise(self.bound_pieces(name)) for name in self.bound_names}

    @property
    def bound(self) -> Expr:
        """The least proven bound on the loss."""
        return self._number(self.guarantees, lambda g: g.bound)

    @property
    def bound_per_step(self) -> Expr:
        """(1 − γ) times the bound: the constant loss of reward that would cost as much."""
        return self._number(self.guarantees, lambda g: (1 - self.mdp.discount) * g.bound)

    @property
    def is_greedy(self) -> bool:
        """Whether the policy is greedy for the table, for all values of the symbols."""
        return all(g.greedy for _, g in self.guarantees.items)

    @cached_property
    def residual(self) -> Table:
        """BV − V or BQ − Q."""
        return operators.residual(self.mdp, self.table)

    @cached_property
    def greedy_actions(self) -> ActionSets:
        return operators.greedy_actions(self.mdp, self.table)

    @cached_property
    def optimal_enclosure(self) -> Enclosure:
        """Tables between which V* lies."""
        return self._enclosure(None)

    @cached_property
    def policy_enclosure(self) -> Enclosure:
        """Tables between which V^π lies: for the given policy, or else for every greedy one."""
        if self.own_policy is None:
            return self.optimal_enclosure
        return self._enclosure(self.own_policy)

    def centre(self, policy: Policy | None) -> Table:
        """BV or V_Q, from which the enclosure of V* is measured; or B^πV or V_{Q,π}, for V^π."""
        if self.table.kind == "V":
            return operators.backup(self.mdp, self.table, policy=policy)
        return operators.state_values(self.mdp, self.table, policy)

    def margins(self, proved: Guarantees, policy: Policy | None) -> tuple[Number, Number]:
        """What to add to the centre for the two ends of an enclosure, in the user's signs."""
        ends = proved.residual if policy is None else proved.policy_residual
        low, high = (residual_weight(self.table) * end for end in (ends.low, ends.high))
        return (-high, -low) if self.mdp.minimize else (low, high)

    def _enclosure(self, policy: Policy | None) -> Enclosure:
        centre = self.centre(policy)

        def end(side: int) -> Table:
            def shifted(order: Order) -> Column:
                margin = self.margins(self.guarantees.under(order), policy)[side]
                return Column.of(centre.pieces.under(order).exact + margin)

            return Table(self.mdp, "V", self.for_all_symbols(shifted))

        return Enclosure(end(0), end(1))

    def bounds_only(self) -> "Report":
        """The same report, for output that leaves out the loss and so needs no solve."""
        return replace(self, shows_loss=False)

    def on_display(self) -> "Report":
        """Merely looking at a report never starts a solve."""
        return self if "outcomes" in self.__dict__ else self.bounds_only()

    @cached_property
    def outcomes(self) -> Pieces[Outcome]:
        return self.for_all_symbols(lambda order: outcome(self.table, self.own_policy, order))

    @property
    def loss(self) -> Expr:
        """max(V* − V^π) for the given policy, or else for the worst greedy one."""
        return self._number(self.outcomes, lambda o: o.loss)

    @property
    def loss_at(self) -> Label:
        """A state that loses that much."""
        index = _throughout(self.outcomes.map(lambda o: o.loss_at), "the place of the loss")
        return self.mdp.states[index]

    @property
    def loss_per_step(self) -> Expr:
        return self._number(self.outcomes, lambda o: (1 - self.mdp.discount) * o.loss)

    @cached_property
    def optimal_values(self) -> Table:
        return table_of(self.mdp, "V", self.outcomes.map(lambda o: o.optimal_values))

    @cached_property
    def policy_values(self) -> Table:
        """V^π for the given policy, or else for the worst greedy one."""
        return table_of(self.mdp, "V", self.outcomes.map(lambda o: o.policy_values))

    @property
    def worst_policy(self) -> dict[Label, Label]:
        """The greedy policy that is worst in every state, whether or not a policy was given."""
        if self.own_policy is not None:
            return certify(self.mdp, self.table).worst_policy
        pairs = _throughout(self.outcomes.map(lambda o: o.pairs), "the worst greedy policy")
        return named_policy(self.mdp, pairs)

    @property
    def attained(self) -> tuple[str, ...]:
        """The names of the bounds that equal the loss, for all values of the symbols."""

        def equal(order: Order) -> list[bool]:
            bounds, loss = self.guarantees.under(order).bounds, self.outcomes.under(order).loss
            return [not order.sign(bounds[name] - loss) for name in self.bound_names]

        flags = [row for _, row in self.for_all_symbols(equal).items]
        return tuple(n for i, n in enumerate(self.bound_names) if all(row[i] for row in flags))

    def for_all_symbols(self, compute: Callable[[Order], T]) -> Pieces[T]:
        return for_all_symbols(self.mdp, [self.table, self.own_policy], compute)

    def _number(self, pieces: Pieces[T], pick: Callable[[T], Number]) -> Expr:
        return self.mdp.domain.piecewise(pieces.map(pick))

    def __repr__(self) -> str:
        def show(pieces: Pieces[Number]) -> str:
            return " | ".join(brief(x) for _, x in pieces.items)

        epsilon, bound = (self.guarantees.map(f) for f in (lambda g: g.epsilon, lambda g: g.bound))
        return f"<Report: epsilon {show(epsilon)}, loss at most {show(bound)}>"


def _throughout(pieces: Pieces[T], what: str) -> T:
    """The one answer that holds on all of the range, single points aside."""
    merged = Pieces(pieces.name, pieces.stretches).map(lambda value: value).items
    if len(merged) > 1:
        raise Undecided(
            f"{what} changes at {pieces.name} = {brief(merged[1][0].low)}: "
            "certify at one value of that symbol"
        )
    return merged[0][1]
