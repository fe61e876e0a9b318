"""Load and save models. A file's suffix names its format."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from exactbound.errors import InvalidInput
from exactbound.formats import csv_model, drn_model, drn_writer, gym_model, json_model, npz_model
from exactbound.formats.files import FilePath, naming, write_whole
from exactbound.formats.source import Source, Written
from exactbound.model.mdp import MDP, Options


class _Format(NamedTuple):
    read: Callable[[FilePath], Source]
    write: Callable[[MDP], Written]


_FORMATS = {
    ".json": _Format(json_model.read, json_model.write),
    ".csv": _Format(csv_model.read, csv_model.write),
    ".npz": _Format(npz_model.read, npz_model.write),
    ".drn": _Format(drn_model.read, drn_writer.write),
}
_READ_AS_CSV = (".tsv", ".txt")
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), 'save the sheet as "CSV UTF-8"'),
    **dict.fromkeys((".nm", ".pm", ".prism", ".jani"), "export it with Storm as a .drn file"),
}


def _format(suffix: str) -> _Format:
    if suffix not in _FORMATS:
        advice = _ADVICE.get(suffix, f"a model file's name ends in {', '.join(_FORMATS)}")
        raise InvalidInput(f"unknown format: {advice}")
    return _FORMATS[suffix]


def read_source(path: FilePath, reward_model: str | None = None) -> Source:
    """A model as its file states it."""
    name, suffix = os.fspath(path), Path(path).suffix.lower()
    with naming(path):
        if reward_model is not None:
            if suffix != ".drn":
                raise InvalidInput("only a .drn file has reward models to choose from")
            return drn_model.read(path, reward_model)
        if name.startswith(gym_model.PREFIX):
            return gym_model.read(name)
        return _format(".csv" if suffix in _READ_AS_CSV else suffix).read(path)


def load(
    path: FilePath,
    gamma: Any = None,
    *,
    reward_model: str | None = None,
    **options: Unpack[Options],
) -> MDP:
    """The model in a .json, .csv, .npz or .drn file, or of "gym:NAME?option=value".

    `gamma` and the options override what the file says. `reward_model` is for DRN files.
    """
    with naming(path):
        return read_source(path, reward_model).build(gamma, **options)


def save(mdp: MDP, path: FilePath) -> list[str]:
    """Write a model, whole or not at all. Returns what the format cannot keep, in words."""
    with naming(path):
        content, lost = _format(Path(path).suffix.lower()).write(mdp)
    write_whole(path, content)
    return lost
