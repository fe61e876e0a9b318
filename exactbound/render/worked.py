"""A report as a worked example: backup, residual, ε, bounds, V^π, V* and the loss, step by step."""

from typing import NamedTuple

import numpy as np

from exactbound.bounds.report import Report
from exactbound.model import operators
from exactbound.model.policies import Policy
from exactbound.model.tables import Table
from exactbound.numbers.column import Column, Flags
from exactbound.numbers.order import Order
from exactbound.numbers.ratfunc import Number
from exactbound.render import document as doc
from exactbound.render import terms
from exactbound.render.models import MOST_ROWS, fits_a_page, left_out, model_blocks
from exactbound.render.quantities import exact, relation, with_decimal
from exactbound.render.reports import bound_formula, bound_title, bounds_blocks, loss_blocks
from exactbound.render.tables import (
    actions_phrase,
    columns_grid,
    entry_of,
    linear_system,
    policy_phrase,
    range_phrase,
)
from exactbound.syntax.tree import node

_MOST_PIECES = 8


class _Work(NamedTuple):
    """Everything that the example shows, on one piece of the symbols' range."""

    table: Column
    between: Column  # Q_V or V_Q: the first half of a backup
    backup: Column
    greedy: Flags
    epsilon: Number
    bounds: dict[str, Number]
    outcome: tuple[np.ndarray, Column, Column, Number] | None  # pairs, V^π, V*, loss


def worked_report(report: Report) -> list[doc.Block]:
    """The steps for each stretch of the symbols' range; a summary if they would fill pages."""
    mdp, table = report.mdp, report.table
    if not fits_a_page(mdp):
        return summary_blocks(report)
    between = (operators.lookahead if table.kind == "V" else operators.state_values)(mdp, table)
    backup = operators.backup(mdp, table)

    def work(order: Order) -> _Work:
        def at(entries: Table) -> Column:
            return entries.pieces.under(order)

        proved, outcome = report.guarantees.under(order), None
        if report.shows_loss:
            found = report.outcomes.under(order)
            outcome = found.pairs, at(report.policy_values), at(report.optimal_values), found.loss
        greedy = report.greedy_actions.pieces.under(order)
        columns = at(table), at(between), at(backup)
        return _Work(*columns, greedy, proved.epsilon, proved.bounds, outcome)

    pieces = report.for_all_symbols(work)
    stretches = [item for item in pieces.items if not item[0].is_point]
    blocks = model_blocks(mdp)
    for where, steps in stretches[:_MOST_PIECES]:
        if len(pieces.items) > 1:
            blocks.append(doc.Paragraph(range_phrase(pieces.name, where)))
        blocks += _residual_steps(report, steps) + _loss_steps(report, steps)
    if len(pieces.items) > 1:
        blocks += left_out(len(stretches), _MOST_PIECES, "range")
        blocks += [doc.Heading("On the whole range", 2), *summary_blocks(report)]
    return blocks


def summary_blocks(report: Report) -> list[doc.Block]:
    return bounds_blocks(report) + (loss_blocks(report) if report.shows_loss else [])


def _residual_steps(report: Report, work: _Work) -> list[doc.Block]:
    mdp, kind = report.mdp, report.table.kind
    table, residual = terms.table_term(kind), terms.residual_term(kind)
    columns = [
        (entry_of(table, kind), work.table),
        (node("backup", None, 1, table), work.backup),
        (residual, Column.of(work.backup.exact - work.table.exact)),
    ]
    greedy = [actions_phrase(mdp, work.greedy, x) for x in range(len(mdp.states))]
    best = "least" if mdp.minimize else "largest"
    if kind == "V":
        ahead = entry_of(node("look", table), "Q")
        blocks = [
            doc.paragraph("Looking one step ahead from ", table, " gives"),
            *columns_grid(mdp, "Q", [(ahead, work.between)], MOST_ROWS),
            doc.Paragraph(f"The backup takes the {best} entry of each state:"),
            *columns_grid(mdp, "V", [*columns, ("greedy", greedy)], MOST_ROWS),
        ]
    else:
        picked = node("pick", None, table)
        blocks = [
            doc.paragraph(f"The {best} entries of ", table, " are"),
            *columns_grid(mdp, "V", [(picked, work.between), ("greedy", greedy)], MOST_ROWS),
            doc.paragraph("The backup looks one step ahead from ", picked, ":"),
            *columns_grid(mdp, "Q", columns, MOST_ROWS),
        ]
    size = node("norm", residual)
    error = node("related", terms.EPSILON, "=", size, "=", with_decimal(work.epsilon, "up"))
    bounds = [
        (
            terms.loss_term(mdp),
            doc.Step(
                "<=",
                relation(bound_formula(report, bound), "=", with_decimal(x, "up")),
                bound_title(report, bound),
            ),
        )
        for bound, x in work.bounds.items()
    ]
    whose = "every greedy policy " if report.own_policy is None else "the given policy "
    lead = doc.paragraph("So ", error, f". For {whose}", terms.POLICY, ",")
    return [*blocks, lead, doc.Equations(bounds)]


def _loss_steps(report: Report, work: _Work) -> list[doc.Block]:
    if work.outcome is None:
        return []
    mdp, (pairs, earned, best, loss) = report.mdp, work.outcome
    policy = report.own_policy or Policy(pairs)
    lead: list[doc.Inline] = ["The given policy has the values that solve"]
    if report.own_policy is None:
        lead = ["The worst greedy policy is ", *policy_phrase(mdp, pairs), ". Its values solve"]
    losses = Column.of((best.exact - earned.exact) * (-1 if mdp.minimize else 1))
    columns = [
        (entry_of(terms.POLICY_VALUES, "V"), earned),
        (entry_of(terms.OPTIMAL_VALUES, "V"), best),
        (terms.loss_term(mdp), losses),
    ]
    attained = [bound for bound, x in work.bounds.items() if x == loss and loss]
    closing = with_decimal(loss)
    if attained:
        closing = relation(exact(loss), "=", bound_formula(report, attained[0]))
    fixed = relation(terms.OPTIMAL_VALUES, "=", node("backup", None, 1, terms.OPTIMAL_VALUES))
    return [
        doc.Paragraph(lead),
        linear_system(mdp, policy.chain(mdp.dynamics), terms.POLICY_VALUES),
        doc.paragraph("Beside the solution of ", fixed, ", they are"),
        *columns_grid(mdp, "V", columns, MOST_ROWS),
        doc.Paragraph("The bound is attained:" if attained else "The true loss is"),
        doc.Formula(relation(node("call", "max", terms.loss_term(mdp)), "=", closing), end="."),
    ]
