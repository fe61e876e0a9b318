"""A model as five columns. A state without rows is terminal, so a misspelt name must be caught."""

import csv
import io
import unicodedata
from collections.abc import Sequence

from gmpy2 import mpz, remove

from exactbound.errors import InvalidInput, InvalidModel, quoted
from exactbound.formats.cells import guarded, names_of, numbers_of, require_filled
from exactbound.formats.files import FilePath
from exactbound.formats.sheet import Header, header_word, named_columns, read_sheet
from exactbound.formats.source import Source, Written, lost_header
from exactbound.model.build import COLUMNS, numbered
from exactbound.model.labels import Label, Labels
from exactbound.model.mdp import MDP
from exactbound.numbers.formula import exact_text
from exactbound.numbers.ratfunc import Number, RatFunc

_SPELLINGS = {
    "state": "state idstatefrom statefrom fromstate from s",
    "action": "action idaction a",
    "next_state": "nextstate idstateto stateto tostate to next successor",
    "probability": "probability prob p",
    "reward": "reward r",
    "cost": "cost",
}
_KNOWN = {word: column for column, words in _SPELLINGS.items() for word in words.split()}
_NO_VALUE = {"NA", "N/A", "NaN", "nan", "NULL", "<NA>", "#N/A", "#REF!", "#NAME?", "#VALUE!"}


def _header(cells: list[str]) -> Header | None:
    found = {_KNOWN[word] for word in map(header_word, cells) if word in _KNOWN}
    if len(found) < 2:
        return None
    if {"reward", "cost"} <= found:
        raise InvalidInput("there is a column of rewards and one of costs: keep one")
    if missing := [c for c in COLUMNS if c not in found and (c != "reward" or "cost" not in found)]:
        raise InvalidInput(f"the header has no column {missing[0]}: expected {','.join(COLUMNS)}")
    return Header(named_columns(cells, _KNOWN))


def read(path: FilePath) -> Source:
    sheet = read_sheet(path, _header, ",".join(COLUMNS))
    require_filled(sheet, sheet.columns)
    paid = "cost" if "cost" in sheet.columns else "reward"
    sources, actions, targets = (sheet.columns[column] for column in COLUMNS[:3])
    state = names_of(sources.distinct + targets.distinct).__getitem__
    names = [sources.mapped(state), actions.mapped(names_of(actions.distinct).__getitem__)]
    names.append(targets.mapped(state))
    if fault := _misspelling(names[0].distinct, names[2].distinct):
        name, reason = fault
        column = names[0] if name in names[0].distinct else names[2]
        raise InvalidModel(f"{sheet.place(column.first(column.distinct.index(name)))}: {reason}")
    rows = numbered([*names, *numbers_of(sheet, ["probability", paid])], None, sheet.place)
    ends = [quoted(rows.states[x]) for x in rows.terminal[:10]] + ["..."] * (
        len(rows.terminal) > 10
    )
    remark = f"states without rows are terminal: {', '.join(ends)}" if ends else None
    return Source(rows, None, {"minimize": paid == "cost"}, remark)


def _misspelling(sources: Sequence[Label], targets: Sequence[Label]) -> tuple[Label, str] | None:
    """A name that looks like a slip, and why. A state that is both left and entered is real."""
    left, entered = set(sources), set(targets)
    for name in sorted(_NO_VALUE & (entered - left)):
        return name, f"the next_state is missing: the cell holds {quoted(name)}"
    names = dict.fromkeys([*sources, *targets])
    if set(map(type, names)) == {int}:
        return None
    alike: dict[str, Label] = {}
    for name in names:
        twin = alike.setdefault(_likeness(name), name)
        if twin is not name and not all(x in left and x in entered for x in (name, twin)):
            how = "case" if str(name).lower() == str(twin).lower() else "spacing or spelling"
            return name if twin in left and twin in entered else twin, (
                f"the states {quoted(twin)} and {quoted(name)} differ only by {how}: "
                "spell one state one way, or rename one of two"
            )
    return None


def _likeness(name: Label) -> str:
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(text.replace("\u200b", "").replace("\ufeff", "").split()).removesuffix(".0")


def _number_cell(x: Number) -> str:
    """A decimal where there is a short one, since a spreadsheet takes 1/2 for a date."""
    if not isinstance(x, RatFunc) and x.denominator > 1:
        rest, twos = remove(x.denominator, 2)
        rest, fives = remove(rest, 5)
        if rest == 1 and (places := max(twos, fives)) <= 15:
            digits = str(mpz(abs(x) * 10**places)).zfill(places + 1)
            return f"{'-' * (x < 0)}{digits[:-places]}.{digits[-places:]}"
    text = exact_text(x)
    if len(text) >= csv.field_size_limit():
        raise InvalidModel(f"a number has {len(text):,} characters, too many for a cell: use JSON")
    return guarded(text)


def _name_cell(name: Label) -> str:
    return guarded(" ".join(str(name).splitlines()).strip())


def _as_read_back(names: Labels) -> list[Label]:
    cells = list(map(_name_cell, names))
    back = list(map(names_of(cells).__getitem__, cells))
    if "" in back or len(set(back)) < len(back):
        raise InvalidModel("some names would be empty or alike in a CSV file: use JSON")
    return back


def write(mdp: MDP) -> Written:
    rows, lost = mdp.listed(), lost_header(mdp)
    states, actions = _as_read_back(rows.states), _as_read_back(rows.actions)
    sources, targets = ([states[x] for x in set(c.tolist())] for c in (rows.source, rows.target))
    if fault := _misspelling(sources, targets):
        raise InvalidModel(f"a CSV file of this model would be refused ({fault[1]}): use JSON")
    if len({*sources, *targets}) < len(states):
        lost.append("the terminal states that no row leads to")
    pairs = zip([*rows.states, *rows.actions], states + actions, strict=True)
    if any(name != back and name != str(back) for name, back in pairs):
        lost.append("the exact form of some names")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*COLUMNS[:4], "cost" if mdp.minimize else "reward"])
    writer.writerows(rows.spelled(_name_cell, _number_cell))
    return Written(text.getvalue(), lost)
