"""Value tables and policies from .npy, JSON and CSV files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from exactbound.errors import InvalidTable, quoted
from exactbound.formats.arrays import decoded, read_npy
from exactbound.formats.cells import names_of, numbers_of, require_filled, unguarded
from exactbound.formats.files import Digits, FilePath, naming, read_json
from exactbound.formats.json_model import read_names
from exactbound.formats.sheet import (
    BLANK,
    SKIPPED,
    Header,
    Sheet,
    header_word,
    named_columns,
    read_sheet,
)
from exactbound.model.labels import Label, Labels
from exactbound.model.mdp import MDP
from exactbound.model.policies import Policy, read_policy
from exactbound.model.tables import Table, read_table
from exactbound.numbers.reading import numeral

_STATE = dict.fromkeys(("state", "idstate", "s"), "state")
_ACTION = dict.fromkeys(("action", "idaction", "a"), "action")
_VALUE = dict.fromkeys(("value", "values", "v", "q", "qvalue"), "value")
_CHANCE = dict.fromkeys(("probability", "prob", "p"), "probability")
_LONE = ("0", "x")  # what pandas and R call a column that has no name
_WIDE = "entry for action "  # starts the name of a column that belongs to one action

_Layouts = Sequence[tuple[str, ...]]


def load_values(mdp: MDP, path: FilePath) -> Table:
    """V: a list, a mapping by state, or the columns state,value."""
    layouts = [("state", "value"), ("value",)]
    with naming(path):
        return read_table(mdp, _content(mdp, path, "values", _VALUE, layouts), "V")


def load_q(mdp: MDP, path: FilePath) -> Table:
    """Q: by state and then by action, or the columns state,action,value."""
    layouts = [("state", "action", "value")]
    with naming(path):
        return read_table(mdp, _content(mdp, path, "q", _ACTION | _VALUE, layouts), "Q")


def load_policy(mdp: MDP, path: FilePath) -> Policy:
    """By state, an action or the actions' probabilities; or state,action[,probability]."""
    layouts = [("state", "action"), ("state", "action", "probability"), ("action",)]
    known = _ACTION | _CHANCE | {"policy": "action"}
    with naming(path):
        content = _content(mdp, path, "policy", known, layouts)
        if isinstance(content, dict):
            content = {state: _choice(choice) for state, choice in content.items()}
        elif isinstance(content, list):
            content = list(map(_choice, content))
        return read_policy(mdp, content)


def _choice(given: Any) -> Any:
    return read_names([given])[0] if isinstance(given, Digits) else given


def _content(mdp: MDP, path: FilePath, field: str, known: dict[str, str], layouts: _Layouts) -> Any:
    match Path(path).suffix.lower():
        case ".npy":
            return decoded(read_npy(path))
        case ".json":
            content = read_json(path)
            # What `solve --json` prints holds the table under its name.
            if isinstance(content, dict) and field in content and field not in mdp.states:
                return content[field]
            return content
        case ".csv" | ".tsv" | ".txt":
            rule = partial(_header, mdp, _STATE | known, layouts)
            return _from_sheet(mdp, read_sheet(path, rule, ",".join(layouts[0])))
    raise InvalidTable("unknown format: a table file's name ends in .npy, .json or .csv")


def _header(mdp: MDP, known: dict[str, str], layouts: _Layouts, cells: list[str]) -> Header | None:
    words = list(map(header_word, cells))
    if words[0] in ("", "state", "idstate", "unnamed0"):
        if columns := _unnamed_columns(mdp, layouts, cells):
            return Header(columns)
    elif columns := _columns_without_header(mdp, known, layouts, cells):
        return Header(columns, is_data=True)
    if not (found := {known[word] for word in words if word in known}):
        return None
    columns = named_columns(cells, known)
    if "state" not in found and columns[0] == SKIPPED:
        columns[0] = "state"  # pandas' index
    if set(columns) - {SKIPPED, BLANK} not in map(set, layouts):
        raise InvalidTable(f"expected the columns {','.join(layouts[0])}")
    return Header(columns)


def _unnamed_columns(mdp: MDP, layouts: _Layouts, cells: list[str]) -> list[str]:
    """After the states: a vector's one column, or one column for each action."""
    actions, rest = mdp.structure.actions, cells[1:]
    if len(rest) == 1 and rest[0] in _LONE and len(layouts[0]) == 2:
        return list(layouts[0])
    by_action = 3 in map(len, layouts) and len(set(rest)) == len(rest) > 0
    if by_action and all(_name(actions, cell) in actions for cell in rest):
        return ["state", *(_WIDE + cell for cell in rest)]
    return []


def _columns_without_header(
    mdp: MDP, known: dict[str, str], layouts: _Layouts, cells: list[str]
) -> list[str]:
    """The columns, if this line can only be data. A lone 0 may be pandas' header, so is not."""
    if len(cells) == 1:
        is_value = ("value",) in layouts and cells[0] not in _LONE and numeral(cells[0]) is not None
        return ["value"] if is_value else []
    titles = [cell for cell in cells[1:] if header_word(cell) in known]
    if _name(mdp.states, cells[0]) in mdp.states and all(
        t in mdp.structure.actions for t in titles
    ):
        return next((list(layout) for layout in layouts if len(layout) == len(cells)), [])
    return []


def _name(names: Labels, cell: str) -> Label:
    """The model's name that a cell stands for, if there is one."""
    if (found := names.find(unguarded(cell))) is None:
        return names_of([cell])[cell]
    return names[found]


def _from_sheet(mdp: MDP, sheet: Sheet) -> Any:
    """The mapping or list that the rows stand for."""
    columns = sheet.columns
    if wide := [column for column in columns if column.startswith(_WIDE)]:
        require_filled(sheet, ["state"])
        actions = [_name(mdp.structure.actions, column.removeprefix(_WIDE)) for column in wide]
        rows = zip(*(column.entries() for column in numbers_of(sheet, wide)), strict=True)
        items = [{a: x for a, x in zip(actions, row, strict=True) if x} for row in rows]
        return _unique(sheet, _named(sheet, "state", mdp.states), items)
    require_filled(sheet, columns)
    numbers = [
        c.entries()
        for c in numbers_of(sheet, [c for c in columns if c in ("value", "probability")])
    ]
    chosen = [_named(sheet, "action", mdp.structure.actions)] if "action" in columns else []
    *keys, items = [*chosen, *numbers]
    if "state" not in columns:
        return items
    states = _named(sheet, "state", mdp.states)
    if not keys:
        return _unique(sheet, states, items)
    by_pair = _unique(sheet, list(zip(states, keys[0], strict=True)), items)
    if "value" in columns:
        return by_pair
    nested: dict[Label, dict[Label, Any]] = {}
    for (state, action), item in by_pair.items():
        nested.setdefault(state, {})[action] = item
    return nested


def _named(sheet: Sheet, column: str, names: Labels) -> list[Label]:
    return sheet.columns[column].mapped(partial(_name, names)).entries()


def _unique(sheet: Sheet, keys: list[Any], items: list[Any]) -> dict[Any, Any]:
    mapping = dict(zip(keys, items, strict=True))
    if len(mapping) < len(keys):
        first: dict[Any, int] = {}
        row = next(row for row, key in enumerate(keys) if first.setdefault(key, row) != row)
        raise InvalidTable(
            f"{sheet.place(row)}: {quoted(keys[row])} already has an entry, "
            f"on {sheet.place(first[keys[row]])}"
        )
    return mapping
