"""check and replay as a user runs them."""

import json
from pathlib import Path

import pytest

from exactbound.cli import main

TRUE, FALSE = "show V^pi <= V^*", "show V^* <= V^pi"
OPEN = "given V^* < V^pi; show V <= U"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (TRUE, 0),
        (FALSE, 1),
        (OPEN, 3),
        (f"expect refuted; {FALSE}", 0),
        (f"expect refuted; {TRUE}", 1),
        (f"expect refuted; {OPEN}", 3),
        (f"claim A; {OPEN}; claim B; {FALSE}", 1),
        (f"claim A; {OPEN}; claim B; {TRUE}", 3),
        (f"claim A; {TRUE}; claim B; show V <= Q", 2),
        ("", 2),
    ],
)
def test_exit_status(run, text, status):
    assert run("check", "-e", text)[0] == status


def test_bad_input_is_one_line_that_names_the_file(run):
    Path("my.claims").write_bytes(b"\xef\xbb\xbfclaim A\r\n  show V <= gama\r\n")
    status, out, err = run("check", "my.claims")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "my.claims, line 2, column 13" in err


def test_json_has_the_fields_of_the_interface(run):
    text = "given pi greedy for V; given ||BV - V|| <= eps; bound V^* - V^pi"
    (claim,) = json.loads(run("check", "-e", text, "--json")[1])["claims"]
    assert (claim["verdict"], claim["tight"]) == ("proved", True)
    assert claim["bound"] == "2*gamma*eps/(1 - gamma)"
    assert {row[0] for row in claim["example"]["model"]["transitions"]} == {"s1", "s2"}
    assert claim["example"]["let"].keys() == {"V", "pi", "eps"}


def test_replay_prints_the_claim_that_the_certificate_proves(run):
    _, _, err = run("check", "-e", f"claim A; {TRUE}; claim B; {FALSE}", "--certificate", "c.json")
    assert err.endswith("not in the certificate: B\n")
    status, out, _ = run("replay", "c.json")
    assert status == 0
    assert "A: accepted" in out
    assert "V^π ≤ V^*" in out

    Path("c.json").write_text(Path("c.json").read_text("utf-8").replace(TRUE, FALSE), "utf-8")
    assert run("replay", "c.json")[:2] == (1, "")
    Path("c.json").write_text("[]")
    assert run("replay", "c.json")[:2] == (2, "")


def test_the_time_limit_is_a_flag(run):
    status, out, _ = run("check", "-e", TRUE, "--time-limit", "0.000001")
    assert status == 3
    assert "time limit" in out
