"""The pytest plugin: `.claims` files as tests, and the `hard_mdp` fixture.

Every pytest run loads this module, so it imports the rest of the package only when that is used.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from exactbound.claims.language.claim import Claim
    from exactbound.model.mdp import MDP


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("claims_time_limit", "seconds allowed for each claim in a .claims file")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "hard_cases(tol=1e-3, max_states=..., ...): the corpus that hard_mdp runs over"
    )


@pytest.fixture
def hard_mdp(request: pytest.FixtureRequest) -> MDP:
    """Each model of exactbound's corpus in turn. The marker `hard_cases` aims and limits it."""
    mdp: MDP = request.param.mdp
    request.node.add_report_section("call", "why this model is hard", request.param.reason)
    return mdp


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "hard_mdp" in metafunc.fixturenames:
        from exactbound.testing import hard_cases

        marker = metafunc.definition.get_closest_marker("hard_cases")
        cases = hard_cases(*marker.args, **marker.kwargs) if marker else hard_cases()
        metafunc.parametrize("hard_mdp", cases, indirect=True, ids=[case.name for case in cases])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ClaimsFile | None:
    if file_path.suffix != ".claims":
        return None
    return ClaimsFile.from_parent(parent, path=file_path)


class ClaimsFile(pytest.File):
    def collect(self) -> Iterator[ClaimItem]:
        from exactbound.claims.verdicts import read_claim_file
        from exactbound.errors import InvalidInput

        try:
            claims = read_claim_file(self.path)
        except InvalidInput as error:
            raise self.CollectError(str(error)) from None
        names = [claim.name for claim in claims]
        for index, claim in enumerate(claims):
            repeats = names[:index].count(claim.name)
            name = claim.name.replace("::", ":") + (f" ({repeats + 1})" if repeats else "")
            item = ClaimItem.from_parent(self, name=name)
            item.claim = claim
            yield item


class ClaimItem(pytest.Item):
    """Passes if the claim is proved or, under `expect refuted`, refuted."""

    claim: Claim

    def runtest(self) -> None:
        from exactbound.claims.verdicts import TIME_LIMIT, decide
        from exactbound.errors import InvalidInput
        from exactbound.render.results import to_text

        try:
            limit = self.config.getini("claims_time_limit")
            result = decide(self.claim, time_limit=float(limit or TIME_LIMIT))
        except InvalidInput as error:
            fault = str(error)
        else:
            if result.passed:
                return
            fault = f"expected {self.claim.expect}, but {result.verdict}\n{to_text(result)}"
        pytest.fail(fault, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.line - 1, self.name
