"""What the cells of a sheet mean: names, and numbers in a spreadsheet's spelling."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from unicodedata import normalize

from exactbound.errors import InvalidInput, InvalidNumber, quoted
from exactbound.formats.sheet import Sheet
from exactbound.model.labels import Label
from exactbound.numbers.coded import Coded

_FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")
_NEGATIVE = re.compile(r"-[0-9]+([./][0-9]+)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_AS_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]{1,20}|([.,][0-9]{1,20})?[eE]\+[01][0-9])")
_THOUSANDS = {mark: re.compile(rf"[+−-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}") for mark in ".,"}
# Thousands that can be nothing else: beside a decimal mark, in two groups, or set off by a space.
_GROUPED = re.compile(
    r"[+−-]?[1-9][0-9]{0,2}(?=[.,][0-9]{3}[.,]|[^.,])([.,'’ \u00a0\u202f])"
    r"[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?"
)
_UNUSUAL = ",('’ \u00a0\u202f"  # without any of these, a number is ready to be read
_ACCOUNTED = re.compile(r"\([$0-9.,]+\)")


def guarded(text: str) -> str:
    """`text` as a cell that no spreadsheet will run as a formula. `unguarded` undoes this.

    >>> guarded("=1+1"), guarded("-3"), unguarded("'=1+1")
    ("'=1+1", '-3', '=1+1')
    """
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def require_filled(sheet: Sheet, columns: Iterable[str]) -> None:
    for column in columns:
        if "" in sheet.columns[column].distinct:
            raise InvalidInput(f"{sheet.first_place(column, '')}: the {column} is missing")


def names_of(cells: Iterable[str]) -> dict[str, Label]:
    """The name that each cell stands for. Whole numbers are ids, even if saved as floats.

    >>> names_of(["1", "2.0", "1e+05", "007", "end"])
    {'1': 1, '2.0': 2, '1e+05': 100000, '007': '007', 'end': 'end'}
    """
    names: dict[str, Label] = {
        cell: int(cell) if _INTEGER.fullmatch(cell) else normalize("NFC", unguarded(cell))
        for cell in dict.fromkeys(cells)
    }
    texts = [cell for cell, name in names.items() if type(name) is str]
    floats = {cell: Fraction(cell.replace(",", ".")) for cell in filter(_AS_FLOAT.fullmatch, texts)}
    if all(number.denominator == 1 for number in floats.values()):  # beside 1.5, 1.0 is a name
        names.update((cell, int(number)) for cell, number in floats.items())
    return names


def numbers_of(sheet: Sheet, columns: Sequence[str]) -> list[Coded]:
    """These columns as text that the number reader takes: one decimal point, and no grouping."""
    cells = [cell for column in columns for cell in sheet.columns[column].distinct]
    if sheet.delimiter != ";" and not any(map("".join(cells).__contains__, _UNUSUAL)):
        return [sheet.columns[column] for column in columns]
    ungrouped = {
        cell: cell.replace(match[1], "") if (match := _GROUPED.fullmatch(cell)) else unguarded(cell)
        for cell in cells
    }
    if doubt := _doubtful_number(list(ungrouped.values()), sheet.delimiter):
        cell = next(cell for cell, plain in ungrouped.items() if plain == doubt[0])
        column = next(c for c in columns if cell in sheet.columns[c].distinct)
        place = sheet.first_place(column, cell)
        raise InvalidNumber(f"{place}, {column}: {quoted(cell)} has two readings: {doubt[1]}")
    return [sheet.columns[c].mapped(lambda x: ungrouped[x].replace(",", ".")) for c in columns]


def _doubtful_number(cells: list[str], delimiter: str) -> tuple[str, str] | None:
    """A cell that has two readings, and how to write each."""
    for cell in filter(_ACCOUNTED.fullmatch, cells):
        return cell, "write it without the brackets, and with a minus if they mean one"
    marked = {mark: [cell for cell in cells if mark in cell] for mark in ".,"}
    for mark, other in (".,", ",."):
        doubtful = list(filter(_THOUSANDS[mark].fullmatch, marked[mark]))
        # A cell such as 0,5 shows that its mark is decimal, unless the other mark is in use too.
        shown = len(marked[mark]) > len(doubtful) or (mark == "." and delimiter != ";")
        if doubtful and (marked[other] or not shown):
            cell = doubtful[0]
            return cell, f"write {cell.replace(mark, '')} for thousands, or else {cell}0"
    return None
