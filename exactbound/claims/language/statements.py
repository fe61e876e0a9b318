"""What follows given, show, bound and let."""

from itertools import chain, pairwise

from exactbound.claims.language.claim import names_in, sort_of
from exactbound.claims.language.names import POLICIES, REALS, TABLE, policy_name, word_of
from exactbound.claims.language.places import Places
from exactbound.claims.language.terms import Terms
from exactbound.syntax.arithmetic import base_and_scripts, items, spelled, unwrapped
from exactbound.syntax.tree import Node, Unreadable

_SIGNS = {
    **dict.fromkeys(("≤", "⩽", "≦", r"\le", r"\leq", r"\leqslant"), "<="),
    **dict.fromkeys(("≥", "⩾", "≧", r"\ge", r"\geq", r"\geqslant"), ">="),
    **dict.fromkeys(("==", ":=", r"\coloneqq"), "="),
    r"\lt": "<",
    r"\gt": ">",
    "≈": "~=",
    r"\approx": "~=",
}


def statements(tree: Node, terms: Terms, *, assumed: bool) -> list[tuple[Node, ...]]:
    """One tuple for each statement on a line; a chain has a relation for each step."""
    found = []
    for statement in tree.args:
        if statement.op == "forall":
            _check_quantifier(statement, terms.places, assumed)
        else:
            terms.places.start_statement()
            found += _table_of_statements(statement, terms) or [_statement(statement, terms)]
    for first, second in pairwise(found):
        if (
            _could_share_ends(first, second)
            and "and" not in terms.places.text[first[-1].end : second[0].start]
        ):
            raise Unreadable(
                "a <= x, y <= b has two readings: give both ends for each, or write 'and'",
                second[0].start,
            )
    return found


def _table_of_statements(tree: Node, terms: Terms) -> list[tuple[Node, ...]]:
    """V^* ~= {s1: 1.5, s2: 2} is a statement for each entry."""
    if tree.op != "chain" or len(tree.args) != 3 or not _is_mapping(tree.args[2]):
        return []
    table, sign = (
        terms.resolve(tree.args[0]),
        _SIGNS.get(tree.args[1].args[0], tree.args[1].args[0]),
    )
    if terms.places.model is None or not sort_of(table):
        raise Unreadable("a list of entries needs a model line, and a table before it", tree.start)
    entries = _entries(tree.args[2], [], 2 if sort_of(table) == "Q" else 1, False, terms)
    return [
        (_relation(sign, x.becomes("at", table, *labels), x, terms),)
        for labels, x in (e.args for e in entries)
    ]


def _is_mapping(tree: Node) -> bool:
    return tree.op == "group" and any(item.op == "entry" for item in items(tree))


def _could_share_ends(first: tuple[Node, ...], second: tuple[Node, ...]) -> bool:
    if len(first) > 1 or len(second) > 1 or {first[0].op, second[0].op} != {"relation"}:
        return False
    (sign, low, x), (other_sign, y, high) = first[0].args, second[0].args
    are_names = x != y and x.op == y.op and x.op in ("symbol", "table")
    return (
        are_names
        and sign[0] == other_sign[0] != "="
        and not names_in(chain(low.walk(), high.walk()))
    )


def _check_quantifier(tree: Node, places: Places, assumed: bool) -> None:
    """Everything is for all already, so `for all` is dropped wherever that keeps the meaning."""
    for binder in tree.args:
        letter = places.letter(binder)
        if places.is_in_model(letter):
            raise Unreadable(f"{letter} is a name in the model: use another letter", binder.start)
        is_name = TABLE.fullmatch(word := word_of(binder)) or word in (*POLICIES, *REALS, "gamma")
        if letter not in ("x", "s", "a", *places.free.values()) and (assumed or not is_name):
            where = "in a given, " * assumed
            raise Unreadable(f"{where}'for all' takes only the free state and action", binder.start)


def _side(tree: Node, terms: Terms) -> Node:
    terms.places.start_side()
    return terms.resolve(tree)


def _statement(tree: Node, terms: Terms) -> tuple[Node, ...]:
    if tree.op == "optimal":
        return (tree.becomes("optimal", policy_name(tree.args[0])),)
    if tree.op == "greedy":
        table = terms.resolve(tree.args[1])
        if not sort_of(table):
            raise Unreadable("a policy is greedy for a table, not a number", table.start)
        return (tree.becomes("greedy", policy_name(tree.args[0]), table),)
    if tree.op == "within":
        value, opener, low, high, closer = tree.args
        sides = [_side(side, terms) for side in (low, value, high)]
        signs = ["<=" if bracket.args[0] in "[]" else "<" for bracket in (opener, closer)]
        if opener.args[0] not in "([" or closer.args[0] not in ")]":
            raise Unreadable("expected an interval such as [0, 1)", opener.start)
    else:
        sides = [_side(side, terms) for side in tree.args[::2]]
        signs = [_SIGNS.get(sign.args[0], sign.args[0]) for sign in tree.args[1::2]]
    return tuple(
        _relation(sign, left, right, terms)
        for sign, (left, right) in zip(signs, pairwise(sides), strict=True)
    )


def _relation(sign: str, left: Node, right: Node, terms: Terms) -> Node:
    if sign == "~=":
        if terms.places.model is None:
            raise Unreadable(
                "~= compares one model's value with digits: add a model line", left.end
            )
        if printed_digits(right) is None:
            left, right = right, left
        if printed_digits(right) is None:
            raise Unreadable("one side of ~= must be plain digits, such as -8.57", left.start)
    return terms.well_sorted(Node("relation", (sign, left, right), left.start, right.end))


def printed_digits(tree: Node) -> str | None:
    """The digits of a number that may have a minus sign; None for any other formula."""
    tree = tree.args[0] if tree.op == "negative" else tree
    return str(tree.args[0]) if tree.op == "number" else None


def let_name(tree: Node, terms: Terms) -> Node:
    """The left side of a let: a table, a symbol or policy(name)."""
    base, _ = base_and_scripts(tree.args[0])
    if tree.args[1].args[0] not in ("=", ":="):
        raise Unreadable("expected = in a let", tree.args[1].start)
    if base.op == "NAME" and spelled(base.args[0]) in POLICIES:
        return base.becomes("policy", policy_name(tree.args[0]))
    name = terms.resolve(tree.args[0])
    if name.op not in ("table", "symbol"):
        raise Unreadable("let gives a value to a table, a policy or a number", name.start)
    return name


def let_value(name: Node, tree: Node, terms: Terms) -> Node:
    """The right side: a formula, uniform(), or mapping(entry(labels, formula)...)."""
    is_policy = name.op == "policy"
    if is_policy and terms.places.label(tree) == "uniform":
        return tree.becomes("uniform")
    if _is_mapping(tree):
        if name.op == "symbol":
            raise Unreadable(f"{name.args[0]} is a number, not a table", tree.start)
        depth = 2 if is_policy or name.args[0] == "Q" else 1
        return tree.becomes("mapping", *_entries(tree, [], depth, is_policy, terms))
    if is_policy:
        raise Unreadable("expected {state: action, ...} or uniform", tree.start)
    value = terms.resolve(tree)
    if sort_of(value) not in (None, sort_of(name)):
        raise Unreadable("this mixes sorts: the two sides of the let differ", value.start)
    return value


def _entries(tree: Node, keys: list[Node], depth: int, is_policy: bool, terms: Terms) -> list[Node]:
    if len(keys) == depth:
        value = terms.resolve(tree)
        if sort_of(value):
            raise Unreadable("an entry is a number, not a table", value.start)
        return [tree.becomes("entry", tuple(terms.places.named(keys)), value)]
    if is_policy and keys and tree.op != "group":
        certain = tree.becomes("number", "1")
        return [tree.becomes("entry", tuple(terms.places.named([*keys, tree])), certain)]
    found: dict[tuple[str, ...], Node] = {}
    for item in items(tree) if tree.op == "group" else [tree]:
        if item.op != "entry":
            kind = "action" if keys else "state"
            raise Unreadable(f"expected {{{kind}: value, ...}}", item.start)
        key = unwrapped(item.args[0])
        is_pair = key.op == "group" and not keys and depth == len(items(key)) == 2
        more = list(items(key)) if is_pair else [item.args[0]]
        for entry in _entries(item.args[1], [*keys, *more], depth, is_policy, terms):
            if found.setdefault(entry.args[0], entry) is not entry:
                raise Unreadable(f"a second entry for {', '.join(entry.args[0])}", item.start)
    return list(found.values())
