"""Load and save models. The file's suffix names its format."""

from typing import Any, Unpack

from exactbound.formats import json_model
from exactbound.formats.files import FilePath, naming, write_whole
from exactbound.model.mdp import MDP, Options


def load(path: FilePath, gamma: Any = None, **options: Unpack[Options]) -> MDP:
    with naming(path):
        return json_model.read(path).build(gamma, **options)


def save(mdp: MDP, path: FilePath) -> list[str]:
    content, lost = json_model.write(mdp)
    write_whole(path, content)
    return lost
