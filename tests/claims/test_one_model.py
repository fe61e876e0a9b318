import json
from pathlib import Path

import pytest

import exactbound as eb

MODELS = Path(__file__).parents[2] / "proofs" / "models"
PUTERMAN = "model puterman_two_state.json; "
TWO_STATES = "model williams_baird_two_states.json; "


def one(text, folder=MODELS):
    (result,) = eb.check(text, folder=folder)
    return result


def ends(pieces):
    return [(p["from"], p["to"], p["includes_from"], p["includes_to"]) for p in pieces]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("show V^*(s1) = -60/7", "proved"),
        ("show V^*(s1) ~= -8.57", "proved"),
        ("show -8.6 ~= V^*(s1)", "proved"),
        ("show V^*(s1) ~= -8.570", "refuted"),
        ("show V^*(s1) ~= -8.58", "refuted"),
        ("let gamma = 0.5; show V^*(s2) = -2", "proved"),
        ("let gamma = symbolic; show V^*(s2) = -1/(1 - gamma)", "proved"),
        ("let pi = {s1: a12, s2: a21}; show V^pi(s1) = -9", "proved"),
        ("let pi = {s1: {a11: 1/2, a12: 1/2}, s2: a21}; show V^pi = V^mu", "refuted"),
        (
            "let pi = uniform; let mu = {s1: {a11: 0.5, a12: 1/2}, s2: a21}; show V^pi = V^mu",
            "proved",
        ),
        ("let V = {s1: 0,\n s2: 0}; given eps = ||BV - V||; show eps = 10", "proved"),
        ("let V = 0; show B^2 V(s1) = 10 - gamma", "refuted"),
        ("let V = 0; given pi greedy for V; show V^*(s1) - V^pi(s1) = 3/7", "proved"),
        ("let Q = {(s1, a11): 1, (s1, a12): 2, (s2, a21): 3}; show V_Q(s1) = 2", "proved"),
        ("show V^{pi^*}(s1) = -60/7", "proved"),
        ("show V^*(s1) < -6 sqrt(2)", "proved"),
        ("show V^*(s1) > -12 log(2)", "refuted"),
        ("show B(V^* + exp(1)) <= V^* + 2.6", "proved"),
        ("show max_a Q^*(s1,a) - min_a Q^*(s1,a) = 3/7", "proved"),
        ("show V^pi <= V^*", "proved"),
        ("show (-sqrt(2))^3 < -2.8", "proved"),
        ("show V^* ~= {s1: -8.57, s2: -20.0}", "proved"),
        ("show Q^* ~= {s1: {a11: -8.6, a12: -9.1}}", "refuted"),
        ("show sqrt(1/9) = 1/3", "proved"),
        ("show sqrt(2)^2 = 2", "unknown"),
        ("show V(s1) <= 1", "unknown"),
        ("given V^*(s1) > 0; show V^*(s1) = 1", "unknown"),
        ("let gamma = 1; show V^*(s1) <= 0", "unknown"),
    ],
)
def test_verdict(text, verdict):
    assert one(PUTERMAN + text).verdict == verdict


def test_a_refutation_gives_the_right_value():
    result = one("model silver_student.json; show Q^*(C3, pub) ~= 8.4")
    assert (result.verdict, eb.to_json(result)["value"]) == ("refuted", "47/5")
    assert "47/5" in eb.to_text(result)


def test_with_a_symbol_a_refutation_gives_the_exact_set():
    result = one(PUTERMAN + "let gamma = symbolic; show Q^*(s1, a12) = V^*(s1)")
    assert ends(eb.to_json(result)["fails_on"]) == [("10/11", "1", False, False)]
    result = one(TWO_STATES + "show V^*(1) > 0")
    assert ends(eb.to_json(result)["fails_on"]) == [("0", "0", True, True)]


def test_a_free_greedy_policy_takes_the_worst_tie():
    assert (
        one(TWO_STATES + "let V = 0; given pi greedy for V; show V^pi = V^*").verdict == "refuted"
    )


def test_in_a_model_of_costs_max_is_still_the_largest(tmp_path):
    rows = [["s", "cheap", "s", 1, 1], ["s", "dear", "s", 1, 5]]
    eb.save(eb.MDP.from_transitions(rows, "1/2", minimize=True), tmp_path / "m.json")
    text = "model m.json; show max_a Q^*(x,a) = 6, min_a Q^*(x,a) = V^*(x) = V_{Q^*} = 2"
    assert one(text, tmp_path).verdict == "proved"
    assert "π(s) = dear" in eb.to_text(one("model m.json; show V^pi = 2", tmp_path))


def test_a_policy_that_is_not_optimal_is_shown_to_fall_short():
    text = eb.to_text(one(PUTERMAN + "let pi = {s1: a12, s2: a21}; show pi optimal"))
    assert "π is optimal." in text
    assert "s1     3/7" in text


def test_a_let_gives_a_value_to_a_symbol_of_a_csv_file(tmp_path):
    rows = "state,action,next_state,probability,reward\ns,go,end,p,1\ns,go,s,1-p,1\n"
    (tmp_path / "m.csv").write_text(rows)
    text = "model m.csv; let gamma = 1; let p = 1/4; show V^*(s) = 1/p = 4"
    assert one(text, tmp_path).verdict == "proved"


def test_an_infinite_value_names_the_state_on_the_loop():
    assert "state 's2' lies on a loop" in one(PUTERMAN + "let gamma = 1; show V^* <= 0").reason


def test_other_symbols(tmp_path):
    rows = [["s", "go", "end", "p", "1"], ["s", "go", "s", "1 - p", "r"]]
    model = {"gamma": "1/2", "terminal": ["end"], "parameters": {"p": [0, 1], "r": [0, 1]}}
    (tmp_path / "m.json").write_text(json.dumps(model | {"transitions": rows}))

    def verdict(text):
        return one(f"model m.json; {text}", tmp_path).verdict

    assert verdict("show V^*(s) <= 2") == "proved"
    assert verdict("show V^*(s) < 2") == "unknown"  # it fails only in one corner
    assert verdict("let r = 0; show V^*(s) = 2p/(1 + p)") == "proved"
    assert verdict("let r = 0; show V^*(s) < 1") == "refuted"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PUTERMAN + "show V^*(s3) = 0", "unknown state 's3'"),
        (PUTERMAN + "show Q^*(s2, a11) = 0", "unknown action"),
        (PUTERMAN + "let V = {s1: 0}; show V <= 0", "no entry for 's2'"),
        (PUTERMAN + "let V = {s1: 0, s1: 1}; show V <= 0", "a second entry"),
        (PUTERMAN + "let pi = {s1: {a11: 1/2}, s2: a21}; show V^pi <= 0", "sum to 1/2"),
        (PUTERMAN + "let gamma = 2; show V^* <= 0", "between 0 and 1"),
        (PUTERMAN + "show (sqrt(2)^1000)^1000 > 0", "limit"),
        (PUTERMAN + "show V^*(s1) <= 0 for all s1", "a name in the model"),
        (TWO_STATES + "show V^*(1) / gamma >= 0", "divisor is zero at gamma = 0"),
        ("model missing.json; show V^* <= 0", "no such file"),
        ("let V = 0; show V <= 0", "needs a model"),
    ],
)
def test_errors(text, message):
    with pytest.raises(eb.InvalidClaim, match=f"line 1, column .*{message}"):
        one(text)
