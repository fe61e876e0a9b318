"""The JSON model file, which holds everything that a model has."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from exactbound import limits
from exactbound.errors import InvalidModel, quoted
from exactbound.formats.files import Digits, FilePath, read_json
from exactbound.formats.source import Source, Written
from exactbound.model.build import COLUMNS, columns_of, numbered
from exactbound.model.labels import Label, Labels
from exactbound.model.mdp import MDP, Options
from exactbound.numbers.formula import exact_text
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.ratfunc import GAMMA

VERSION = 1
_KEYS = ("format_version", "gamma", "parameters", "minimize", "terminal", "transitions")
_MISSPELT = {"minimise": "minimize", "terminals": "terminal", **{key: key for key in _KEYS}}


def read(path: FilePath) -> Source:
    return _source(read_json(path))


def from_document(document: Any, gamma: Any = None) -> MDP:
    """The model of a parsed file. `gamma` overrides its discount."""
    return _source(document).build(gamma)


def _source(document: Any) -> Source:
    document = {"transitions": document} if isinstance(document, list) else document
    options = read_header(document)
    rows, terminal = document.get("transitions"), document.get("terminal") or []
    if not isinstance(rows, list):
        raise InvalidModel(f'"transitions" must be a list of rows [{", ".join(COLUMNS)}]')
    *named, probabilities, rewards = columns_of(rows)
    columns = [*map(read_names, named), _plain(probabilities), _plain(rewards)]
    ends = read_names(terminal if isinstance(terminal, list) else [terminal])
    transitions = numbered(columns, ends, lambda row: f"row {row + 1}")
    return Source(transitions, document.get("gamma"), options)


def _plain(numbers: Sequence[Any]) -> list[Any]:
    return [str(x) if type(x) is Digits else x for x in numbers]


def read_header(document: Any) -> Options:
    """Everything in a document but its discount, terminal states and transitions."""
    if not isinstance(document, dict):
        raise InvalidModel('a model is an object such as {"gamma": "9/10", "transitions": [...]}')
    if str(version := document.get("format_version", VERSION)) != str(VERSION):
        raise InvalidModel(
            f"format_version is {quoted(version)}, but this exactbound reads version {VERSION}"
        )
    notes = {key: _note(value) for key, value in document.items() if key not in _KEYS}
    for key, value in notes.items():
        if meant := _MISSPELT.get(key.strip().lower()):
            raise InvalidModel(f'the key {quoted(key)} would only be a note: write "{meant}"')
        if key.lower() in ("objective", "sense") and re.fullmatch("(?i)min(imi[sz]e)?", str(value)):
            raise InvalidModel(f'the key {quoted(key)} would only be a note: use "minimize": true')
    if not isinstance(minimize := document.get("minimize", False), bool):
        raise InvalidModel(f'"minimize" is {quoted(minimize)}: it must be true or false')
    return {"parameters": document.get("parameters"), "minimize": minimize, "notes": notes}


def _note(value: Any, depth: int = 0) -> Any:
    """A note as Python's json would have read it."""
    if depth > limits.NESTING:
        raise InvalidModel(f"a note is nested more than {limits.NESTING} deep, which is the limit")
    if isinstance(value, dict):
        return {key: _note(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_note(item, depth + 1) for item in value]
    return float(value) if isinstance(value, Digits) else value


def read_names(names: Sequence[Any], depth: int = 0) -> Sequence[Label]:
    """Names from JSON: a list is a tuple, and 1.0 is 1."""
    if set(map(type, names)) <= {str, int}:
        return names
    if depth > limits.NESTING:
        raise InvalidModel(f"a name is nested more than {limits.NESTING} deep, which is the limit")

    def name(given: Any) -> Label:
        if isinstance(given, Digits):
            return int(number) if (number := float(given)) % 1 == 0 and number < 2**53 else number
        return tuple(read_names(given, depth + 1)) if isinstance(given, list) else given

    return list(map(name, names))


def json_name(name: Label) -> Any:
    """A name as JSON holds it. Objects that JSON does not know become their text."""
    if isinstance(name, tuple):
        return list(map(json_name, name))
    return name if name is None or type(name) in (str, int, float, bool) else str(name)


def lost_types(*all_names: Labels) -> list[str]:
    kept = all(read_names(list(map(json_name, names))) == list(names) for names in all_names)
    return [] if kept else ["the types of some names, which become text"]


def header(mdp: MDP) -> dict[str, Any]:
    """Everything about a model but its terminal states and transitions."""
    ranges = mdp.domain.only(mdp.symbols)
    if ranges.get("gamma") == DISCOUNTS:
        del ranges["gamma"]
    document = {
        "format_version": VERSION,
        **{str(key): note for key, note in mdp.notes.items() if key not in _KEYS},
        "gamma": "symbolic" if mdp.discount == GAMMA else exact_text(mdp.discount),
    }
    if ranges:
        document["parameters"] = {name: _range(side) for name, side in ranges.items()}
    if mdp.minimize:
        document["minimize"] = True
    return document


def _range(side: Interval) -> list[str] | str:
    low, high = exact_text(side.low), exact_text(side.high)
    if side.includes_low and side.includes_high:
        return [low, high]
    return f"{'(['[side.includes_low]}{low}, {high}{')]'[side.includes_high]}"


def to_document(mdp: MDP) -> dict[str, Any]:
    """The model file's content, ready for `json.dumps`."""
    rows = mdp.listed().spelled(json_name, exact_text)
    terminal = list(map(json_name, mdp.terminal))
    return {**header(mdp), "terminal": terminal, "transitions": list(map(list, rows))}


def dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def write(mdp: MDP) -> Written:
    """One row a line, so that people can read and compare the file."""
    top = {**header(mdp), "terminal": list(map(json_name, mdp.terminal))}
    rows = mdp.listed().spelled(lambda name: dumped(json_name(name)), _quoted_number)
    lines = "],\n  [".join(map(", ".join, rows))
    text = "{" + _members(top) + f' "transitions": [\n  [{lines}]]}}\n'
    return Written(text, lost_types(mdp.states, mdp.structure.actions))


def _quoted_number(number: Any) -> str:
    return f'"{exact_text(number)}"'


def _members(mapping: Mapping[str, Any]) -> str:
    return " ".join(f"{dumped(key)}: {dumped(value)},\n" for key, value in mapping.items())
