"""Exact answers from Storm (stormpy 2.0). Its settings can be made only once in a process."""

import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import stormpy

from benchmarks.cases import SAMPLE, Case, Generated
from benchmarks.families import MDP
from benchmarks.measuring import Measured, fastest


def _checker(tuned: bool) -> Callable[[Any], Any]:
    """Tuned, floats pick the first policy and components are solved apart: Storm's best setting,
    except on some acyclic models. The answer is exact either way."""
    if tuned:
        settings = ["--minmax:method", "vi-to-pi", "--eqsolver", "topological"]
        stormpy.developer.set_from_exploded_string(settings)
    # Environment() and environments.exact() ignore those settings.
    environment = stormpy.developer.EnvironmentBuilder.build_environment()
    environment.solver().force_exact = True
    (formula,) = stormpy.parse_properties('Rmax=? [ F "sink" ]')
    return lambda model: stormpy.model_checking(model, formula, environment=environment)


def _values(result: Any) -> list[Any]:
    return list(result.get_finite_value_vector())[:-1]


def solve(case: Case, tuned: bool) -> Measured:
    check, built = _checker(tuned), _build(case.model(), case.gamma)
    return fastest(lambda _: check(built), answer=_values)


def solve_with_building(case: Generated, tuned: bool) -> Measured:
    """The mean over a series of models."""
    check, series = _checker(tuned), case.series()
    whole = fastest(
        lambda _: [check(_build(mdp, case.gamma)) for mdp in series],
        answer=lambda results: [x for result in results for x in _values(result)],
    )
    return whole._replace(seconds=whole.seconds / len(series))


def _build(mdp: MDP, gamma: Fraction) -> Any:
    """Storm has no exact discounting, so every step enters a sink with probability 1 - gamma."""
    exact, sink = stormpy.Rational, len(mdp)  # Rational rounds a large int, so it is given text
    builder = stormpy.datastructures.SparseMatrixBuilder[exact](
        force_dimensions=False, has_custom_row_grouping=True
    )
    rewards: list[Any] = []
    for actions in mdp:
        builder.new_row_group(len(rewards))
        for reward, row in actions:
            for successor, p in [*((y, gamma * p) for y, p in row), (sink, 1 - gamma)]:
                builder.add_next_value(len(rewards), successor, exact(str(p)))
            rewards.append(exact(str(reward)))
    builder.new_row_group(len(rewards))
    builder.add_next_value(len(rewards), sink, exact("1"))
    labels = stormpy.models.StateLabeling(sink + 1)
    for label, state in (("init", 0), ("sink", sink)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    reward_model = stormpy.models.SparseRewardModel[exact](
        optional_state_action_reward_vector=[*rewards, exact("0")]
    )
    parts = stormpy.models.SparseModelComponents[exact](
        builder.build(), labels, reward_models={"r": reward_model}
    )
    return stormpy.models.SparseMdp[exact](parts)


def closed_form(case: Case) -> Measured:
    """The value of always taking the first action, with the discount as Storm's parameter."""
    mdp = case.model()
    sink = len(mdp)
    lines = ["@type: DTMC", "@parameters", "g", "@reward_models", "r", "@nr_states", f"{sink + 1}"]
    lines += ["@nr_choices", f"{sink + 1}", "@model"]
    for x, ((reward, row), *_) in enumerate(mdp):
        lines += [f"state {x} [{reward}]" + " init" * (x == 0), "\taction 0 [0]"]
        lines += [*(f"\t\t{y} : {p}*g" for y, p in row), f"\t\t{sink} : 1-g"]
    lines += [f"state {sink} [0] sink", "\taction 0 [0]", f"\t\t{sink} : 1", ""]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "chain.drn")).write_text("\n".join(lines))
        model = stormpy.build_model_from_drn[stormpy.RationalFunction](path)
    (formula,) = stormpy.parse_properties('R=? [ F "sink" ]')

    def at_sample(result: Any) -> list[Any]:
        point = stormpy.RationalFunctionCoefficient(str(SAMPLE))
        functions = list(result.get_finite_value_vector())[:-1]
        return [f.evaluate(dict.fromkeys(f.gather_variables(), point)) for f in functions]

    return fastest(lambda _: stormpy.model_checking(model, formula), answer=at_sample)


def read_prism(path: Path, constants: dict[str, str]) -> MDP:
    """A PRISM program's states, with its reward "time" if it has one, or else its first."""
    program = stormpy.parse_prism_program(str(path))
    unset = [constant.name for constant in program.get_undefined_constants()]
    if missing := [name for name in unset if name not in constants]:
        raise ValueError(f"{path.name} needs --constant {missing[0]}=VALUE")
    program, _ = stormpy.instantiate_constants(
        program, ",".join(f"{name}={constants[name]}" for name in unset)
    )
    model = stormpy.build_model[stormpy.Rational](program)
    names = [rewards.name for rewards in program.reward_models]
    rewards = model.reward_models["time" if "time" in names else names[0]]
    matrix = model.transition_matrix

    def action(state: int, row: int) -> tuple[Fraction, list[tuple[int, Fraction]]]:
        paid = [rewards.get_state_reward(state)] if rewards.has_state_rewards else []
        paid += [rewards.get_state_action_reward(row)] if rewards.has_state_action_rewards else []
        entries = [(entry.column, Fraction(str(entry.value))) for entry in matrix.get_row(row)]
        return sum((Fraction(str(part)) for part in paid), Fraction(0)), entries

    return [
        [
            action(x, row)
            for row in range(matrix.get_row_group_start(x), matrix.get_row_group_end(x))
        ]
        for x in range(model.nr_states)
    ]
