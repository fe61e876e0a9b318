"""Compile LaTeX in a test."""

import re
import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compile_cleanly(source, folder):
    """Fails on any error, overfull box or missing letter. Returns the number of pages."""
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    log = (folder / "paper.log").read_text(encoding="latin-1")
    assert re.findall(r"^(?:!|Overfull|Missing character).*\n.*", log, re.MULTILINE) == []
    assert status == 0
    return int(re.search(r"\((\d+) pages?", log)[1])
