import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from proofs.tight_examples import examine, examples, show


def test_the_four_identities_are_shown():
    run = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "proofs"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert run.stdout.count("holds           V*(1) − V^π(1) = ") == 4
    assert "holds           loss/bound → 1" in run.stdout


def test_a_wrong_bound_or_policy_fails(capsys):
    example = examples()[0]
    assert show([examine(replace(example, published_bound=example.published_bound / 2))]) == 1
    assert show([examine(replace(example, policy={1: 1, 2: 1}))]) == 1
    assert "FAILS           π is greedy" in capsys.readouterr().out
