"""solve, certify and convert as a user runs them; and how any command starts and stops."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import exactbound as eb
from exactbound import progress
from exactbound.cli import main, models, terminal

FILES = {
    "two.json": '{"gamma": "19/20", "transitions": [["s1", "stay", "s1", "1/2", 5], '
    '["s1", "stay", "s2", "1/2", 5], ["s1", "go", "s2", 1, 10], ["s2", "rest", "s2", 1, -1]]}',
    "coin.csv": "state,action,next_state,probability,reward\né,toss,é,p,1\né,toss,end,1-p,1\n",
    "V.json": "[0, 0]",
    "Q.csv": "state,action,value\ns1,stay,0\ns1,go,0\ns2,rest,0\n",
    "go.csv": "state,action\ns1,go\ns2,rest\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def process(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=False, timeout=60, **options)


def test_solve(run):
    out, err = run("solve two.json --json")
    assert json.loads(out)["values"] == {"s1": "-60/7", "s2": "-20"}
    assert json.loads(out)["optimal_actions"]["s1"] == ["stay"]
    assert not err
    assert "-60/7" in run("solve two.json").out.replace("−", "-")


def test_gamma_overrides_the_file(run):
    pieces = json.loads(run("solve two.json --gamma symbolic --json").out)["pieces"]
    assert [piece["to"] for piece in pieces] == ["10/11", "10/11", "1"]


def test_solve_with_a_policy_evaluates_it(run):
    assert json.loads(run("solve two.json --policy go.csv --json").out)["values"]["s1"] == "-9"


def test_parameters_take_a_value_or_a_range(run):
    assert json.loads(run("solve coin.csv --gamma 1 -p p=3/4 --json").out)["values"]["é"] == "4"
    [piece] = json.loads(run("solve coin.csv --gamma 1 -p p=(0,1/2] --json").out)["pieces"]
    assert (piece["to"], piece["includes_from"], piece["values"]["é"]) == (
        "1/2",
        False,
        "1/(1 - p)",
    )


def test_minimize(run):
    assert json.loads(run("solve two.json --minimize --json").out)["values"]["s1"] == "-9"


def test_notices_go_to_standard_error(run):
    assert "terminal: 'end'" in run("solve coin.csv --gamma 0 -p p=0").err
    out, err = run("solve gym:FrozenLake-v1 --gamma 9/10 --json")
    assert json.loads(out)["values"]["0"] == "4348890/63127201"
    assert err.count("\n") == 1 and "largest change" in err


@pytest.mark.parametrize(
    ("flags", "loss"),
    [
        ("--values V.json", "3/7"),
        ("--q Q.csv --loss", "3/7"),
        ("--q Q.csv --policy go.csv", "3/7"),
        ("--values V.json --no-loss", None),
    ],
)
def test_certify(run, flags, loss):
    out, err = run(f"certify two.json --json {flags}")
    assert (json.loads(out)["epsilon"], json.loads(out)["loss"], err) == ("10", loss, "")


def test_certify_prints_one_report_in_two_parts(run):
    whole = eb.to_text(eb.certify(eb.load("two.json"), [0, 0]))
    assert run("certify two.json --values V.json").out.strip() == whole.strip()


@pytest.mark.parametrize("budget", ["LOSS_TRANSITIONS", "LOSS_SECONDS"])
def test_a_costly_loss_waits_to_be_asked_for(run, monkeypatch, budget):
    monkeypatch.setattr(models, budget, 0)
    out, err = run("certify two.json --values V.json")
    assert "least bound" in out and "3/7" not in out and "--loss" in err
    assert "3/7" in run("certify two.json --values V.json --loss").out


def test_latex_and_plots_are_written(run):
    run("solve two.json --gamma symbolic --latex a.tex --discount beta --plot a.svg")
    run("certify two.json --values V.json --latex b.tex --fragment")
    whole, fragment = Path("a.tex").read_text("utf-8"), Path("b.tex").read_text("utf-8")
    assert r"\documentclass" in whole and r"\beta" in whole and r"\documentclass" not in fragment
    assert "<svg" in Path("a.svg").read_text("utf-8")


def test_convert_says_what_is_lost(run):
    assert run("convert two.json two.npz") == ("", "")
    assert "two.csv cannot keep the discount 19/20" in run("convert two.npz two.csv").err
    run("convert two.csv back.json")
    assert eb.load("back.json") == eb.load("two.json", "symbolic")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("solve absent.json", "absent.json: no such file"),
        ("solve coin.csv", "give --gamma"),
        ("solve coin.csv --gamma 0", "--parameter"),
        ("solve coin.csv --gamma 0 -p p", "not of the form"),
        ("solve coin.csv --gamma 0 -p p=0 -p p=1", "twice"),
        ("solve two.json --gamma 1.5", "between 0 and 1"),
        ("solve two.json --gamma 1", "s2"),
        ("solve two.json --reward-model time", "only a .drn file"),
        ("solve two.json --plot a.gif", ".png"),
        ("solve two.json --fragment", "--latex"),
        ("solve two.json --latex nowhere/a.tex", "folder that exists"),
        ("solve two.json --latex ./two.json", "already in use"),
        ("certify two.json", "--values"),
        ("certify two.json --values Q.csv", "Q.csv"),
        ("certify two.json --values V.json --gamma 1", "divide by"),
        ("convert two.json two.xyz", "unknown format"),
        ("check -e first -e second", "only once"),
        ("check --time-limit 0 -e x", "positive number"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(run, line, message):
    out, err = run(line, status=2)
    assert not out and err.count("\n") == 1 and message in err
    assert {path.name: path.read_text("utf-8") for path in Path().iterdir()} == FILES


@pytest.mark.parametrize(
    ("error", "status"),
    [(KeyboardInterrupt, 130), (MemoryError, 2), (eb.Undecided, 3), (ZeroDivisionError, 70)],
)
def test_no_failure_looks_like_a_refutation(run, monkeypatch, error, status):
    def fail(mdp):
        raise error

    monkeypatch.setattr(models, "solve", fail)
    assert not run("solve two.json", status).out


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(run, monkeypatch, is_terminal):
    def solve(mdp):
        progress.step("pondering", 1, 2)
        return eb.solve(mdp)

    monkeypatch.setattr(models, "solve", solve)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    out, err = run("solve two.json")
    assert ("pondering" in err, "pondering" in out) == (is_terminal, False)


def test_help_imports_nothing_heavy():
    done = process("-X", "importtime", "-m", "exactbound", "--help", capture_output=True, text=True)
    assert done.returncode == 0 and "certify" in done.stdout
    assert not [name for name in ("numpy", "sympy", "lark", "tqdm") if name in done.stderr]


def test_output_is_utf8_in_any_locale(run):
    line = "-m exactbound solve coin.csv --gamma 0 -p p=0"
    done = process(
        *line.split(), capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert "é" in done.stdout.decode()


def test_a_closed_pipe_ends_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    done = process("-m", "exactbound", "solve", "two.json", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
