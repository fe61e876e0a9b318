"""Things side by side multiply. Refuse those that a writer may have meant otherwise."""

import re
from itertools import pairwise

from exactbound.claims.language.places import Places
from exactbound.syntax.arithmetic import base_and_scripts, items
from exactbound.syntax.tree import Node, Unreadable

_SEPARATOR = re.compile(r"&|\$|\\\\|\\q?quad|\\[\[\]()]|\\(begin|end|label|tag)")
_BARE_STAR = re.compile(r"[^\^_{\s][*∗⋆]")


def check_neighbours(run: Node, places: Places) -> None:
    text = places.text
    for left, right in pairwise(run.args):
        gap = text[left.end : right.start]
        base, _ = base_and_scripts(right)
        if _SEPARATOR.search(gap):
            raise Unreadable(
                "this is set apart from what comes before it, so it has two readings: put * "
                "between factors, a comma between statements, and leave out an equation's number",
                right.start,
            )
        if _BARE_STAR.fullmatch(text[left.end - 2 : left.end]) and not places.is_place(right):
            raise Unreadable("this * has two readings: write V^* or V * ...", left.end - 1)
        is_bracketed = base.op == "group" and base.args[0].args[0] != "{"
        if is_bracketed and [x.op for x in items(base)] == ["NUMBER"] and len(gap) > 1:
            raise Unreadable(NUMBER_IN_BRACKETS, right.start)


NUMBER_IN_BRACKETS = (
    "a number in brackets has two readings: leave out an equation's, or put * first"
)
