"""Run the grammar over one stretch of text, and say what was expected where it fails."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from exactbound import limits
from exactbound.syntax.tree import Node, Unreadable

# One character for one, so that offsets survive: a PDF's mathematical italics, and its dashes.
_PLAIN: dict[int, str | int] = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x1D400, 0x1D800)},
    **dict.fromkeys(map(ord, "−–‐‑"), "-"),
    **str.maketrans("∗ℎµ“”", '*hμ""'),
}
_OPERAND_ENDS = {
    *("NUMBER", "NAME", "STRING", "CLOSE", "PRIME", "STAR", "RAISED", "LOWERED"),
    *("_NORM_CLOSE", "_ABS_CLOSE"),
}
_STARRED = ("V", "Q", "pi", "mu", "sigma", "π", "μ", "σ")
_EXPECTED = {
    "NAME": "a number, a name or a bracket",
    "PLUS": "an operator",
    "RELATION": "a relation such as <=",
    "_GREEDY": "'greedy for'",
    "CLOSE": "a closing bracket",
    "_NORM_CLOSE": "the closing ||",
    "_ABS_CLOSE": "the closing |",
}


class _Roles(PostLex):
    """Decide whether a bar opens or closes, and whether a star multiplies or means optimal."""

    always_accept = ("BAR", "DOUBLE_BAR")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[str] = []
        before = Token("", "", start_pos=0, end_pos=0)
        for token in stream:
            if before.type == "_FRAC" and token.type == "NUMBER" and re.fullmatch(r"\d\d", token):
                yield Token.new_borrow_pos("NUMBER", token[0], token)  # \frac12
                token = Token.new_borrow_pos("NUMBER", token[1], token)
            if token.type in self.always_accept:
                kind = "_NORM" if token.type == "DOUBLE_BAR" else "_ABS"
                closes = opened[-1:] == [f"{kind}_OPEN"] and before.type in _OPERAND_ENDS
                closes = token.startswith("\\r") or (closes and not token.startswith("\\l"))
                token.type = f"{kind}_CLOSE" if closes else f"{kind}_OPEN"
            elif token.type == "TIMES" and (
                before.type in ("_CARET", "_UNDERSCORE", "OPEN")
                or (token in "*⋆" and before.end_pos == token.start_pos and _takes_star(before))
            ):
                token.type = "STAR"
            if token.type.endswith("OPEN"):
                opened.append(token.type)
            elif token.type.endswith("CLOSE") and opened:
                opened.pop()
            yield (before := token)


def _takes_star(token: Token) -> bool:
    return token.type == "NAME" and token.lstrip("\\BT") in _STARRED


class _NumberRoles(_Roles):
    """In a model's numbers q is a parameter like any other, and q*p a product."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def _parser(claims: bool) -> Lark:
    return Lark(
        files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["expression", "statements", "binding"] if claims else ["expression"],
        postlex=_Roles() if claims else _NumberRoles(),
        propagate_positions=True,
        maybe_placeholders=False,
    )


def parse(text: str, start: str = "expression", *, offset: int = 0, claims: bool = True) -> Node:
    """The unresolved tree of `text`, which begins at `offset` of a longer source."""
    if total := re.search(r"\\sum|\\mathbb\s*\{?E|[∑Σ]", text) if claims else None:
        advice = "write Q(x, pi(x)) for a policy's mean, and Q_V or BV for a mean over next states"
        raise Unreadable(
            f"sums and expectations are not in the language: {advice}", offset + total.start()
        )
    try:
        return _convert(_parser(claims).parse(text.translate(_PLAIN), start), offset, 0)
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise Unreadable(f"cannot read {text[at]!r}", offset + at) from None
    except UnexpectedToken as error:
        wanted = [words for kind, words in _EXPECTED.items() if kind in error.accepts]
        ended = error.token.type == "$END"
        found = "the end of the line" if ended else f"'{error.token[:40]}'"
        at = len(text.rstrip()) if ended else error.token.start_pos or 0
        expected = " or ".join(wanted[-2:]) or "the end of the line"
        raise Unreadable(f"expected {expected}, found {found}", offset + at) from None


def _convert(tree: Tree[Token] | Token, offset: int, depth: int) -> Node:
    if isinstance(tree, Token):
        start, end = tree.start_pos or 0, tree.end_pos or 0
        return Node(tree.type, (str(tree),), offset + start, offset + end)
    start, end = offset + tree.meta.start_pos, offset + tree.meta.end_pos
    if tree.data in ("group", "norm", "absolute", "fraction", "signed"):
        depth += 1
    if depth > limits.NESTING:
        raise Unreadable(f"nested more than {limits.NESTING} deep, which is the limit", start)
    children = tuple(_convert(child, offset, depth) for child in tree.children)
    return Node(str(tree.data), children, start, end)
