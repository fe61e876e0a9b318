"""Every rule is true in random MDPs, and every kind of tampering is rejected."""

import copy
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import exactbound as eb
from exactbound.claims.kernel import forms
from exactbound.claims.kernel.meaning import meaning
from exactbound.claims.kernel.rules import RULES
from exactbound.claims.language.reader import read_claims
from exactbound.numbers.ratfunc import substitute
from tests.claims.random_claims import F, RandomClaim, random_world

THEOREM = "given pi greedy for V; show ||V^* - V^pi|| <= 2 gamma ||BV - V|| / (1 - gamma)"
WHOLE = {"from": "0", "to": "1", "includes_from": True, "includes_to": False}


def form(text):
    return meaning(read_claims(f"bound {text}")[0].steps[0].args[0])


def at(world, k):
    value = substitute(k, {"gamma": forms.ONE * world.gamma.numerator / world.gamma.denominator})
    return F(int(value.numerator), int(value.denominator))


def value(world, x, sort=""):
    """A form's entries in the oracle's world, by the definitions of the atoms."""
    keys = {"V": world.states, "Q": list(world.R), "": [None]}[sort or x.sort]
    parts = [(at(world, k), atom_value(world, atom)) for atom, k in x.terms.items()]
    return {
        key: sum(k * entries.get(key, entries.get(None)) for k, entries in parts) for key in keys
    }


def atom_value(world, atom):
    policy = world.names.get(atom.name)
    match atom.kind:
        case "one":
            return {None: 1}
        case "table":
            return world.names[atom.name]
        case "fixed":
            return world.returns(policy) if atom.name else world.optimal
        case "L":
            return world.look(value(world, atom.args[0], "V"))
        case "M" | "S":
            return world.pick(value(world, atom.args[0], "Q"), policy)
        case "top":
            return {None: max(value(world, atom.args[0]).values())}
    a, b = (value(world, side, atom.sort) for side in atom.args)
    return {key: max(a[key], b[key]) for key in a}


TERMS = {
    "V": ["V", "U", "BV + 1", "V^pi - 2U", "|V| - gamma U", "||U||", "0 V"],
    "Q": ["Q", "Q^*", "BQ - gamma", "2Q - Q^mu", "max(Q, 0)"],
    "k": ["0", "1/2", "gamma", "2", "-1", "1 - 2 gamma"],
}
SIGNATURES = {
    "triangle": ["VVV", "QQQ"],
    "subadditive": ["kVkV", "kQ"],
    "scale": ["kV"],
    "below_larger": ["VV", "kQ"],
    "contraction": ["VV"],
    "monotone": ["QQ"],
    "choice": ["Q"],
    "unfold": [""],
    "fold": [""],
    "affine": ["kkVkV"],
    "convex": ["kkQkQ"],
}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_holds_in_random_mdps_wherever_its_conditions_do(rule):
    rng, applied = random.Random(rule), 0
    for _ in range(150):
        terms = [form(rng.choice(TERMS[kind])) for kind in rng.choice(SIGNATURES[rule])]
        conclusion = RULES[rule](rng.choice(["", "pi"]), *terms)
        world = random_world(rng, RandomClaim(0))
        if all(at(world, k) >= 0 for k in conclusion.conditions):
            applied += 1
            assert value(world, conclusion.form)[None] >= 0
    assert applied > 30


@pytest.fixture(scope="module")
def honest():
    return eb.certificate(eb.check(THEOREM))


def piece(document):
    return document["claims"][0]["steps"][0][0]["proofs"][0][0]


def terms(document):
    return max((case["sum"] for case in piece(document)["cases"]), key=len)


def term(document, rule):
    return next(t for t in terms(document) if t["rule"] == rule)


def add_and_remove(document, weight):
    """A change that leaves the sum as it is."""
    terms(document).extend(
        [{"weight": weight, "rule": "positive"}, {"weight": f"-({weight})", "rule": "positive"}]
    )


def retext(document, old, new):
    document["claims"][0]["text"] = THEOREM.replace(old, new)


TAMPERINGS = {
    "a weight": (lambda d: term(d, "triangle").update(weight="7"), "leaves over"),
    "a sign on part of the range": (lambda d: add_and_remove(d, "gamma - 0.999999"), "is negative"),
    "a pole": (lambda d: add_and_remove(d, "1/(3 gamma - 1)^2"), "has a pole"),
    "a pole in a term": (
        lambda d: terms(d).append(
            {"weight": "0", "rule": "triangle", "terms": ["V/gamma", "V", "V"]}
        ),
        "has a pole",
    ),
    "a negative factor": (
        lambda d: terms(d).append({"weight": "0", "rule": "scale", "terms": ["1 - 2 gamma", "V"]}),
        "a factor in scale",
    ),
    "a rule instance": (lambda d: term(d, "contraction")["terms"].reverse(), "leaves over"),
    "a rule's policy": (lambda d: term(d, "monotone").update(policy="mu"), "leaves over"),
    "a rule's sorts": (lambda d: term(d, "contraction").update(terms=["Q", "Q"]), "cannot"),
    "a rule's arity": (lambda d: term(d, "contraction").update(terms=["V"]), "takes the terms"),
    "an invented rule": (lambda d: term(d, "triangle").update(rule="admit"), "no such rule"),
    "an invented given": (lambda d: term(d, "given").update(index=5), "no such given"),
    "a missing case": (lambda d: piece(d)["cases"].pop(), "a case for each"),
    "one case twice": (lambda d: piece(d).update(cases=piece(d)["cases"][:1] * 2), "no such case"),
    "an empty sum": (lambda d: terms(d).clear(), "strict facts"),
    "gamma = 0 left out": (
        lambda d: piece(d)["gamma"].update(includes_from=False),
        "covers gamma = 0",
    ),
    "a shorter range": (lambda d: piece(d)["gamma"].update(to="0.9999"), "nothing covers"),
    "no proof": (lambda d: d["claims"][0]["steps"][0][0].update(proofs=[[]]), "nothing covers"),
    "no step": (lambda d: d["claims"][0].update(steps=[]), "steps"),
    "no claim": (lambda d: d.update(claims=[]), "no proof"),
    "the constant": (lambda d: retext(d, "2 gamma", "1.99 gamma"), "leaves over"),
    "the relation": (lambda d: retext(d, "<=", "<"), "strict facts"),
    "the given": (lambda d: retext(d, "for V", "for U"), "leaves over"),
    "a further show": (lambda d: retext(d, "show", "show V <= U; show"), "steps"),
    "a hidden zero divisor": (lambda d: retext(d, "2 gamma", "2 (gamma^2/gamma)"), "a divisor"),
    "a divisor that may be zero": (
        lambda d: retext(d, "given", "given 1/c <= 1/c; given"),
        "divisor",
    ),
    "a model line": (lambda d: retext(d, "given", "model m.json; given"), "not allowed"),
}


def tampered(honest, name):
    document = copy.deepcopy(honest)
    TAMPERINGS[name][0](document)
    return document


def test_an_honest_certificate_is_accepted(honest):
    (replayed,) = eb.replay(json.loads(json.dumps(honest)))
    assert replayed.claim.text == THEOREM
    assert piece(honest)["gamma"] == WHOLE


@pytest.mark.parametrize("name", TAMPERINGS)
def test_tampering_is_rejected(honest, name):
    with pytest.raises(eb.InvalidProof, match=TAMPERINGS[name][1]):
        eb.replay(tampered(honest, name))


def test_tampering_is_rejected_without_asserts_and_without_the_searches(honest):
    script = """
import json, sys
from exactbound.claims.certificate import replay
from exactbound.errors import InvalidProof
for document in json.load(sys.stdin):
    try:
        print(len(replay(document)))
    except InvalidProof:
        print("rejected")
print(sorted(m for m in sys.modules if m in ("z3", "highspy") or ".search" in m))
"""
    documents = json.dumps([honest, *(tampered(honest, name) for name in TAMPERINGS)])
    run = subprocess.run(
        [sys.executable, "-O", "-c", script],
        input=documents,
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.split() == ["1", *["rejected"] * len(TAMPERINGS), "[]"]


def test_a_certificate_of_format_1_is_still_accepted():
    stored = json.loads(Path(__file__).with_name("certificate_1.json").read_text(encoding="utf-8"))
    assert [r.claim.name for r in eb.replay(stored)] == [
        "Cases",
        "An irrational range",
        "A derived bound",
    ]


def test_a_newer_format_is_refused(honest):
    with pytest.raises(eb.InvalidInput, match="version"):
        eb.replay(honest | {"version": 2})
