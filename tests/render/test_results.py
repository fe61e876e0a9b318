import io
import json
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import exactbound as eb
from exactbound.render.results import loss_text
from proofs.tight_examples import examples, two_states
from tests import oracle
from tests.tex import compile_cleanly, needs_tex

MODELS = Path(__file__).parents[2] / "proofs" / "models"
NAMES = ["a_b%&#", r"\input{x}$^~", "café [中]", "*<|>--"]


def textbook(name, gamma=None):
    return eb.load(MODELS / f"{name}.json", gamma=gamma)


def parsed(text):
    return sp.sympify(text, locals={"gamma": eb.gamma})


def delayed(steps):
    """Take 1 now, or 2 after some steps: the choice changes where 2γ^steps = 1."""
    rows = [(0, "now", "end", 1, 1), (0, "later", 1, 1, 0), (steps, "go", "end", 1, 2)]
    rows += [(x, "go", x + 1, 1, 0) for x in range(1, steps)]
    return eb.MDP.from_transitions(rows, eb.gamma, terminal=["end"])


def oddly_named(**options):
    rows = [(x, y, y, 1, len(x + y) % 3) for x in NAMES for y in NAMES[:2]]
    return eb.MDP.from_transitions(rows, "1/2", **options)


def large(states=80):
    return eb.MDP.from_transitions(
        oracle.rows_of(oracle.random_model(random.Random(0), states)), 0.9
    )


def test_json_of_a_solution():
    fields = eb.to_json(eb.solve(textbook("puterman_two_state", "0.95")))
    assert fields == {
        "values": {"s1": "-60/7", "s2": "-20"},
        "optimal_actions": {"s1": ["a11"], "s2": ["a21"]},
    }


def test_json_of_pieces():
    pieces = eb.to_json(eb.solve(textbook("puterman_two_state", "symbolic")))["pieces"]
    assert [(p["from"], p["to"], p["includes_from"], p["includes_to"]) for p in pieces] == [
        ("0", "10/11", True, False),
        ("10/11", "10/11", True, True),
        ("10/11", "1", False, False),
    ]
    assert pieces[1]["optimal_actions"]["s1"] == ["a11", "a12"]
    assert pieces[0]["values"]["s2"] == "-1/(1 - gamma)"


@pytest.mark.parametrize("steps", [2, 5])
def test_an_irrational_breakpoint_reads_back(steps):
    first = eb.to_json(eb.solve(delayed(steps)))["pieces"][0]
    x = sp.Symbol("x")
    assert sp.minimal_polynomial(parsed(first["to"]), x) == 2 * x**steps - 1
    for value in (parsed(first["to"]), first["to_decimal"]):
        assert float(value) == pytest.approx(0.5 ** (1 / steps), abs=1e-15)


def test_json_of_a_piecewise_report_reads_back():
    report = eb.certify(delayed(2), [0, 3, 1, 0])
    fields = json.loads(json.dumps(eb.to_json(report)))
    assert fields["loss"].startswith("Piecewise")
    for point in (sp.Rational(n, 12) for n in range(12)):
        for name in ("epsilon", "bound", "loss"):
            expected = getattr(report, name).subs(eb.gamma, point)
            assert parsed(fields[name]).subs(eb.gamma, point) == expected


def test_json_of_tables():
    mdp = two_states().with_gamma("1/2")
    assert eb.to_json(eb.value_table(mdp, ["1/3", 2])) == {"values": {"1": "1/3", "2": "2"}}
    assert eb.to_json(eb.lookahead(mdp, [0, 1]))["q"]["2"] == {"1": "0", "2": "5/2"}


def test_huge_numbers_are_whole_in_json_and_short_in_text():
    mdp = eb.MDP.from_transitions([(0, 0, 0, 1, Fraction(1, 10**5000 + 1))], "1/2")
    assert eb.to_json(eb.solve(mdp))["values"]["0"] == "2/1" + "0" * 4999 + "1"
    for result in (mdp, eb.solve(mdp), eb.certify(mdp, [0])):
        for text in (eb.to_text(result), eb.explain(result), eb.to_latex(result)):
            assert "5001 digits" in text
            assert len(text) < 5000


def test_decimals_keep_a_bound_a_bound():
    mdp = eb.MDP.from_transitions([(0, 0, 0, 1, "1/3"), (1, 0, 1, 1, "-1/3")], "1/2")
    text = eb.to_text(eb.certify(mdp, [0, 0]))
    assert "1/3 ≤ 0.333334" in text
    assert "−0.333334 ≤ V^* − BV ≤ 0.333334" in text


def test_the_loss_can_follow_the_bounds():
    report = eb.certify(two_states().with_gamma("1/2"), [2, 2])
    assert eb.to_text(report) == f"{eb.to_text(report.bounds_only())}\n\n{loss_text(report)}"


def test_a_worked_example_ends_in_its_identity():
    table = examples()[0].table
    report = eb.certify(table.mdp, table)
    assert eb.explain(report).endswith("max(V^* − V^π) = 2γ/(1−γ) = 2γε/(1−γ).")
    latex = eb.to_latex(report, operator="T", state="s", discount="β")
    assert r"\frac{2\beta\varepsilon}{1-\beta}" in latex
    assert r"\|TV - V\|" in latex
    assert not any(old in latex for old in (r"\gamma", "BV", "(x)"))


def test_the_linear_system_shows_the_users_costs():
    mdp = eb.MDP.from_transitions([(0, "a", 0, 1, 3), (0, "b", 0, 1, 5)], "1/2", minimize=True)
    assert "V^π(0) = 3 + γV^π(0)" in eb.explain(eb.solve(mdp))


def test_the_rounding_notice_is_repeated():
    solution = eb.solve(large(3))
    assert eb.to_json(solution)["notice"] == solution.notice
    assert "rounded numbers" in eb.to_latex(solution)
    assert "rounded numbers" in solution._repr_markdown_()


def test_bad_requests_are_refused():
    with pytest.raises(eb.InvalidInput, match="choose B or T"):
        eb.to_latex(two_states(), operator=r"\input")
    with pytest.raises(eb.InvalidInput, match="beta is a symbol"):
        eb.explain(two_states().with_parameters({"beta": (0, 1)}), discount="beta")
    for function in (eb.to_text, eb.explain, eb.to_json, eb.plot):
        with pytest.raises(eb.InvalidInput, match="not 42"):
            function(42)


def gallery():
    symbolic, costs = textbook("puterman_two_state", "symbolic"), oddly_named(minimize=True)
    return [
        *(eb.certify(example.table.mdp, example.table) for example in examples()),
        eb.certify(symbolic, [3, 1]),
        eb.certify(costs, q=np.full((4, 2), 0.1)),
        eb.certify(costs, [0.1, 0.2, 0.3, 0.4], policy=[["1/3", "2/3"]] * 4),
        eb.solve(symbolic),
        eb.solve(delayed(3)),
        eb.solve(oddly_named()),
        eb.solve(textbook("silver_student")),
        eb.solve(textbook("russell_norvig_4x3", "symbolic")),
        eb.solve(symbolic).q_values,
    ]


@needs_tex
def test_every_kind_of_result_compiles(tmp_path):
    assert compile_cleanly(eb.to_latex(gallery()), tmp_path) > 5


@needs_tex
def test_a_large_model_is_summarised_on_a_page(tmp_path):
    mdp = large()
    for result in (mdp, eb.solve(mdp), eb.certify(mdp, np.linspace(0, 1, 80))):
        assert compile_cleanly(eb.to_latex(result), tmp_path) == 1


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_kind_of_result_is_displayed_and_drawn():
    for result in [*gallery()[3:], eb.solve(large()), eb.value_table(large(5000), np.arange(5000))]:
        assert "| :-- |" in result._repr_markdown_()
        picture = io.BytesIO()
        eb.plot(result).savefig(picture, format="svg")
        assert b"<path" in picture.getvalue()


def test_the_plot_shows_the_values_and_the_breakpoint():
    (axes,) = eb.plot(eb.solve(textbook("puterman_two_state", "symbolic"))).axes
    _, second, mark = axes.lines
    assert second.get_ydata() == pytest.approx(-1 / (1 - second.get_xdata()))
    assert mark.get_xdata()[0] == pytest.approx(10 / 11)
