"""What every model reader returns, and how the user's options are laid over it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Unpack

from exactbound.model.build import Transitions
from exactbound.model.mdp import MDP, Options
from exactbound.numbers.formula import brief, brief_range
from exactbound.numbers.interval import DISCOUNTS
from exactbound.numbers.ratfunc import GAMMA
from exactbound.syntax.arithmetic import spelled


class Source(NamedTuple):
    """A model as a file states it. Its numbers are not yet read."""

    rows: Transitions
    gamma: Any
    options: Options
    remark: str | None = None  # on what the format leaves unsaid, and how that was read

    def build(self, gamma: Any = None, **given: Unpack[Options]) -> MDP:
        options: Options = {**self.options, **given}
        own, extra = self.options.get("parameters"), given.get("parameters") or {}
        if isinstance(own, Mapping) and isinstance(extra, Mapping):
            replaced = {spelled(str(name)) for name in extra}
            kept = {name: side for name, side in own.items() if spelled(name) not in replaced}
            options["parameters"] = {**kept, **extra}
        return MDP.from_numbered(self.rows, self.gamma if gamma is None else gamma, **options)


class Written(NamedTuple):
    """A model in some format, and what of it that format cannot keep."""

    content: str | bytes
    lost: list[str]


def lost_header(mdp: MDP) -> list[str]:
    """What is lost in a format that holds nothing but transitions."""
    lost = [] if mdp.discount == GAMMA else [f"the discount {brief(mdp.discount)}"]
    for name, side in mdp.domain.only(mdp.symbols).items():
        if (name, side) != ("gamma", DISCOUNTS):
            lost.append(f"the range {brief_range(name, side)}")
    return lost + ["the notes"] * bool(mdp.notes)
