"""One process that runs a solver, seen from outside, with a clock that ignores other load."""

import contextvars
import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, NamedTuple

import psutil

from exactbound.testing import worker
from exactbound.testing.worker import Portable, Solver

_TICK = 0.02
_PR_SET_PDEATHSIG = 1

# Held to fork, and by an audit's threads while they compute. Otherwise a child could inherit a lock
# that is never released (Python 3.11's cached_property has one), or an end of another child's pipe.
no_forks = threading.Lock()


class Silence(NamedTuple):
    """Why no reply came."""

    status: int | None  # the exit status, or minus the signal; None if time ran out
    idle: bool = False  # time ran out while the process was waiting, not computing
    last_words: str = ""


def _is_runnable(process: psutil.Process) -> bool:
    threads = [process]
    if sys.platform == "linux":  # where a process's status is only its first thread's
        threads = [psutil.Process(thread.id) for thread in process.threads()]
    return any(thread.status() == psutil.STATUS_RUNNING for thread in threads)


class SolverProcess:
    """A fork of this process or, if `fresh`, a new interpreter that is sent the solver."""

    def __init__(self, solver: Solver, *, fresh: bool) -> None:
        parcel = pickle.dumps(Portable(solver)) if fresh else b""
        self.seconds = 0.0  # what the last reply took
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed with the process)
        self._thread = ThreadPoolExecutor(1)
        self._process: psutil.Process
        self._requests: IO[bytes]
        self._replies: IO[bytes]
        if fresh:
            self._start_interpreter()
            with suppress(BrokenPipeError):  # `receive` reports the exit
                self._requests.write(parcel)
                self._requests.flush()
        else:
            # GNU OpenMP deadlocks in the fork of a thread that has used it, so a new thread forks.
            with no_forks:
                self._thread.submit(contextvars.copy_context().run, self._fork, solver).result()

    def _start_interpreter(self) -> None:
        self._process = started = psutil.Popen(
            [sys.executable, "-c", f"import {worker.__name__} as w; w.serve_standard_streams()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self._requests, self._replies = started.stdin, started.stdout

    def _fork(self, solver: Solver) -> None:
        import_module("sympy")  # once, and not in every fork that replaces a lost one
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads
            pid = os.fork()
        if not pid:
            try:
                gc.freeze()  # collecting the caller's objects would be charged to the solver
                os.close(our_out)
                os.close(our_in)
                signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent cleans up
                if sys.platform == "linux":  # a hung solver must not outlive a killed audit
                    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
                pipes = os.fdopen(their_in, "rb"), os.fdopen(their_out, "wb")
                worker.serve(solver, *pipes, self._log.fileno())
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)  # never return into the caller's code
        os.close(their_in)
        os.close(their_out)
        self._process = psutil.Process(pid)
        self._requests, self._replies = os.fdopen(our_out, "wb"), os.fdopen(our_in, "rb")

    def ask(self, request: object, limit: float) -> Any:
        self._log.truncate(0)
        with suppress(BrokenPipeError):  # `receive` reports the exit
            worker.send(request, self._requests)
        return self.receive(limit)

    def receive(self, limit: float) -> Any:
        """The next reply, or a Silence.

        The process is charged for computing and for waiting, but not for standing in line for a
        processor, so the verdict is the same on a loaded machine.
        """
        then, (used, _) = time.monotonic(), self._usage(family=False)
        reply, waited, self.seconds = self._thread.submit(pickle.load, self._replies), 0.0, 0.0
        while not wait([reply], _TICK).done:
            now, (total, runnable) = time.monotonic(), self._usage(family=True)
            if self._process.status() == psutil.STATUS_ZOMBIE:  # others may hold its pipe open
                return self._exit()
            if total == used and not runnable:
                waited += (pause := min(now - then, 2 * _TICK))  # longer, and we were held up too
                self.seconds += pause
            else:  # several threads at once count as one
                self.seconds += max(0, min(total - used, now - then + _TICK))
            then, used = now, total
            if self.seconds > limit:
                return Silence(None, idle=waited > limit / 2)
        return self._exit() if isinstance(reply.exception(), EOFError) else reply.result()

    def _usage(self, *, family: bool) -> tuple[float, bool]:
        """The processor time so far, and whether anything is ready to use more."""
        total, runnable = 0.0, False
        for process in [self._process, *(self._process.children(recursive=True) if family else ())]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
                runnable |= family and _is_runnable(process)
        return total, runnable

    def _exit(self) -> Silence:
        with suppress(psutil.TimeoutExpired):
            self._process.wait(5)  # it has closed its pipe, and is normally gone at once
        self._kill()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return Silence(int(self._process.wait() or 0), last_words="".join(lines[-1:])[:200])

    def _kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in [*self._process.children(recursive=True), self._process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def close(self) -> None:
        self._kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._log.close()
        # After the pending read, which lasts until every copy of the pipe's other end is closed.
        self._thread.submit(self._replies.close)
        self._thread.shutdown(wait=False)
