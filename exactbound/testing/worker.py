"""The inside of the process that runs a solver under audit."""

import faulthandler
import os
import pickle
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from exactbound.errors import quoted
from exactbound.model.mdp import MDP

Solver: TypeAlias = Callable[[MDP], Any]

_registry_lock = threading.Lock()


class Answer(NamedTuple):
    values: Any
    policy: Any


class Fault(NamedTuple):
    """One way in which a solver failed on one model."""

    kind: str
    message: str
    cause: str = ""  # tells apart faults of one kind, such as exceptions of different types

    @property
    def group(self) -> tuple[str, str]:
        return self.kind, self.cause


class Portable:
    """A solver that plain pickle can send, even if it is a lambda or lives in a test module."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process may be unable to import the adapter's module, so its code goes along.
        home = sys.modules.get(getattr(getattr(self.solver, "func", self.solver), "__module__", ""))
        with _registry_lock:
            if home is None or home.__name__ in cloudpickle.list_registry_pickle_by_value():
                return _restore, (cloudpickle.dumps(self.solver),)
            cloudpickle.register_pickle_by_value(home)
            try:
                return _restore, (cloudpickle.dumps(self.solver),)
            finally:
                cloudpickle.unregister_pickle_by_value(home)


def _restore(pickled: bytes) -> Portable:
    return Portable(pickle.loads(pickled))


def call(solver: Solver, mdp: MDP) -> Answer | Fault:
    try:
        returned = solver(mdp)
        if isinstance(returned, tuple | list) and len(returned) == 2:
            return Answer(*map(_plain, returned))
    except SystemExit as stop:
        return Fault("exit", f"the solver called sys.exit({stop.code!r})", "SystemExit")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is no Exception
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        cause = f"{type(error).__name__} at {where}"
        return Fault("exception", " ".join(f"{cause}: {error}".split()).removesuffix(":"), cause)
    return Fault("shape", f"expected (values, policy), not {quoted(returned)}")


def _plain(given: Any) -> Any:
    """The same numbers in types that can be sent back, whatever the library holds them in."""
    if given is None or isinstance(given, str | int | float | np.generic):
        return given
    if hasattr(given, "to_dict") and hasattr(given, "index"):  # pandas goes by labels
        return given
    if isinstance(given, Mapping):
        return {key: _plain(value) for key, value in given.items()}
    if hasattr(given, "__array__"):
        return np.asarray(given)[()]
    if hasattr(given, "__iter__"):
        return [_plain(item) for item in given]
    return given if hasattr(given, "denominator") or hasattr(given, "as_tuple") else repr(given)


def send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve(solver: Solver, requests: IO[bytes], replies: IO[bytes], log: int) -> None:
    """Answer each model that arrives. What the solver prints goes to the descriptor `log`."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr = os.fdopen(os.dup(log), "w", buffering=1, errors="replace")
    faulthandler.disable()  # pytest's would print a crash to the terminal
    warnings.simplefilter("ignore")  # a test suite may have made warnings errors
    # Threads that spin while they wait for each other turn milliseconds into minutes on a loaded
    # machine. The variables reach the libraries that load later; the call, those already loaded.
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")})
    threadpool_limits(1)
    import_module("sympy")  # which a model loads on first use, and not on the solver's clock
    send("ready", replies)
    while True:
        try:
            mdp = pickle.load(requests)
        except EOFError:
            return
        send(call(solver, mdp), replies)


def serve_standard_streams() -> None:
    """The main function of a fresh interpreter. The first message is the solver."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # importing the library may print
    serve(pickle.load(requests).solver, requests, replies, 2)
