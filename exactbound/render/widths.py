"""How wide LaTeX will set a formula, and where to break one that is too wide.

Widths are in em, and err on the wide side of Computer Modern's.
"""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\approx", r"\mid"}
_TEXT = {r"\text", r"\textup", r"\textit", r"\operatorname"}
_WIDTHS = {
    **dict.fromkeys(_RELATIONS, 1.35),
    **dict.fromkeys(["+", "-", r"\times", r"\pm"], 1.25),
    **dict.fromkeys("0123456789/*", 0.5),
    **dict.fromkeys("()[]'|.:;!fijlt", 0.4),
    **dict.fromkeys("MWm@", 1.1),
    **dict.fromkeys([r"\left", r"\right", r"\Bigl", r"\Bigr", r"\bigl", r"\bigr", r"\big"], 0.4),
    **dict.fromkeys([r"\max", r"\min", r"\log", r"\exp", r"\sum", r"\eqref"], 2.1),
    **dict.fromkeys([r"\gamma", r"\varepsilon", r"\pi", r"\delta", r"\|", r"\{", r"\}"], 0.6),
    **dict.fromkeys([r"\allowbreak", r"\displaystyle", "$"], 0.0),
    "w": 0.75,
    ",": 0.45,
    "\\ ": 0.35,
    r"\cdot": 0.75,
    r"\ldots": 1.5,
    "…": 1.5,
}
_SCRIPT_SCALE = 0.85


def width(latex: str, text: bool = False) -> float:
    """Of mathematics or, with `text`, of running text."""
    tokens = iter(_TOKEN.findall(latex))
    return sum(_item(token, tokens, text) for token in tokens)


def _item(token: str, rest: Iterator[str], text: bool) -> float:
    """The width of `token` with its arguments, which are taken from `rest`."""

    def argument(text: bool = text) -> float:
        return _item(next(rest, " "), rest, text)

    if token == "{":
        return sum(_item(inner, rest, text) for inner in iter(lambda: next(rest, "}"), "}"))
    if token == "$" and text:
        return sum(_item(inner, rest, False) for inner in iter(lambda: next(rest, "$"), "$"))
    if token == r"\frac":
        return max(argument(), argument()) + 0.3
    if token in "^_":
        return _SCRIPT_SCALE * argument() + 0.1
    if token in _TEXT:
        return argument(True) + 0.2
    if token == r"\eqref":
        argument()
    if token == " ":
        return 0.4 * text
    if token in _WIDTHS:
        return _WIDTHS[token]
    return 0.57 if token.isascii() and len(token) == 1 and token.islower() else 1.0 - 0.15 * text


def broken(latex: str, limit: float) -> list[str]:
    """Lines no wider than `limit`, if the formula's signs and commas allow it."""
    if width(latex) <= limit:
        return [latex]
    # Brackets that grow cannot span lines.
    latex = re.sub(r"\\(?:(l)eft|(r)ight)(?![A-Za-z])", r"\\Big\1\2", latex)
    lines: list[str] = []
    line: list[tuple[int, str, float]] = []
    for depth, chunk in _chunks(latex):
        line.append((depth, chunk, width(chunk)))
        while len(line) > 1 and sum(size for _, _, size in line) > limit:
            cut = _best_cut(line, limit)
            lines.append("".join(text for _, text, _ in line[:cut]))
            line = line[cut:]
    return [*lines, "".join(text for _, text, _ in line)]


def _best_cut(line: list[tuple[int, str, float]], limit: float) -> int:
    """The last of the shallowest places that leave a fair part of the line filled."""
    places = range(len(line) - 1, 0, -1)
    fair = [i for i in places if sum(size for _, _, size in line[:i]) > limit / 3]
    return min(fair or places, key=lambda i: line[i][0])


def _chunks(latex: str) -> Iterator[tuple[int, str]]:
    """The stretches between possible breaks, each with how deep in brackets it starts."""
    braces = brackets = depth = 0
    chunk, before, in_norm = "", "", False
    for token in _TOKEN.findall(latex):
        is_sign = token in ("+", "-", r"\big", r"\cdot") and before == " "
        if not braces and chunk.strip() and (is_sign or token in _RELATIONS or before == "\\ "):
            yield depth, chunk
            chunk, depth = "", 2 * (brackets + in_norm) - (not is_sign or token == r"\big")
        braces += (token == "{") - (token == "}")
        brackets += (token == "(") - (token == ")") if not braces else 0
        in_norm ^= token == r"\|" and not braces
        chunk, before = chunk + token, token
    yield depth, chunk
