"""Which words are names, and which scripts belong to them. A typo never becomes a variable."""

import re

from exactbound.syntax.arithmetic import ACCENTS, base_and_scripts, spelled, take_name, unwrapped
from exactbound.syntax.tree import Node, Unreadable

REALS = ("eps", "delta", "alpha", "eta", "c", "h")
POLICIES = ("pi", "mu", "sigma")
CONSTANT_FUNCTIONS = ("sqrt", "log", "exp")
FUNCTIONS = {name: name for name in ("span", "max", "min", "abs", *CONSTANT_FUNCTIONS)} | {
    "sp": "span",
    "sup": "max",
    "inf": "min",
    "ln": "log",
}
TABLE = re.compile(r"([UVWQ])(\d*)")
BACKUPS = re.compile(r"([BT])([BT]*(?:[UVWQ]\d*|[vq])?)")
# Other subscripts carry a meaning in papers, as in V_star and pi_Q, which a free name would lose.
_INDEX = re.compile(rf"\d+|[a-z]([+-]\d+)?|old|new|{'|'.join(ACCENTS)}")


def is_reserved(name: str) -> bool:
    stem = re.split("['_]", name)[0]
    return bool(TABLE.fullmatch(stem) or BACKUPS.fullmatch(stem)) or stem in (
        *POLICIES, *FUNCTIONS, "gamma",
    )  # fmt: skip


def word_of(tree: Node) -> str:
    """The word that a name starts with, without its scripts; empty for anything else."""
    base, _ = base_and_scripts(unwrapped(tree))
    return spelled(base.args[0]) if base.op == "NAME" else ""


def is_index(tree: Node) -> bool:
    """Whether a subscript is no table: it numbers one, as in V_1 and Q_{k+1}, or is a mistake."""
    return not any(
        part.op == "NAME"
        and (TABLE.match(word := spelled(part.args[0])) or BACKUPS.fullmatch(word))
        for part in tree.walk()
    )


def indexed_name(base: Node, scripts: list[Node]) -> str:
    """The name of a table or a policy, whose scripts are taken off the front of `scripts`."""
    stem = match.expand(r"\1_\2").rstrip("_") if (match := TABLE.fullmatch(base.args[0])) else None
    scripts[:] = map(_with_plain_index, scripts)
    name = take_name(base.becomes("NAME", stem or base.args[0]), scripts, any_index=True)
    for index in name.replace("'", "").split("_")[1:]:
        if not _INDEX.fullmatch(index):
            raise Unreadable(
                f"the subscript '{index}' would only make a new name: number tables and policies "
                "as in V_1, V_k or V_{k+1}, and say what they are in a given",
                base.start,
            )
    return name


def _with_plain_index(script: Node) -> Node:
    index = unwrapped(script.args[0]) if script.op == "subscript" else script
    if index.op == "sum" and [part.op for part in index.args[::2]] == ["NAME", "NUMBER"]:
        return script.becomes(
            "subscript", index.becomes("NAME", "".join(p.args[0] for p in index.args))
        )
    return script


def policy_name(tree: Node, following: list[Node] | None = None) -> str:
    """A policy's name. In V^pi_1 the scripts `following` it are its own, and are taken."""
    base, scripts = base_and_scripts(unwrapped(tree))
    if word_of(tree) not in POLICIES:
        raise Unreadable("expected a policy: pi, mu or sigma", tree.start)
    own = scripts if scripts or following is None else following
    if own is following and base.args[0][0] == "\\" and own and own[0].op == "subscript":
        raise Unreadable(r"this subscript has two readings: write V^{\pi_1}", own[0].start)
    name = spelled(base.args[0]) if _starts_with_star(own) else indexed_name(base, own)
    if _starts_with_star(own) and not name.endswith(ACCENTS):
        own.pop(0)
        name += "*"
    if scripts:
        raise Unreadable("this script means nothing on a policy", scripts[0].start)
    return name


def _starts_with_star(scripts: list[Node]) -> bool:
    return bool(scripts) and scripts[0].op != "PRIME" and unwrapped(scripts[0].args[0]).op == "STAR"
