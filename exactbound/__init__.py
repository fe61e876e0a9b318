"""Prove, refute and certify statements about finite discounted MDPs, in exact arithmetic.

Names load on first use, so that the command's help and the pytest plugin start at once.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from exactbound.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Python looks here for a subpackage before importing it, and must not be sent in a circle.
        if name == "__all__" or not (name.startswith("_") or find_spec(f"exactbound.{name}")):
            api = import_module("exactbound.api")
            if name == "__all__" or name in api.__all__:
                return globals().setdefault(name, getattr(api, name))
        raise AttributeError(f"module 'exactbound' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("exactbound.api").__all__, "__version__"]
