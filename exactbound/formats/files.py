"""Reading and writing files, with errors that name the file."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias
from uuid import uuid4

from exactbound.errors import InvalidInput, quoted

FilePath: TypeAlias = str | os.PathLike[str]

_ALL_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_HOW_TO_SAVE = 'not UTF-8 text: save it with the encoding UTF-8 (in Excel, as "CSV UTF-8")'


class Digits(str):
    """A number that stood in JSON without quotes, as it was written: a float would round it."""

    __slots__ = ()


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Errors in the input, and the system's, leave this block with the file's name in front."""
    prefix = f"{os.fspath(path)}: "
    try:
        yield
    except OSError as error:
        raise InvalidInput(prefix + (error.strerror or str(error)).lower()) from None
    except UnicodeDecodeError:
        raise InvalidInput(prefix + _HOW_TO_SAVE) from None
    except InvalidInput as error:
        raise type(error)(prefix + str(error).removeprefix(prefix)) from None


@contextmanager
def open_text(path: FilePath) -> Iterator[TextIO]:
    with naming(path), open(path, encoding="utf-8-sig") as file:
        yield file


def read_text(path: FilePath) -> str:
    with open_text(path) as file:
        return file.read()


def read_json(path: FilePath) -> Any:
    with naming(path):
        return parse_json(read_text(path))


def parse_json(text: str) -> Any:
    """JSON in which no number is rounded and no key is repeated.

    >>> parse_json('{"a": [1, 0.10]}')
    {'a': [1, '0.10']}
    """
    # Python refuses to read very long integers. A hook for all of them would double the time.
    long = b"0" * 600 in text.encode(errors="replace").translate(_ALL_ZEROS)
    try:
        return json.loads(
            text,
            parse_float=Digits,
            parse_constant=Digits,
            parse_int=(lambda x: int(x) if len(x) < 600 else Digits(x)) if long else None,
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"{place}: not valid JSON: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise InvalidInput("the JSON is nested too deeply") from None


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(items)
    if len(mapping) < len(items):
        [(key, _)] = Counter(key for key, _ in items).most_common(1)
        raise InvalidInput(f"duplicate key {quoted(key)}: keep one")
    return mapping


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Write a file so that it holds either all of `content` or what it held before."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with naming(path):
        if (given := Path(path)).exists() and not given.is_file():
            given.write_bytes(data)  # a device or a pipe must not be replaced
            return
        target = Path(os.path.realpath(given))
        draft = target.with_name(f".{uuid4().hex}.part")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
