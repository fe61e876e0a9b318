"""The design that docs/architecture.md describes is the one in the code."""

import ast
from pathlib import Path

import pytest

import exactbound as eb

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("errors", "limits", "progress", "syntax", "numbers", "model", "solvers", "bounds", "formats"),
    *("claims", "render", "api", "cli", "testing", "pytest_plugin", "__main__"),
]


def imports(path):
    """Modules of the package that a file imports, other than inside a display hook."""
    pending = [ast.parse(path.read_text(encoding="utf-8"))]
    while pending:
        tree = pending.pop()
        if isinstance(tree, ast.ImportFrom) and tree.module.startswith("exactbound"):
            yield from (f"{tree.module}.{alias.name}".split(".")[1:] for alias in tree.names)
        elif not getattr(tree, "name", None) or not str(tree.name).startswith("_repr_"):
            pending += ast.iter_child_nodes(tree)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    place = ROOT / "exactbound" / layer
    files = list(place.rglob("*.py")) or [place.with_suffix(".py")]
    later = LAYERS[LAYERS.index(layer) + 1 :]
    assert [(p.name, parts) for p in files for parts in imports(p) if parts[0] in later] == []


def test_the_kernel_imports_no_search_and_no_solver():
    used = {
        ".".join(parts[:2])
        for p in (ROOT / "exactbound/claims/kernel").glob("*.py")
        for parts in imports(p)
    }
    allowed = ("claims.kernel", "claims.language", "errors", "numbers", "syntax.tree")
    assert [name for name in used if not name.startswith(allowed)] == []


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in eb.__all__ if f"`{name}" not in page] == []
