"""Standard error: notices, and progress bars that never mix with other output."""

import sys
import time
from contextlib import AbstractContextManager
from typing import Any, ClassVar

_QUIET_SECONDS = 0.5  # work that ends sooner shows no bar
_REFRESH_SECONDS = 0.1


def notify(message: str) -> None:
    """One line on standard error."""
    ProgressBars.clear()
    print("exactbound:", *message.splitlines(), file=sys.stderr)


def show(text: str) -> None:
    """A result on standard output, at once."""
    ProgressBars.clear()
    print(text.rstrip("\n"), flush=True)


class ProgressBars(AbstractContextManager["ProgressBars"]):
    """A listener for `progress` that shows the latest task on the terminal's one last line."""

    _bar: ClassVar[Any] = None

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _REFRESH_SECONDS
        bar = ProgressBars._bar
        if bar is not None and (bar.desc, bar.total) == (task, total) and done >= bar.n:
            bar.update(done - bar.n)
            return
        from tqdm import tqdm

        self.clear()
        ProgressBars._bar = tqdm(
            desc=task, total=total, initial=done, unit="", leave=False, mininterval=0, miniters=0
        )

    @staticmethod
    def clear() -> None:
        if ProgressBars._bar is not None:
            ProgressBars._bar.close()
            ProgressBars._bar = None

    def __exit__(self, *error: object) -> None:
        self.clear()
