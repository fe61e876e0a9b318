"""Storm's explicit format."""

import pytest
import sympy as sp

import exactbound as eb

DRN = """\
// Exported by storm
@type: MDP
@value_type: rational
@parameters

@reward_models
time energy
@nr_states
2
@nr_choices
4
@model
state 0 [1, 0] init "(x[1] = 2)"
//[x=0\t& y=1]
\taction send [1/2, 7]
\t\t0 : 1/3
\t\t1 : 2/3
\taction send [0, 0]
\t\t1 : 1
\taction __NOLABEL__ [-2, 0]
\t\t0 : 1
state 1 [0, 3] terminal
\taction 0 [0, 1]
\t\t1 : 1
"""
PARAMETRIC = """\
@type: DTMC
@parameters
p q
@placeholders
$0 : (-1 * (p+(-1)))/(1)
$1 : (1/3 * ((q)^2))/(1)
@reward_models
flips
@nr_states
2
@model
state 0 init [$1]
\taction 0
\t\t0 : p
\t\t1 : $0
state 1
\taction 0
\t\t1 : 1
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (path := tmp_path / "model.drn").write_text(text)
        return eb.load(path, "1/2", **options)

    return load


def test_state_and_action_rewards_add_in_the_chosen_model(load):
    time, energy = load(DRN, reward_model="time"), load(DRN, reward_model="energy")
    assert time.actions(0) == ("send#0", "send#1", 2)
    assert [time.reward(0, action) for action in time.actions(0)] == [sp.S("3/2"), 1, -1]
    assert (energy.reward(0, "send#0"), energy.reward(1, 0), energy.terminal) == (7, 4, ())


@pytest.mark.parametrize(("name", "message"), [(None, "choose with"), ("fuel", "no reward model")])
def test_the_reward_model_is_never_guessed(load, name, message):
    with pytest.raises(eb.InvalidModel, match=f"'time', 'energy'.*{message}|{message}.*'time'"):
        load(DRN, reward_model=name)


def test_doubles_printed_to_ten_digits(load):
    text = DRN.replace("rational", "double").replace("1/3", "0.3333333333")
    mdp = load(text.replace("2/3", "0.6666666666"), reward_model="time")
    assert mdp.successors(0, "send#0")[1] == sp.Rational("0.6666666667")
    assert "largest change" in mdp.notice


def test_a_parametric_chain_in_the_older_layout(load):
    p, q = sp.symbols("p q")
    assert sp.cancel(eb.evaluate(load(PARAMETRIC), [0, 0])[0] - q**2 / 3 / (1 - p / 2)) == 0
    assert eb.solve(load(PARAMETRIC, parameters={"p": 1, "q": 3})).values[0] == 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MDP", "POMDP", "model type is 'POMDP'"),
        ("MDP", "CTMC", "model type is 'CTMC'"),
        ("rational", "double-interval", "'double-interval'"),
        ("1/3", "[0.1, 0.5]", "interval models"),
        ("2/3", "1/3", "line 15, state 0, action 'send#0': probabilities sum to 2/3"),
        ("1 : 2/3", "5 : 2/3", "line 15: this action leads to 5"),
        ("1 : 2/3", "99999999999 : 2/3", "line 17: expected"),
        ("1 : 2/3", "1 : $9", r"placeholder '\$9'"),
        ("state 1", "state 3", "line 22: expected state 1"),
        ("[-2, 0]", "[-2]", "line 20: found 1 rewards for 2"),
        ("\t\t0 : 1\n", "", "line 20: this action has no transitions"),
        ("states\n2", "states\n1999999999", "declares 1,999,999,999 states, but 2 follow"),
        ("states\n2", "states\n" + "9" * 5000, "limit"),
        ("choices\n4", "choices\n5", "declares 5 choices"),
        ("@parameters\n", "@parameters\ngamma", "taken for the discount"),
        ("@model", "", "no @model"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(load, old, new, message):
    with pytest.raises(eb.InvalidInput, match=message):
        load(DRN.replace(old, new), reward_model="time")
