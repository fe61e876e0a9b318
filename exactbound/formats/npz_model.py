"""Models in .npz files. The keys name the layout, since shapes cannot: A may equal S."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from exactbound import limits
from exactbound.errors import InvalidModel, quoted
from exactbound.formats import json_model
from exactbound.formats.arrays import decoded, read_npz
from exactbound.formats.files import FilePath, parse_json
from exactbound.formats.source import Source, Written
from exactbound.model import adapters
from exactbound.model.build import COLUMNS, Transitions, numbered
from exactbound.model.labels import Labels
from exactbound.model.listing import converted
from exactbound.model.mdp import MDP
from exactbound.numbers.column import Column
from exactbound.numbers.formula import exact_text

Arrays = Mapping[str, np.ndarray]

_DISCOUNTS = ("gamma", "beta", "discount")
_LAYOUTS = (
    {"P", "R"},
    {"R", "Q"},
    {"R", "Q", "s_indices", "a_indices"},
    {*COLUMNS},
    {*COLUMNS, "terminal"},
    {*COLUMNS, "terminal", "state_names", "action_names"},
)


def read(path: FilePath) -> Source:
    arrays = read_npz(path)
    discounts = [_single(arrays, key) for key in _DISCOUNTS if key in arrays]
    if len(discounts) > 1:
        raise InvalidModel(f"the discount stands under several of {', '.join(_DISCOUNTS)}")
    header = parse_json(str(_single(arrays, "header"))) if "header" in arrays else {}
    options = json_model.read_header(header)
    if "minimize" in arrays:
        if not isinstance(minimize := _single(arrays, "minimize"), np.bool_):
            raise InvalidModel("minimize must be True or False")
        options["minimize"] = bool(minimize)
    return Source(_transitions(arrays), discounts[0] if discounts else None, options)


def _single(arrays: dict[str, np.ndarray], key: str) -> Any:
    """Take a lone value out of `arrays`. A float keeps its type, which says how it was rounded."""
    if (array := decoded(arrays.pop(key))).size != 1:
        raise InvalidModel(f"{key} has shape {array.shape}, but must be one value")
    return array.item() if array.dtype.kind == "U" else array.flat[0]


def _transitions(arrays: Arrays) -> Transitions:
    if set(arrays) not in _LAYOUTS:
        raise InvalidModel(
            f"the keys {quoted(sorted(arrays))} name no layout: use P and R (pymdptoolbox), "
            f"R and Q (QuantEcon), or {', '.join(COLUMNS)} (sparse), and optionally gamma"
        )
    if "P" in arrays:
        return adapters.mdptoolbox_transitions(decoded(arrays["P"]), decoded(arrays["R"]))
    if "Q" in arrays:
        indices = arrays.get("s_indices"), arrays.get("a_indices")
        return adapters.quantecon_transitions(decoded(arrays["R"]), decoded(arrays["Q"]), *indices)
    if {arrays[key].shape for key in COLUMNS} != {(arrays["state"].size,)}:
        raise InvalidModel(f"{', '.join(COLUMNS)} must be flat arrays of one length")
    source, action, target, probability, reward = (_entries(arrays[key]) for key in COLUMNS)
    terminal = arrays.get("terminal", np.zeros(0, dtype=int)).ravel()
    if terminal.dtype.kind == "b":
        raise InvalidModel("terminal must list the terminal states, not flag them")
    if "state_names" not in arrays:
        names = [x if isinstance(x, list) else x.tolist() for x in (source, action, target)]
        return numbered([*names, probability, reward], decoded(terminal).tolist())
    states = _names(arrays, "state_names", source, target, terminal)
    actions = _names(arrays, "action_names", action)
    source, action, target = (column.astype(np.int64) for column in (source, action, target))
    return Transitions(
        states, actions, source, action, target, probability, reward, terminal.tolist()
    )


def _entries(array: np.ndarray) -> Any:
    if array.dtype.kind == "S":
        return list(map(bytes.decode, array.tolist()))
    return array.tolist() if array.dtype.kind == "U" else array


def _names(arrays: Arrays, key: str, *indices: Any) -> Labels:
    """The names in a JSON list, which `indices` point into."""
    listed = parse_json(str(_single(dict(arrays), key)))
    try:
        names = json_model.read_names(listed) if isinstance(listed, list) else ()
        distinct = len({*names}) == len({*map(str, names)}) == len(names) > 0
    except TypeError:
        distinct = False
    if not distinct:
        raise InvalidModel(f"{key} must be the text of a JSON list of distinct names")
    for index in map(np.asarray, indices):
        if index.size and (
            index.dtype.kind not in "iu" or not 0 <= index.min() <= index.max() < len(names)
        ):
            raise InvalidModel(f"an index into {key} is not a whole number below {len(names)}")
    return Labels(range(len(names)) if names == list(range(len(names))) else names)


def _texts(column: Column) -> np.ndarray:
    texts = converted(column, exact_text)
    if max(map(len, texts)) * len(texts) > limits.ARRAY_BYTES // 3:
        raise InvalidModel("the numbers are too long for an array of one width: use JSON")
    return texts.astype("S")


def write(mdp: MDP) -> Written:
    """The sparse layout, with numbers as text so that they stay exact."""
    rows, header, file = mdp.listed(), json_model.header(mdp), io.BytesIO()
    np.savez_compressed(
        file,
        gamma=header.pop("gamma"),
        header=json_model.dumped(header),
        state_names=json_model.dumped(list(map(json_model.json_name, rows.states))),
        action_names=json_model.dumped(list(map(json_model.json_name, rows.actions))),
        terminal=mdp.structure.terminal,
        state=rows.source,
        action=rows.action,
        next_state=rows.target,
        probability=_texts(rows.probability),
        reward=_texts(rows.reward),
    )
    return Written(file.getvalue(), json_model.lost_types(rows.states, rows.actions))
