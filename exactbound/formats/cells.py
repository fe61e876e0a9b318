"""What the cells of a sheet mean: names, and numbers in a spreadsheet's spelling."""

import re
from collections.abc import Iterable, Sequence

from exactbound.errors import InvalidInput, InvalidNumber, quoted
from exactbound.formats.sheet import Sheet
from exactbound.model.labels import Label
from exactbound.numbers.coded import Coded
from exactbound.numbers.reading import numeral

_FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")
_NEGATIVE = re.compile(r"-[0-9]+([./][0-9]+)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_AS_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]{1,20}|([.,][0-9]{1,20})?[eE]\+[01][0-9])")
_THOUSANDS = {mark: re.compile(rf"[+−-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}") for mark in ".,"}
_GROUPED = re.compile(
    r"[+−-]?[1-9][0-9]{0,2}([.,'’ \u00a0\u202f])[0-9]{3}(\1[0-9]{3})*(?!\1)[.,][0-9]+"
)
_ACCOUNTED = re.compile(r"^\([$0-9.,]+\)$", re.MULTILINE)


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
        cell: int(cell) if _INTEGER.fullmatch(cell) else unguarded(cell)
        for cell in dict.fromkeys(cells)
    }
    texts = [cell for cell, name in names.items() if type(name) is str]
    floats = {cell: numeral(cell.replace(",", ".")) for cell in filter(_AS_FLOAT.fullmatch, texts)}
    if all(number.denominator == 1 for number in floats.values()):  # beside 1.5, 1.0 is a name
        names.update((cell, int(number)) for cell, number in floats.items())
    return names


def numbers_of(sheet: Sheet, columns: Sequence[str]) -> list[Coded]:
    """These columns as text that the number reader takes: one decimal point, and no grouping."""
    text = "\n".join(cell for column in columns for cell in sheet.columns[column].distinct)

    def refuse(cell: str, reason: str) -> InvalidNumber:
        column = next(c for c in columns if cell in sheet.columns[c].distinct)
        return InvalidNumber(
            f"{sheet.first_place(column, cell)}, {column}: {quoted(cell)} {reason}"
        )

    if not ("," in text or "(" in text or "'" in text or sheet.delimiter == ";"):
        return [sheet.columns[column] for column in columns]
    cells = [cell for column in columns for cell in sheet.columns[column].distinct]
    for cell in filter(_ACCOUNTED.fullmatch, cells if "(" in text else ()):
        raise refuse(cell, "may be an accountant's negative: write it without the brackets")
    grouped = {cell: match[1] for cell in cells if (match := _GROUPED.fullmatch(cell))}
    for mark, is_usual in ((".", sheet.delimiter != ";"), (",", False)):
        marked = [cell for cell in cells if mark in cell]
        doubtful = list(filter(_THOUSANDS[mark].fullmatch, marked))
        # A cell such as 0,5 shows that the mark is decimal, unless the other mark is in use too.
        shown = len(marked) > len(doubtful) or is_usual
        if doubtful and not (shown and ("," if mark == "." else ".") not in text):
            raise refuse(
                doubtful[0],
                f"has two readings: write {doubtful[0].replace(mark, '')} "
                f"if {quoted(mark)} marks thousands, or else {doubtful[0]}0",
            )

    def plain(cell: str) -> str:
        return unguarded(cell.replace(grouped[cell], "") if cell in grouped else cell).replace(
            ",", "."
        )

    return [sheet.columns[column].mapped(plain) for column in columns]
