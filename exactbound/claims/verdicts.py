"""From claims to verdicts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from exactbound import progress
from exactbound.claims.all_models import decide_for_all
from exactbound.claims.givens import Givens
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.language.claim import Claim
from exactbound.claims.language.reader import read_claims
from exactbound.claims.one_model import OneModel
from exactbound.claims.results import Result, Step
from exactbound.errors import InfiniteValue, InvalidNumber, OutOfTime, Undecided
from exactbound.formats.files import FilePath, read_text

TIME_LIMIT = 20.0  # seconds, for each claim


def check(text: str, *, time_limit: float = TIME_LIMIT, folder: FilePath = ".") -> list[Result]:
    """Decide every claim in `text`. A claim's `model` path is relative to `folder`.

    >>> check("given U <= V; show BU <= BV")[0].verdict
    'proved'
    >>> check("given pi greedy for Q; given ||Q - Q^*|| <= eps; bound V^* - V^pi")[0].bound
    2*eps/(1 - gamma)
    """
    return decide_all(read_claims(text, folder=Path(folder)), time_limit)


def check_file(path: FilePath, *, time_limit: float = TIME_LIMIT) -> list[Result]:
    """Decide every claim in a file."""
    return decide_all(read_claim_file(path), time_limit)


def read_claim_file(path: FilePath) -> list[Claim]:
    return read_claims(read_text(path), str(path), Path(path).parent)


def decide_all(claims: Sequence[Claim], time_limit: float = TIME_LIMIT) -> list[Result]:
    results = []
    for done, claim in enumerate(claims):
        progress.step("claims", done, len(claims))
        results.append(decide(claim, time_limit))
    return results


def decide(claim: Claim, time_limit: float = TIME_LIMIT) -> Result:
    """Raises InvalidClaim if the claim divides by something that may be zero."""
    steps: dict[int, Step] = {}
    signs: tuple[Theorem, ...] = ()
    # A chain is a proof, whose steps are not each meant to be tight.
    alone = [len(chain) == 1 for chain in claim.shows for _ in chain]

    @contextmanager
    def unknown_on_failure(indices: Sequence[int]) -> Iterator[None]:
        try:
            yield
        except (OutOfTime, Undecided, InfiniteValue) as error:
            reason = (
                f"the time limit of {time_limit:g} s ran out"
                if isinstance(error, OutOfTime)
                else str(error)
            )
            for i in indices:
                steps.setdefault(i, Step(claim.steps[i], "unknown", reason))
        except InvalidNumber as error:
            raise claim.source.error(str(error), claim.start) from None
        except ZeroDivisionError:
            raise claim.source.error("this claim divides by zero", claim.start) from None

    with (
        progress.listening(None),
        progress.time_limit(time_limit),
        unknown_on_failure(range(len(alone))),
    ):
        judge = Givens(claim) if claim.model is None else OneModel(claim, claim.model)
        signs = judge.nonzero_divisors() if isinstance(judge, Givens) else ()
        for i, statement in enumerate(claim.steps):
            # One hard step must not use up the time of those after it.
            share = progress.seconds_left() / min(len(alone) - i, 3)
            with progress.time_limit(share), unknown_on_failure([i]):
                if isinstance(judge, Givens):
                    steps[i] = decide_for_all(judge, statement, thorough=alone[i])
                else:
                    steps[i] = judge.decide(statement)
    return Result(claim, tuple(steps[i] for i in range(len(alone))), signs)
