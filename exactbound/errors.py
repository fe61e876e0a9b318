"""Every error that exactbound raises on purpose. A false claim is a result, not an error."""


class ExactboundError(Exception):
    """The root of the family. The message names the place and the cause, on one line."""


class InvalidInput(ExactboundError, ValueError):
    """Something that the user supplied cannot be read, or has two readings."""


class InvalidNumber(InvalidInput):
    """A number or an expression cannot be read."""


class InvalidModel(InvalidInput):
    """A model is not a finite MDP."""


class InvalidTable(InvalidInput):
    """A value table or a policy does not fit its model."""


class InvalidClaim(InvalidInput):
    """A claim cannot be read."""


class UnknownName(InvalidInput, KeyError):
    """A state or an action is not in the model."""

    __str__ = InvalidInput.__str__  # KeyError would put the message in quotes


class InvalidProof(ExactboundError):
    """The kernel rejects a proof."""


class InfiniteValue(ExactboundError):
    """At gamma = 1, a loop collects reward or cost for ever."""


class Undecided(ExactboundError):
    """The answer depends on a comparison that has no single outcome that we can prove."""


class OutOfTime(ExactboundError):
    """The time limit ran out."""


class MissingExtra(ExactboundError, ImportError):
    """An optional dependency is not installed."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(
            f"this needs {package}: run  pip install {package}  "
            f'(or  pip install ".[{extra}]"  in a clone of exactbound)'
        )


def quoted(value: object) -> str:
    """A user's name or text as it appears in a message: on one line, and never very long."""
    text = " ".join(map(str.strip, repr(value).splitlines()))
    return text if len(text) <= 80 else f"{text[:50]}...{text[-20:]}"
