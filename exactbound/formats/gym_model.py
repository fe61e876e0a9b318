"""Gymnasium's environments by name, as in gym:FrozenLake-v1?map_name=8x8&is_slippery=false."""

import json
import re
import warnings
from contextlib import closing
from typing import Any

from exactbound.errors import InvalidModel, MissingExtra, quoted
from exactbound.formats.source import Source
from exactbound.model.adapters import gymnasium_transitions

PREFIX = "gym:"
_NEXT_OPTION = re.compile(r"[?&,:;]\s*(?=\w+\s*=)")
_CONSTANTS = {"true": True, "false": False, "none": None}


def read(spec: str) -> Source:
    try:
        import gymnasium
    except ImportError:
        raise MissingExtra("gymnasium", "gym") from None
    name, *settings = _NEXT_OPTION.split(spec.removeprefix(PREFIX))
    if not re.fullmatch(r"[\w./-]+", name):  # with a colon, Gymnasium would import a module
        raise InvalidModel("expected gym:NAME, or gym:NAME?option=value&option=value")
    options = dict(map(_option, settings))
    if len(options) < len(settings):
        raise InvalidModel("an option is given twice")
    try:
        with warnings.catch_warnings(record=True):
            env = gymnasium.make(name, **options)
    except Exception as error:  # an environment may raise anything at an option that it dislikes
        reason = " ".join(str(error).split(" was raised from")[0].split())
        raise InvalidModel(
            f"Gymnasium cannot make this ({type(error).__name__}): {reason}"
        ) from None
    with closing(env):
        return Source(gymnasium_transitions(env), None, {})


def _option(setting: str) -> tuple[str, Any]:
    name, text = map(str.strip, setting.split("=", 1))
    try:
        value = _CONSTANTS[text.lower()] if text.lower() in _CONSTANTS else json.loads(text)
    except (ValueError, RecursionError):
        value = text
    # Any text counts as true in Python, and a list of rows would be read as a list of letters.
    if isinstance(value, str) and name.startswith("is_"):
        raise InvalidModel(f"{name} is {quoted(text)}: it must be true or false")
    if isinstance(value, str) and text.startswith(("[", "(")):
        raise InvalidModel(f'{name} is {quoted(text)}: write a list as in JSON, ["SF","FG"]')
    return name, value
