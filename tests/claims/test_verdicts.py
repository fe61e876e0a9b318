from pathlib import Path

import pytest
import sympy as sp

import exactbound as eb
from tests.claims.random_claims import examine, world_of

PROOFS = Path(__file__).parents[2] / "proofs"
GREEDY = "given pi greedy for V; "
g, (eps, delta, lo, hi) = eb.gamma, sp.symbols("eps delta lo hi")


def one(text, **options):
    (result,) = eb.check(text, **options)
    return result


def same(a, b):
    return sp.cancel(a - b) == 0


def ranges(intervals):
    return [f"{'(['[i.includes_low]}{i.low}, {i.high}{')]'[i.includes_high]}" for i in intervals]


@pytest.fixture(scope="module")
def library():
    return {r.name: r for path in sorted(PROOFS.glob("*.claims")) for r in eb.check_file(path)}


def test_every_claim_in_the_library_has_its_expected_verdict(library):
    assert len(library) > 50
    assert [name for name, result in library.items() if not result.passed] == []


@pytest.mark.parametrize(
    "name",
    [
        *(f"Theorem {n}{part}" for n in ("3.1", "4.1") for part in ("", ", second bound")),
        "Singh and Yee",
        "Span bound",
        "Three-step lookahead",
        "Two rounds of approximate value iteration",
        "One round of approximate policy iteration",
        "Policy iteration contracts",
    ],
)
def test_the_classical_bounds_are_attained_in_closed_form(library, name):
    result = library[name]
    assert result.tight is True
    assert result.example.model.gamma == g
    assert len(result.example.model.states) <= 3


def test_the_model_that_attains_theorem_3_1_does_so_by_the_oracle(library):
    world = world_of(library["Theorem 3.1"].example, sp.Rational(9, 10))
    V, pi = world.names["V"], world.names["pi"]
    backed_up, earned = world.pick(world.look(V)), world.returns(pi)
    error = max(abs(backed_up[x] - V[x]) for x in V)
    assert world.pick(world.look(V), pi) == backed_up
    assert max(world.optimal[x] - earned[x] for x in V) == 18 * error > 0


@pytest.mark.parametrize(("part", "steps"), [("", 5), (", second bound", 6)])
def test_only_the_slip_in_the_transcribed_proof_is_refuted(library, part, steps):
    result = library[f"Proof of Theorem 4.1{part}, as transcribed"]
    assert [step.verdict for step in result.steps] == [
        "proved",
        "refuted",
        *["proved"] * (steps - 2),
    ]


def test_counter_examples_are_small_and_avoid_ties(library):
    refuted = [r for r in library.values() if r.verdict == "refuted" and r.claim.model is None]
    assert max(len(r.example.model.states) for r in refuted) <= 3
    example = library["A constant slightly too small"].example
    assert all(
        len(best) == 1 for best in eb.greedy_actions(example.model, example.let["V"]).values()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GREEDY + "given ||BV - V|| <= eps; bound V^* - V^pi", 2 * g * eps / (1 - g)),
        (GREEDY + "given ||V - V^*|| <= eps; bound ||V^* - V^pi||", 2 * g * eps / (1 - g)),
        (
            GREEDY + "real lo, hi; given lo <= BV - V <= hi; bound V^* - V^pi",
            g * (hi - lo) / (1 - g),
        ),
        ("given ||BV - V|| <= eps; bound ||B^5 V - V^*||", g**5 * eps / (1 - g)),
        ("given ||U - V|| <= eps; given ||V - W|| <= delta; bound ||BU - W||", None),
        ("given ||U - V|| <= 3; given ||V - W|| <= delta; bound ||BU - BW||", g * (3 + delta)),
        ("given ||BV - V|| <= eps^2; bound ||V - V^*||", eps**2 / (1 - g)),
        ("given mu optimal; bound V^pi - V^mu", sp.S.Zero),
    ],
)
def test_bound_gives_the_least_constant(text, expected):
    result = one(text)
    if expected is None:
        assert result.verdict == "unknown"
        assert result.reason == "no upper bound in the scalars of the givens exists"
    else:
        assert result.verdict == "proved"
        assert same(result.bound, expected)


def test_eight_rounds_of_approximate_value_iteration():
    rounds = "".join(f"given ||V_{i + 1} - B V_{i}|| <= eps; " for i in range(8))
    text = f"given ||V_0 - V^*|| <= delta; {rounds} given pi greedy for V_8; bound V^* - V^pi"
    error = g**8 * delta + sum(g**i for i in range(8)) * eps
    assert same(one(text, time_limit=120).bound, 2 * g * error / (1 - g))


def test_a_bound_may_be_the_least_of_several():
    bound = one("given ||BV - V|| <= eps; given ||V - V^*|| <= delta; bound ||BV - V^*||").bound
    half = sp.Rational(1, 2)
    assert bound.subs({g: half, eps: 1, delta: 10}) == 1
    assert bound.subs({g: half, eps: 10, delta: 1}) == half


def test_a_bound_may_change_its_form_with_gamma():
    result = one(GREEDY + "given V <= V^*; given ||BV - V|| <= eps; bound V^* - V^pi")
    assert result.bound.subs({g: sp.Rational(1, 4), eps: 1}) == sp.Rational(4, 9)
    assert result.bound.subs({g: sp.Rational(3, 4), eps: 1}) == 6
    eb.replay(eb.certificate([result]))


@pytest.mark.parametrize(
    ("constant", "holds_on"),
    [
        ("2", ["[0, 1/2]"]),
        ("1000000000", ["[0, 500000000/500000001]"]),
        (
            "(2 gamma/(1 - gamma) + (gamma - 0.7)^2 - 1e-10)",
            ["[0, 69999/100000]", "[70001/100000, 1)"],
        ),
    ],
)
def test_a_wrong_constant_gets_the_right_one_and_its_range(constant, holds_on):
    result = one(GREEDY + f"given ||BV - V|| <= eps; show V^* - V^pi <= {constant} eps")
    (step,) = result.steps
    assert result.verdict == "refuted"
    assert same(result.bound, 2 * g * eps / (1 - g))
    assert ranges(step.holds_on) == holds_on
    assert not any(result.example.model.discount in part for part in step.holds_on)


def test_a_loose_bound_gets_the_better_constant():
    result = one(GREEDY + "given ||BV - V|| <= eps; show V^* - V^pi <= 2 eps / (1 - gamma)")
    assert (result.verdict, result.tight) == ("proved", False)
    assert same(result.bound, 2 * g * eps / (1 - g))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("show ||BU - BV|| <= (gamma + 1e-30) ||U - V||", "proved"),
        ("show ||BU - BV|| <= (gamma - 1e-30) ||U - V||", "refuted"),
        ("given gamma^2 <= 1/2; show ||B^2 U - B^2 V|| <= ||U - V|| / 2", "proved"),
        ("given gamma^2 <= 0.5001; show ||B^2 U - B^2 V|| <= ||U - V|| / 2", "refuted"),
        ("given gamma >= 0.999999999; show ||V - V^*|| <= ||BV - V|| / (1 - gamma)", "proved"),
        ("given gamma = 9/10; show ||V - V^*|| <= 10 ||BV - V||", "proved"),
        ("given ||U - V|| < eps; show ||BU - BV|| < eps", "proved"),
        ("given ||U - V|| < eps; show ||BU - BV|| < gamma eps", "refuted"),
        ("given gamma > 0; given ||U - V|| < eps; show ||BU - BV|| < gamma eps", "proved"),
        ("show B((U + V)/2) <= (BU + BV)/2", "proved"),
        ("show B^pi((U + V)/2) = (B^pi U + B^pi V)/2", "proved"),
        ("show B(2V) = 2 BV", "refuted"),
        ("given U <= V; show B(2U) <= B(2V)", "proved"),
        ("given ||B(0 V)|| <= c; show ||V^*|| <= c/(1 - gamma)", "proved"),
        ("given c > 0; show 1/c <= 1/c", "proved"),
        ("show V_{2Q} = 2 V_Q", "proved"),
        (r"show V^pi <= V^* \forall \pi, s \in S", "proved"),
        ("show |max_a Q(s,a) - max_a Q_1(s,a)| <= max_a |Q(s,a) - Q_1(s,a)|", "proved"),
        ("show ||B^30 V - V^*|| <= gamma^30 ||BV - V|| / (1 - gamma)", "proved"),
        ("show ||(B^pi)^20 Q - (B^pi)^20 Q'|| <= gamma^20 ||Q - Q'||", "proved"),
        ("show ||B^20 V - V^*|| <= gamma^21 ||V - V^*||", "refuted"),
        ("given V = U + W; show ||V - U|| <= ||W||", "proved"),
        ("show |V(x) - V^*(x)| <= ||BV - V|| / (1 - gamma)", "proved"),
        ("show ||V - U|| <= |V(x) - U(x)|", "refuted"),
        ("show B max(U, V) >= max(BU, BV)", "proved"),
        ("show max_a Q^*(x,a) = V^*(x)", "proved"),
        ("show Q^pi(s, pi(s)) = V^pi(s)", "proved"),
        ("show pi^* greedy for V^*", "proved"),
        ("given pi greedy for V^pi; show pi optimal", "proved"),
        ("given pi greedy for V; show pi optimal", "refuted"),
        ("show eps >= 0", "refuted"),
        (
            "given 0 < alpha < 1; show ||(1 - alpha) V + alpha BV - V^*|| <= gamma ||V - V^*||",
            "refuted",
        ),
        ("show V^pi <= V^*; show V^* <= V^pi", "refuted"),
    ],
)
def test_verdict(text, verdict):
    result = one(text)
    assert result.verdict == verdict
    if verdict == "proved":
        eb.replay(eb.certificate([result]))


@pytest.mark.parametrize(
    "givens",
    [
        "given eps < 0; given ||V|| <= eps",
        "given V^* < V^pi",
        "given V < U; given BU + 1 <= BV",
    ],
)
def test_contradictory_givens_prove_nothing(givens):
    result = one(f"{givens}; show V <= U")
    assert (result.verdict, result.reason) == ("unknown", "the givens contradict each other")


def test_unknown_says_why():
    assert "needs a model line" in one("given gamma = 1; show BV <= BV").reason
    relaxed = "||(1 - alpha) V + alpha BV - V^*|| <= (1 - alpha + alpha gamma) ||V - V^*||"
    assert "product" in one(f"given 0 <= alpha <= 1; show {relaxed}").reason


def test_a_lower_bound_in_a_scalar_can_be_tight():
    assert one("given eps = ||BV - V||; show ||V - V^*|| >= eps/(1 + gamma)").tight


def test_a_norm_in_a_constant_is_a_symbol():
    bound = one(GREEDY + "show V^* - V^pi <= 2 ||BV - V||").bound
    assert same(bound, 2 * g * sp.Symbol("||BV - V||") / (1 - g))


def test_a_claim_that_runs_out_of_time_is_unknown():
    result = one(GREEDY + "show V^* - V^pi <= 2 gamma ||BV - V|| / (1 - gamma)", time_limit=1e-6)
    assert result.verdict == "unknown"
    assert "time limit" in result.reason


def test_a_verdict_is_not_a_truth_value():
    with pytest.raises(TypeError, match="verdict"):
        bool(one("show V <= U"))


@pytest.mark.parametrize("seed", range(60))
def test_random_claims_agree_with_the_oracle(seed):
    assert examine(seed).verdict != "unknown"
