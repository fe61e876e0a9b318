"""Split a text into claims and lines, and read each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from exactbound.claims.language.claim import Claim, Source, names_in
from exactbound.claims.language.names import is_reserved
from exactbound.claims.language.places import Places
from exactbound.claims.language.statements import let_name, let_value, statements
from exactbound.claims.language.terms import Terms
from exactbound.errors import InvalidClaim, InvalidInput, InvalidNumber
from exactbound.formats.files import naming
from exactbound.formats.models import read_source
from exactbound.model.mdp import MDP
from exactbound.syntax.arithmetic import base_and_scripts, spelled, take_name
from exactbound.syntax.parser import parse
from exactbound.syntax.tree import Node, Unreadable

_KEYWORDS = ("claim", "given", "show", "bound", "real", "discount", "expect", "model", "let")
_KEYWORD = rf"(?i:{'|'.join(_KEYWORDS)})\b:?"
_COMMENT = re.compile(r'"[^"\n]*"|(#.*|(?:^|(?<=[^\d\s])[ \t])[ \t]*%.*|\ufeff)', re.MULTILINE)
# A line ends at a semicolon too, except in a title, where only one before a keyword counts.
_LINE = re.compile(
    rf'[^\S\n]*(?:(?i:claim)\b(?:[^;\n]|;(?!\s*{_KEYWORD}))*|(?:"[^"\n]*"|\\.|[^;\n])+)'
)
_LAYOUT = r"(?:[\s$&]|\\\\|\\q?quad|\\[\[\]]|\\(?:begin|end)\{[^{}]*\})"
_RELATION = r"[<>=≤≥⩽⩾≦≧≈]|~=|\\(?:le|ge|lt|gt|approx)(?:q|qslant)?(?![a-z])"
_CONTINUES = re.compile(rf"{_LAYOUT}*(?:{_RELATION}|\.?\s*\Z)|\s*&{_LAYOUT}*[-+−]")
_UNFINISHED = re.compile(rf"(?:\A|[-+−,]|{_RELATION}){_LAYOUT}*\Z")


@dataclass
class _Line:
    keyword: str
    at: int  # of the keyword
    start: int  # of what follows it
    end: int


def read_claims(text: str, source: str = "<text>", folder: Path | None = Path()) -> list[Claim]:
    """Every claim in `text`. Model paths are relative to `folder`; None forbids model lines."""
    origin = Source(source, text.replace("\r\n", "\n").replace("\r", "\n"))
    # Comments become spaces, so that every offset still points into the user's text.
    bare = _COMMENT.sub(lambda m: " " * len(m[0]) if m[1] else m[0], origin.text)
    try:
        groups: list[list[_Line]] = []
        for line in _lines(bare):
            if line.keyword == "claim" or not groups:
                groups.append([])
            groups[-1].append(line)
        claims = [_claim(group, bare, origin, folder) for group in groups]
    except Unreadable as error:
        raise origin.error(error.message, error.offset) from None
    if not claims:
        raise InvalidClaim(f"{source}: there is no claim here; try 'show V^pi <= V^*'")
    return [replace(c, name=c.name or f"Claim {i}") for i, c in enumerate(claims, 1)]


def _lines(text: str) -> Iterator[_Line]:
    line: _Line | None = None
    for match in _LINE.finditer(text):
        if not (words := match[0].strip()):
            continue
        at = match.end() - len(match[0].lstrip())
        keyword = re.match(_KEYWORD, words)
        if line and line.keyword in ("given", "show", "bound", "let") and not keyword:
            before = text[line.start : line.end]
            is_open = sum(map(before.count, "({")) > sum(map(before.count, ")}"))
            if is_open or _CONTINUES.match(words) or _UNFINISHED.search(before[-200:]):
                if ";" in text[line.end : at]:
                    raise Unreadable("a ; ends the line here: remove it", text.index(";", line.end))
                line.end = match.end()
                continue
        if not keyword:
            raise Unreadable(f"expected a line to start with one of: {', '.join(_KEYWORDS)}", at)
        if line:
            yield line
        line = _Line(keyword[0].lower().rstrip(":"), at, at + keyword.end(), match.end())
    if line:
        yield line


def _claim(lines: list[_Line], text: str, origin: Source, folder: Path | None) -> Claim:
    def each(keyword: str) -> list[_Line]:
        return [line for line in lines if line.keyword == keyword]

    def words(keyword: str) -> str:
        if len(found := each(keyword)) > 1:
            raise Unreadable(f"a second {keyword} line in one claim", found[1].at)
        return text[found[0].start : found[0].end].strip() if found else ""

    def tree(line: _Line, start: str) -> Node:
        return parse(text[line.start : line.end], start, offset=line.start)

    if stray := re.search(r"\b(given|show)\b.*[<>=≤≥]", words("claim")):
        raise Unreadable(f"start a new line, or put a ; before '{stray[1]}'", lines[0].start)
    if (expect := words("expect")) not in ("proved", "refuted") and each("expect"):
        raise Unreadable("expected 'expect refuted' or 'expect proved'", each("expect")[0].at)
    reals = [name for line in each("real") for name in _declared(text, line)]
    discounts = _declared(text, each("discount")[0], "gamma") if words("discount") else ["gamma"]
    if len(discounts) > 1 or discounts[0] in reals:
        raise Unreadable(
            "the discount takes one name, which is not a real's", each("discount")[0].at
        )
    terms = Terms(Places(text), reals, discounts[0])

    lets = [tree(line, "binding") for line in each("let")]
    if each("model"):
        terms.places.model = _model(
            words("model"), each("model")[0], folder, _plain_lets(lets, text)
        )
        terms.reals = [*reals, *terms.places.model.domain.ranges.keys() - {"gamma"}]
        if discounts[0] in terms.reals:
            raise Unreadable(f"{discounts[0]} is a symbol of the model", each("discount")[0].at)
    elif lets:
        raise Unreadable("let needs a model line; for all models, use given", lets[0].start)
    bindings = _bindings(lets, terms)

    givens: list[Node] = []
    shows: list[tuple[Node, ...]] = []
    for line in lines:
        terms.places.start_statement()
        if line.keyword == "given":
            givens += sum(statements(tree(line, "statements"), terms, assumed=True), ())
        elif line.keyword == "show":
            shows += statements(tree(line, "statements"), terms, assumed=False)
        elif line.keyword == "bound":
            target = terms.resolve(tree(line, "expression"))
            shows.append((target.becomes("bound", target),))
    if not shows:
        raise Unreadable("this claim has no show or bound line", lines[0].at)
    used = names_in(part for s in (*givens, *sum(shows, ())) for part in s.walk())
    givens += [Node("optimal", (name,)) for name in used if name.endswith("*")]
    return Claim(
        words("claim"), origin, lines[0].at, lines[-1].end, tuple(dict.fromkeys(givens)),
        tuple(shows), tuple(reals), discounts[0], expect or "proved", terms.places.model, bindings,
    )  # fmt: skip


def _declared(text: str, line: _Line, allowed: str = "") -> list[str]:
    names = []
    for match in re.finditer(r"[^\s,$]+", text[line.start : line.end]):
        at = line.start + match.start()
        base, scripts = base_and_scripts(parse(match[0], offset=at))
        name = take_name(base, scripts) if base.op == "NAME" else ""
        if scripts or not name or (is_reserved(name) and name != allowed):
            raise Unreadable(f"'{match[0]}' cannot be the name of a number", at)
        names.append(name)
    if not names:
        raise Unreadable("expected a name", line.start)
    return names


def _plain_lets(lets: list[Node], text: str) -> dict[str, str]:
    """The lets that could be for a model's symbols."""
    named = ((tree.args[0].args[0], tree.args[2]) for tree in lets if tree.args[0].op == "NAME")
    return {spelled(n): text[x.start : x.end] for n, x in named if not is_reserved(spelled(n))}


def _model(path: str, line: _Line, folder: Path | None, lets: dict[str, str]) -> MDP:
    if folder is None:
        raise Unreadable("a model line is not allowed here", line.at)
    path = path.strip('"')
    try:
        with naming(path := path if path.startswith("gym:") else str(folder / path)):
            source = read_source(path)
            gamma = "symbolic" if source.gamma is None else None
            try:
                return source.build(gamma)
            except InvalidNumber:  # a CSV file cannot declare its symbols, so a let may
                return source.build(gamma, parameters={n: f"[{x}, {x}]" for n, x in lets.items()})
    except InvalidInput as error:
        raise Unreadable(str(error), line.start + 1) from None


def _bindings(lets: list[Node], terms: Terms) -> tuple[tuple[Node, Node], ...]:
    """The lets. Those for gamma and the model's own symbols go straight into the model."""
    found: dict[Node, Node] = {}
    for tree in lets:
        name, written = let_name(tree, terms), terms.places.label(tree.args[2])
        if name in found:
            raise Unreadable(f"a second let for {name.args[-1]}", name.start)
        if terms.places.model is None or name.args[0] not in terms.places.model.domain.ranges:
            found[name] = let_value(name, tree.args[2], terms)
            continue
        found[name] = Node("number", (written,))
        try:
            if name.args[0] == "gamma":
                terms.places.model = terms.places.model.with_gamma(written)
            elif written != "symbolic":
                terms.places.model = terms.places.model.subs({name.args[0]: written})
                found[name] = terms.resolve(tree.args[2])
        except InvalidInput as error:
            raise Unreadable(str(error), tree.args[2].start) from None
    ranges = terms.places.model.domain.ranges if terms.places.model else {}
    return tuple((name, value) for name, value in found.items() if name.args[0] not in ranges)
