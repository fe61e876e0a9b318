import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbound as eb
from exactbound.claims.language.reader import read_claims
from exactbound.syntax.notation import Notation

THEOREM = "given pi greedy for V; show V^* - V^pi <= 2 gamma ||BV - V|| / (1 - gamma)"


def read(text):
    (claim,) = read_claims(text)
    return claim.givens, claim.steps


@pytest.mark.parametrize(
    "text",
    [
        "given π greedy for V; show V* − V^π ≤ 2γ‖BV − V‖/(1−γ)",
        "given 𝜋 greedy for 𝑉; show 𝑉∗ − 𝑉^𝜋 ⩽ 2𝛾∥𝐵𝑉 − 𝑉∥/(1 − 𝛾).",
        "given pi is greedy with respect to V\r\n"
        "show v_* - V_pi <= 2*gamma*||TV - V|| / (1 - gamma) # note",
        "\ufeffclaim Named; with a semicolon\n  given pi greedy for V\n"
        "  show V^*(x) - V^pi(x)\n <= 2 gamma ||B V - V||_inf / (1 - gamma) for all x",
        "discount beta; given pi greedy for V; show V^* - V^pi <= 2 beta ||BV - V|| / (1 - beta)",
        r"given $\pi$ greedy for $V$; "
        r"show $V^{*} - V^{\pi} \le \frac{2\gamma \|BV - V\|_\infty}{1-\gamma}$.",
        "given \\pi \\text{ is greedy for } V\nshow \\begin{align*}\nV^\\star(s) - V^\\pi(s) \\\\\n"
        "&\\leq \\dfrac{2\\gamma\\,\\left\\lVert \\mathcal{T}V - V \\right\\rVert_{\\infty}}"
        "{1 - \\gamma}. \\label{eq:1}\n\\end{align*}",
    ],
)
def test_every_spelling_reads_the_same(text):
    assert read(text) == read(THEOREM)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("B^piV", "B^{pi}(V)"),
        ("B^2V_1'", "B^{2} (V_{1}')"),
        ("B²V₁", "B^2 V1"),
        ("V^pi_1", "V^{pi_1}"),
        ("V^pi'", "V^{pi'}"),
        ("V^pi*", "V^{pi^*}"),
        ("V_Q'", "V_{Q'}"),
        ("max_a Q(x,a)", "V_Q"),
        ("q_pi(s,a)", "Q^pi"),
        ("BV(x)", "(BV)(x)"),
        ("(B^pi)^3 Q", "B^pi^3 Q"),
        ("max_x |V(x)|", "max(|V|)"),
        (r"\frac12 (1 + \gamma)", r"\frac{1}{2} (1 + \gamma)"),
        (r"\max_{a \in \mathcal{A}} Q(s,a)", "V_Q"),
        ("min_a Q(s,a)", "-V_{-Q}"),
        ("max_x max_a Q(x,a)", "max(V_Q)"),
        (r"B^{\hat\pi} \hat{V} - \mathcal T V_{k+1}", "B^{pi_hat} V_hat - B V_{k + 1}"),
        (r"V + c\mathbf{1}", "V + c * 1"),
        ("‖U − V‖∞ % from a PDF\n", "||U - V||"),
        ("V^mu*", "V^{mu^*}"),
        ("V_Q1'", "V_{Q_1'}"),
        ("-gamma^2 V", "-((gamma^2) V)"),
        (r"\epsilon + ϵ", r"\varepsilon + ε"),
    ],
)
def test_scripts_bind_as_in_a_paper(short, long):
    assert read(f"show {short} <= 0") == read(f"show {long} <= 0")


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("show V <= Q", 11, "mixes sorts"),
        ("show ||V - BQ|| <= 1", 10, "mixes sorts"),
        ("show V_{U} <= 1", 8, "mixes sorts"),
        ("show V <= gama", 11, "did you mean gamma"),
        ("show V <= eps/2 gamma", 17, "two readings"),
        ("show V*gamma <= U", 7, "two readings"),
        ("show V*(1 - gamma) <= U", 7, "two readings"),
        (r"show V <= 2\frac{1}{2}", 12, "two readings"),
        ("show V(x) <= U(y)", 16, "two free states"),
        ("show ||V(x)|| <= 1", 6, "two readings"),
        (r"show \frac123 c <= 1", 11, "in braces"),
        ("show eps >= 0 & delta >= 0", 17, "two readings"),
        (r"given eps >= 0 \quad delta >= 0", 22, "two readings"),
        (r"show V <= \frac{c}{2} \qquad (3)", 30, "two readings"),
        ("show V <= gamma ||U|| (4)", 23, "two readings"),
        ("show V <= U   (2.1)", 15, "two readings"),
        ("show B^pi*V^* = V^*", 10, "two readings"),
        ("show V^pi* (1 - gamma) <= U", 10, "two readings"),
        ("show (B^pi)^* V <= U", 12, "whole number"),
        (r"show \sqrt[3]{8} = 2", 11, "square roots"),
        ("show max_x V(x) - U(x) <= 1", 21, "two readings"),
        ("show V_star <= V^*", 6, "new name"),
        ("show V^{pi_Q} <= V^*", 9, "new name"),
        (r"show V^\pi_1 <= V^*", 11, "two readings"),
        ("given 0 <= eps, delta <= 1", 17, "two readings"),
        ("given V^pi <= V for all pi", 25, "in a given"),
        ("claim A given U <= V; show BU <= BV", 6, "new line"),
        (r"show 3 < \infty", 10, "infinity"),
        ("show V(s1) <= 1", 8, "model line"),
        ("show ||V||_2 <= 1", 11, "maximum norm"),
        ("show V U <= 1", 8, "cannot be multiplied"),
        ("show V <=", 10, "expected a number, a name or a bracket"),
        ("show ||V <= 1", 10, r"the closing \|\|"),
        ("show (V] <= 1", 8, r"expected '\)'"),
        ("show V ? U", 8, "cannot read"),
        ("show V ~= 1", 7, "model line"),
        ("V <= U", 1, "expected a line to start with"),
        ("given V <= U", 1, "no show or bound"),
        ("real V; show V <= 1", 6, "cannot be the name"),
        ("show V <= eps / gamma", 17, "is zero for gamma = 0"),
        ("show V <= gamma / gamma", 19, "is zero for gamma = 0"),
        ("show V <= 1 / (1 - 2 gamma)", 16, "is zero for gamma = 1/2"),
        ("show ||BU - BV|| / ||U - V|| <= gamma", 20, "may be zero"),
        ("show B^1000000 V <= V", 8, "limit"),
        ("show V <= 1e999999999", 11, "limit"),
        ("show V <= gamma^99999", 17, "limit"),
        ("show " + "(" * 5000 + "V" + ")" * 5000 + " <= U", 46, "limit"),
        ("show " + "B " * 5000 + "V <= U", 86, "in a row"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_name_the_place_and_the_cause(text, column, message):
    with pytest.raises(eb.InvalidClaim, match=f"line 2, column {column}: .*{message}"):
        eb.check("# a comment\n" + text)


def test_a_line_is_never_silently_joined_to_the_one_before():
    with pytest.raises(eb.InvalidClaim, match="line 2, column 1"):
        eb.check("show V <= eps\n||U|| <= 1")


@pytest.mark.parametrize("spelling", ["python", "unicode", "latex"])
@pytest.mark.parametrize(
    "text",
    [
        "(B^pi_1)^2 (V' + c) - V_{BQ,mu} <= 2 gamma^3 span(U - V^{pi^*}) / (1 - gamma)^2",
        "V_{2Q} - V_{k+1} <= B^{pi_hat} V_tilde",
        "|Q_V - Q^pi| > max(eps, -delta_1) h + ||U - (||V||)||",
    ],
)
def test_what_is_printed_reads_back_the_same(text, spelling):
    _, steps = read(f"show {text}")
    assert read(f"show {Notation(spelling)(steps[0])}")[1] == steps


WORDS = [
    r"V",
    r"Q",
    r"U",
    r"B",
    r"T",
    r"pi",
    r"mu",
    r"gamma",
    r"eps",
    r"c",
    r"x",
    r"a",
    r"0",
    r"1",
    r"2.5",
    r"^",
    r"_",
    r"*",
    r"'",
    r"(",
    r")",
    r"{",
    r"}",
    r"[",
    r"]",
    r"||",
    r"|",
    r"+",
    r"-",
    r"/",
    r"<=",
    r"=",
    r">",
    r",",
    r":",
    r";",
    r".",
    r"\frac",
    r"max",
    r"span",
    r"sqrt",
    r"greedy",
    r"for",
    r"optimal",
    r"show",
    r"given",
    r"bound",
    r"real",
    r"let",
    r"claim",
]


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.characters(), max_size=9), st.sampled_from(["", " "]))
def test_any_text_gives_claims_or_our_own_error(words, gap):
    try:
        claims = read_claims(f"show {gap.join(words)} <= V")
    except eb.InvalidClaim as error:
        assert "line" in str(error)
    else:
        assert all(claim.steps for claim in claims)
