"""A model as a DRN file that Storm reads exactly."""

import re

from gmpy2 import mpz

from exactbound.errors import InvalidModel
from exactbound.formats.drn_model import TERMINAL, UNNAMED
from exactbound.formats.source import Written, lost_header
from exactbound.model.build import STAY
from exactbound.model.listing import converted
from exactbound.model.mdp import MDP
from exactbound.numbers.ratfunc import Names, Number, Poly, RatFunc, terms

_WORD = re.compile(r"[\w#.+-]+")


def write(mdp: MDP) -> Written:
    model, dynamics = mdp.structure, mdp.structure.dynamics
    if "gamma" in dynamics.symbols:
        raise InvalidModel("the rows depend on the discount, which DRN lacks: give gamma a value")
    names = [str(a) if _WORD.fullmatch(str(a)) else UNNAMED for a in model.actions]
    lines = [
        "@type: MDP",
        f"@value_type: {'parametric' if dynamics.symbols else 'rational'}",
        *("@parameters", " ".join(dynamics.symbols)),
        *("@reward_models", "cost" if mdp.minimize else "reward"),
        *("@nr_states", str(dynamics.states), "@nr_choices", str(dynamics.pairs), "@model"),
    ]
    chances, rewards = converted(dynamics.probability, _text), converted(dynamics.reward, _text)
    entries = [f"\t\t{y} : {p}" for y, p in zip(dynamics.successor.tolist(), chances, strict=True)]
    first_pair, first_entry = dynamics.first_pair.tolist(), dynamics.first_entry.tolist()
    action = model.action.tolist()
    for state in range(dynamics.states):
        ends = action[first_pair[state]] < 0
        lines.append(f"state {state} [0]" + " init" * (state == 0) + f" {TERMINAL}" * ends)
        for pair in range(first_pair[state], first_pair[state + 1]):
            lines.append(f"\taction {STAY if ends else names[action[pair]]} [{rewards[pair]}]")
            lines += entries[first_entry[pair] : first_entry[pair + 1]]
    losses = {
        "the states' names (they are numbered from 0, in order)": (
            list(map(str, model.states)) != list(map(str, range(dynamics.states)))
        ),
        "action names that are not one word": UNNAMED in names,
        "rewards by next state (each action keeps its expected reward)": (
            model.transition_reward is not None
        ),
        "that the numbers are costs to minimise": mdp.minimize,
    }
    lost = lost_header(mdp) + [what for what, happens in losses.items() if happens]
    return Written("\n".join(lines) + "\n", lost)


def _text(x: Number) -> str:
    if not isinstance(x, RatFunc):
        return str(x)
    return f"({_polynomial(x.num, x.names)})/({_polynomial(x.den, x.names)})"


def _polynomial(poly: Poly, names: Names) -> str:
    """Expanded, with each coefficient in brackets, as Storm itself writes."""
    return "+".join(
        f"({mpz(c)})" + "".join(f"*{n}^{k}" for n, k in zip(names, powers, strict=True) if k)
        for powers, c in terms(poly).items()
    )
