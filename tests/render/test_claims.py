import json
from itertools import cycle
from pathlib import Path

import pytest

import exactbound as eb
from exactbound.formats.json_model import from_document
from tests.claims.random_claims import RandomClaim
from tests.render.read_back import lines_as_claims, unproved_lines
from tests.tex import compile_cleanly, needs_tex

PROOFS = Path(__file__).parents[2] / "proofs"
THEOREM = (
    "given pi greedy for V; given eps = ||BV - V||; show V^* - V^pi <= 2 gamma eps / (1 - gamma)"
)
UNUSUAL = [
    "given ||U - V|| < eps; show ||BU - BV|| < eps",
    "given gamma > 0; given ||U - V|| < eps; show ||BU - BV|| < gamma eps",
    "given pi greedy for V; given span(BV - V) <= eps; show V^* - V^pi <= gamma eps / (1 - gamma)",
    "given pi greedy for V; given V <= V^*; given ||BV - V|| <= eps; bound V^* - V^pi",
    "real lo, hi; given lo <= BV - V <= hi; bound ||V - V^*||",
    "given ||U - V|| >= 1; given U <= V; show max(V - U) >= 1",
    "show B((U + V)/2) <= (BU + BV)/2",
    "show B(V + c) = BV + gamma c",
    "given pi optimal; show Q^pi = Q^*",
    "given gamma <= 1/2; show gamma^2 <= 1/4",
]


@pytest.fixture(scope="module")
def results():
    files = [PROOFS / "williams_baird.claims", PROOFS / "literature.claims"]
    texts = UNUSUAL + [RandomClaim(seed).text for seed in range(100, 140)]
    found = [r for path in files for r in eb.check_file(path)] + [eb.check(t)[0] for t in texts]
    return [result for result in found if result.verdict == "proved"]


def test_every_printed_line_is_a_claim_that_the_checker_proves(results):
    assert len(results) > 45
    spelled = zip(results, cycle(["latex", "latex", "unicode"]))
    assert [line for pair in spelled for line in unproved_lines(*pair)] == []


@needs_tex
@pytest.mark.parametrize("fragment", [False, True])
def test_derivations_compile_with_no_overfull_line(results, fragment, tmp_path):
    refuted = eb.check_file(PROOFS / "errata.claims") + eb.check_file(PROOFS / "textbook.claims")
    named = eb.check("claim 100% of_Gödel's {x} & \\ $\nshow V <= U")
    source = eb.to_latex([*results, *refuted, *named], fragment=fragment)
    if fragment:
        preamble = source.splitlines()[0].removeprefix("% Needs ")
        source = (
            f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{source}\\end{{document}}"
        )
    assert compile_cleanly(source, tmp_path) > 20


def test_theorem_3_1_takes_about_a_dozen_lines_and_rearranges_once():
    (result,) = eb.check(THEOREM)
    latex = eb.to_latex(result)
    assert 8 <= len(list(lines_as_claims(result, "latex"))) <= 14
    assert latex.count("to the left and dividing by") == 1
    assert r"\frac{2\gamma\varepsilon}{1-\gamma}" in latex
    assert r"\gamma-1" not in latex.replace(" ", "")
    assert "tikzpicture" in latex
    assert all(
        reason in latex for reason in ("is greedy", "contraction", "fixed point", "triangle")
    )


def test_the_notation_can_be_changed():
    text = eb.explain(eb.check(THEOREM), operator="T", discount="beta")
    assert "‖TV − V‖" in text
    assert "2βε/(1−β)" in text
    assert "γ" not in text


def test_an_example_in_json_is_a_model_file_with_values_for_its_names():
    (result,) = eb.check("given pi greedy for Q; show V^* - V^pi <= ||BQ - Q||")
    (claim,) = json.loads(json.dumps(eb.to_json([result])))["claims"]
    model, let = from_document(claim["example"]["model"]), claim["example"]["let"]
    report = eb.certify(model, q=let["Q"], policy=let["pi"])
    assert (claim["verdict"], claim["tight"]) == ("refuted", None)
    assert report.loss > report.epsilon


def test_a_result_displays_as_mathematics():
    assert r"\frac{2\gamma\varepsilon}{1-\gamma}" in eb.check(THEOREM)[0]._repr_markdown_()
