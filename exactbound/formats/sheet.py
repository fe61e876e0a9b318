"""Delimited text as people, spreadsheets, R and pandas save it: find the header, read the cells."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np

from exactbound import limits, progress
from exactbound.errors import InvalidInput, quoted
from exactbound.formats.files import FilePath, open_text
from exactbound.numbers.coded import Coded
from exactbound.numbers.column import Ints

_DELIMITERS = ",;\t| "
_BATCH = 200  # rows; more at a time would wake the garbage collector
_REMEMBERED = 20_000  # different numbers; past this, reading one twice beats looking it up
_NAMES = ("state", "action", "next_state")
_REMARKS = re.compile(r"notes?|comments?|remarks?|description|unnamed\d+")
_INDEX = re.compile(r"|x|x1|1|id|no|nr|index|idx|row(id|names?|number)?|unnamed\d+")

SKIPPED, BLANK = "(skipped)", "(blank)"  # columns that are not read; a blank one must stay so


class Header(NamedTuple):
    columns: list[str]  # what each holds
    is_data: bool = False  # the file has no header, and this line is its first row


HeaderRule = Callable[[list[str]], Header | None]  # None for a line that is no header


@dataclass(frozen=True)
class Sheet:
    """The cells of a file by column, as text, without its blank rows."""

    columns: Mapping[str, Coded]
    lines: Ints
    delimiter: str

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def first_place(self, column: str, cell: str) -> str:
        cells = self.columns[column]
        return self.place(cells.first(cells.distinct.index(cell)))


def header_word(cell: str) -> str:
    """A header without its case, spacing and punctuation: "Next State" is nextstate."""
    return re.sub(r"[\W_]", "", cell.casefold())


def named_columns(cells: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """What each header names. `known` maps header words to columns; any other is refused."""
    words = list(map(header_word, cells))
    first = next(i for i, word in enumerate(words) if word in known)
    columns: list[str] = []
    for position, (cell, word) in enumerate(zip(cells, words, strict=True)):
        if word in known:
            if known[word] in columns:
                twin = cells[columns.index(known[word])]
                raise InvalidInput(
                    f"the columns {quoted(twin)} and {quoted(cell)} both give the {known[word]}"
                )
            columns.append(known[word])
        elif _REMARKS.fullmatch(word) or (position < first and _INDEX.fullmatch(word)):
            columns.append(SKIPPED)
        elif cell:
            raise InvalidInput(
                f"the unknown column {quoted(cell)} could change the meaning of the rows: "
                'remove it, or rename it to "notes"'
            )
        else:
            columns.append(BLANK)
    return columns


def read_sheet(path: FilePath, rule: HeaderRule, expected: str) -> Sheet:
    """`expected` is a header to show to someone whose file has none."""
    with open_text(path) as file:
        top = list(islice(file, limits.TITLE_LINES))
        start, delimiter, columns = _find_header(top, rule, expected)
        reader = csv.reader(chain(top[start:], file), delimiter=delimiter, skipinitialspace=True)
        try:
            cells, lines = _read_cells(_batches(reader, start, columns), columns)
        except csv.Error as error:
            raise InvalidInput(f"line {start + reader.line_num}: {error}") from None
        sheet = Sheet(cells, lines, delimiter)
        if not len(lines):
            raise InvalidInput("there are no rows below the header")
        return sheet


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _find_header(top: list[str], rule: HeaderRule, expected: str) -> tuple[int, str, list[str]]:
    """The number of lines above the data, the delimiter, and what each column holds."""
    fault: InvalidInput | None = None  # of a line that is nearly a header, or may be a title
    lone = None  # one word such as "Values" is a header only if no better one follows
    titled = False
    for number, line in enumerate(top):
        for delimiter in [d for d in _DELIMITERS if d in line] or ",":
            try:
                header = rule(cells) if any(cells := _split(line, delimiter)) else None
            except InvalidInput as error:
                if fault is None and delimiter != " ":
                    fault = InvalidInput(f"line {number + 1}: {error}")
                continue
            if header and header.is_data and not titled:
                return number, delimiter, header.columns
            if header and not header.is_data and len(cells) == 1:
                lone = lone or (number + 1, delimiter, header.columns)
            elif header and not header.is_data:
                # R's write.table numbers the rows in quotes, and gives that column no header.
                below = "".join(top[number + 1 : number + 2])
                numbered = below.startswith(f'"1"{delimiter}') and line.startswith('"')
                numbered &= len(_split(below, delimiter)) == len(cells) + 1
                return number + 1, delimiter, [SKIPPED] * numbered + header.columns
        titled |= bool(line.strip(_DELIMITERS + "\n")) and not line.startswith("#")
    if lone:
        return lone
    if not any(map(str.strip, top)):
        raise InvalidInput("the file is empty")
    raise fault or InvalidInput(f"found no header: the first line should be {expected}")


def _batches(reader: Any, above: int, columns: list[str]) -> Iterator[tuple[Any, Iterable[int]]]:
    """Some rows at a time, by column, with their line numbers. All have the header's width."""
    width, line = len(columns), above + 1
    blank = [i for i, column in enumerate(columns) if column == BLANK]
    while rows := list(islice(reader, _BATCH)):
        progress.step("reading lines", line)
        lines: Sequence[int] = range(line, above + reader.line_num + 1)
        regular = len(lines) == len(rows) and set(map(len, rows)) == {width} and all(map(any, rows))
        if blank or not regular:
            kept = {}
            for row in rows:
                if (fitted := _fitted(row, width, blank, line)) is not None:
                    kept[line] = fitted
                line += 1 + sum(cell.count("\n") for cell in row)
            rows, lines = list(kept.values()), list(kept)
        line = above + reader.line_num + 1
        if rows:
            yield list(zip(*rows, strict=True)), lines


def _fitted(row: list[str], width: int, blank: list[int], line: int) -> list[str] | None:
    """A row at the header's width; None for a blank row or a comment."""
    if not any(map(str.strip, row)) or (len(row) == 1 < width and row[0].startswith("#")):
        return None
    if len(row) < width and (len(row) not in blank or len(blank) < width - len(row)):
        raise InvalidInput(f"line {line}: a cell is missing: found {len(row)} of {width}")
    for cell in [row[i] for i in blank if i < len(row)] + row[width:]:
        if cell.strip():
            raise InvalidInput(
                f"line {line}: the cell {quoted(cell)} has no header. "
                "If a comma in a number or a name split a cell, put that cell in quotes"
            )
    return row[:width] + [""] * (width - len(row))


def _read_cells(
    batches: Iterable[tuple[Any, Iterable[int]]], columns: list[str]
) -> tuple[dict[str, Coded], Ints]:
    wanted = {name: i for i, name in enumerate(columns) if name not in (SKIPPED, BLANK)}
    seen: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in wanted}
    forgotten: dict[str, list[str]] = {name: [] for name in wanted}
    codes, lines = {name: array("i") for name in wanted}, array("i")
    for cells, numbers in batches:
        lines.extend(numbers)
        for name, position in wanted.items():
            codes[name].fromlist(list(map(seen[name].__getitem__, cells[position])))
            if len(seen[name]) > _REMEMBERED and name not in _NAMES:
                forgotten[name] += seen[name]
                seen[name].clear()
    return {
        name: Coded([*forgotten.pop(name), *seen.pop(name)], np.asarray(column)).mapped(str.strip)
        for name, column in codes.items()
    }, np.asarray(lines)
