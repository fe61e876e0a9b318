"""The commands that take a model: solve, certify and convert."""

from argparse import Namespace
from contextlib import suppress

from exactbound import progress
from exactbound.bounds.report import Report, certify
from exactbound.cli import DONE
from exactbound.cli.output import emit, write_files
from exactbound.cli.terminal import notify, show
from exactbound.errors import InvalidInput, OutOfTime, Undecided
from exactbound.formats.files import naming
from exactbound.formats.models import read_source, save
from exactbound.formats.tables import load_policy, load_q, load_values
from exactbound.model.mdp import MDP, Options
from exactbound.render.results import to_text
from exactbound.solvers.solution import evaluate, solve

# Without --loss, the true loss is tried on models up to this size, and for so long.
LOSS_TRANSITIONS = 500_000
LOSS_SECONDS = 20


def run_solve(args: Namespace) -> int:
    mdp = _load(args)
    emit(evaluate(mdp, load_policy(mdp, args.policy)) if args.policy else solve(mdp), args)
    return DONE


def run_certify(args: Namespace) -> int:
    mdp = _load(args)
    table = load_q(mdp, args.q) if args.values is None else load_values(mdp, args.values)
    report = certify(mdp, table, policy=load_policy(mdp, args.policy) if args.policy else None)
    if args.json or args.explain:
        emit(_with_loss(report, args.loss), args)
        return DONE
    show(bounds := to_text(report.bounds_only()))  # they are known long before the loss
    report = _with_loss(report, args.loss)
    write_files(report, args)
    if report.shows_loss:
        show(to_text(report).removeprefix(bounds).removeprefix("\n"))
    return DONE


def _with_loss(report: Report, wanted: bool | None) -> Report:
    """The report with its true loss computed or, if that is unwanted or too costly, left out."""
    if wanted is None and len(report.mdp.dynamics.successor) <= LOSS_TRANSITIONS:
        try:
            with suppress(OutOfTime), progress.time_limit(LOSS_SECONDS):
                _ = report.outcomes
                return report
        except Undecided as error:
            notify(f"the true loss is left out: {error}")
            return report.bounds_only()
    if wanted is None:
        notify("the true loss needs an exact solve, which is costly here: ask for it with --loss")
    return report if wanted else report.bounds_only()


def run_convert(args: Namespace) -> int:
    lost = save(_load(args, needs_discount=False), args.target)
    if lost:
        notify(f"{args.target} cannot keep {'; '.join(lost)}")
    return DONE


def _load(args: Namespace, *, needs_discount: bool = True) -> MDP:
    options: Options = {"parameters": dict(args.parameter), "floats": args.floats}
    if len(dict(args.parameter)) < len(args.parameter):
        raise InvalidInput("--parameter gives one symbol twice")
    if args.minimize:
        options["minimize"] = True
    with naming(args.model):
        source, gamma = read_source(args.model, args.reward_model), args.gamma
        if gamma is None and source.gamma is None:
            if needs_discount:
                raise InvalidInput("this holds no discount: give --gamma 0.9, 9/10 or symbolic")
            gamma = "symbolic"
        mdp = source.build(gamma, **options)
    for notice in filter(None, (source.remark, mdp.notice)):
        notify(notice)
    return mdp
