"""The `exactbound` command. Nothing heavy is imported until the arguments have been read."""

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from exactbound import progress
from exactbound.cli.arguments import parser
from exactbound.cli.terminal import ProgressBars, notify
from exactbound.errors import ExactboundError, InvalidProof, OutOfTime, Undecided

DONE, REFUTED, BAD_INPUT, UNKNOWN = range(4)
_OUR_FAULT, _INTERRUPTED, _PIPE_CLOSED = 70, 130, 141  # as sysexits.h and the shell have them


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(parser().parse_args(argv))
        sys.stdout.flush()
    except SystemExit as stop:  # from argparse, after the help or a complaint
        return BAD_INPUT if stop.code else DONE
    except KeyboardInterrupt:
        notify("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_output()
        notify(f"error: {error}")
        return BAD_INPUT
    except Exception:  # Python's own status would be 1, which here means "refuted"
        sys.excepthook(*sys.exc_info())
        notify("this is a fault in exactbound, and says nothing about your input")
        return _OUR_FAULT
    return status


def _run(args: Namespace) -> int:
    module = args.command if args.command in ("check", "replay") else "models"
    # Imports make many objects and no garbage. Searching them for it is a third of a small run.
    gc.disable()
    try:
        run = getattr(import_module(f"exactbound.cli.{module}"), f"run_{args.command}")
    finally:
        gc.freeze()
        gc.enable()
    try:
        import_module("exactbound.cli.output").check_destinations(args)
        with ProgressBars() as bars, progress.listening(bars if sys.stderr.isatty() else None):
            return int(run(args))
    except MemoryError:
        notify("error: this needs more memory than there is")
        return BAD_INPUT
    except ExactboundError as error:
        notify(f"error: {error}")
        if isinstance(error, InvalidProof):
            return REFUTED
        return UNKNOWN if isinstance(error, Undecided | OutOfTime) else BAD_INPUT


def _drop_output() -> None:
    """Python flushes standard output as it exits, and would fail a second time."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
