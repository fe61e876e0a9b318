"""NumPy's files, read without pickle and without believing the sizes that they declare."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from exactbound import limits
from exactbound.errors import InvalidInput, quoted
from exactbound.formats.files import FilePath, naming

# What numpy's header parser and zipfile raise on damaged data.
_DAMAGE = (
    *(ValueError, TypeError, SyntaxError, TokenError, EOFError, OverflowError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error),
)


def read_npy(path: FilePath) -> np.ndarray:
    with _reading(path, "an .npy file as numpy.save writes it"), open(path, "rb") as file:
        _require_room(_declared_bytes(file, "the array"))
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def read_npz(path: FilePath) -> dict[str, np.ndarray]:
    with _reading(path, "an .npz file as numpy.savez writes it"), zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
        total, arrays = 0, {}
        for key, name in members.items():
            with archive.open(name) as file:
                _require_room(total := total + _declared_bytes(file, f"the array {quoted(key)}"))
        for key, name in members.items():
            with archive.open(name) as file:
                arrays[key] = npy.read_array(file, allow_pickle=False)
        return arrays


@contextmanager
def _reading(path: FilePath, kind: str) -> Iterator[None]:
    with naming(path):
        try:
            yield
        except InvalidInput:
            raise
        except _DAMAGE:
            raise InvalidInput(f"this is not {kind}, or it is damaged") from None


def _declared_bytes(file: IO[bytes], name: str) -> int:
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InvalidInput(
            f"{name} holds pickled Python objects, which are never loaded: save numbers or text"
        )
    if dtype.kind not in "biufSU":
        raise InvalidInput(f"{name} holds {dtype}, not real numbers or text")
    return math.prod(max(abs(side), 1) for side in shape) * max(dtype.itemsize, 1)


def _require_room(size: int) -> None:
    if size > limits.ARRAY_BYTES:
        raise InvalidInput(f"the arrays declare more than {limits.ARRAY_BYTES:,} bytes, the limit")


def decoded(array: np.ndarray) -> np.ndarray:
    """With bytes as text, since numpy has two kinds of string."""
    return array.astype(str) if array.dtype.kind == "S" else array
