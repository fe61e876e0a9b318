"""The walk-throughs in examples/, on smaller sizes."""

import json
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, capsys, *arguments):
    runpy.run_path(str(EXAMPLES / name))["main"](*arguments)
    return capsys.readouterr().out.splitlines()


def numbers(lines):
    return [[float(word) for word in line.split()] for line in lines]


def test_q_learning(capsys):
    _, *rows, last = run("q_learning.py", capsys, 8_000)
    assert len(rows) == 6
    assert all(loss <= span <= bound for _, _, bound, span, loss in numbers(rows))
    assert last.endswith("at 64 of 64 pairs.")


def test_linear_approximator(capsys):
    rows = numbers(run("linear_approximator.py", capsys)[1:6])
    assert all(loss <= bound for _, _, bound, loss in rows)
    assert rows[0][3] > 1 > rows[-1][2]


def test_average_case(capsys, tmp_path):
    lines = run("average_case.py", capsys, tmp_path / "ratios.png", 4)
    ratios = numbers(line.split("mean ratio")[1] for line in lines)
    assert len(ratios) == 4
    assert all(0 < max(row) < 1 for row in ratios)
    assert (tmp_path / "ratios.png").read_bytes().startswith(b"\x89PNG")


def test_the_notebook_runs(monkeypatch):
    """Each cell ends in one expression, which must still display as it did when it was saved."""
    monkeypatch.chdir(EXAMPLES)
    notebook = json.loads((EXAMPLES / "tour.ipynb").read_text(encoding="utf-8"))
    names, shown = {}, []
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        *statements, last = cell["source"]
        exec("".join(line for line in statements if not line.startswith("%")), names)
        shown.append(value := eval(last, names))
        saved = cell["outputs"][0]["data"]
        assert hasattr(value, "savefig") == ("image/png" in saved)
        assert "text/markdown" not in saved or r"\gamma" in value._repr_markdown_()
    assert [result.verdict for result in shown[:2]] == ["proved", "refuted"]
    assert 0 < names["report"].loss < names["report"].bound
