import random

import pytest

from exactbound.render import document as doc
from exactbound.render.latex import write_latex
from exactbound.render.markdown import write_markdown
from exactbound.render.text import write_text
from exactbound.syntax.tree import node
from tests.tex import compile_cleanly, needs_tex

V, GAMMA = node("table", "V", "V"), node("symbol", "gamma")
BV = node("backup", None, 1, V)
PROOF = [
    doc.Theorem([doc.paragraph("Let ", V, " be any table.")], "50% sure"),
    doc.Proof(
        [
            doc.Formula(node("relation", "<=", BV, V), label="given"),
            doc.Chain(
                node("backup", None, 2, V),
                [doc.Step("<=", BV, ["monotone, ", doc.Ref("given")]), doc.Step("<=", V)],
                end=".",
            ),
        ]
    ),
]


def test_text():
    assert write_text(PROOF, operator="T").splitlines() == [
        "Theorem (50% sure). Let V be any table.",
        "",
        "Proof.",
        "",
        "    TV ≤ V    (1)",
        "",
        "    T^2 V ≤ TV    [monotone, (1)]",
        "          ≤ V.  ∎",
    ]


def test_latex_is_what_an_author_would_write():
    latex = write_latex(PROOF)
    assert r"\begin{theorem}[50\% sure]" in latex
    assert r"B^{2}V &\le BV && \text{monotone, (1)} \\" in latex
    assert r"BV \le V \tag{1}" in latex


def test_a_fragment_leaves_the_numbering_to_the_paper():
    fragment = write_latex(PROOF, fragment=True)
    label = fragment.split(r"\label")[1].split()[0]
    assert rf"\eqref{label}" in fragment
    assert r"\documentclass" not in fragment
    assert label not in write_latex(PROOF[1:], fragment=True)


def test_markdown_keeps_names_as_text():
    hostile = "<script>$|*"
    markdown = write_markdown([doc.Grid([hostile], [[node("name", hostile)]]), *PROOF])
    header, _, row = markdown.splitlines()[:3]
    assert "<script" not in markdown
    assert (header.count("|"), header.count("$"), row.count("|")) == (2, 0, 2)
    assert r"&\le BV && {\text{monotone, }}(1)" in markdown


def test_control_characters_do_not_reach_the_terminal():
    assert write_text([doc.paragraph(node("name", "a\x1b[2J\nb"))]) == r"a\x1b[2J\nb"


def random_formula(rng, size):
    if size <= 1:
        name = node("name", rng.choice(["WWW", "a_b", "m" * 40, "中文", "Ünï"]))
        digits = node("number", "8" * rng.choice([1, 3, 30, 500]))
        return rng.choice([V, BV, GAMMA, digits, node("at", V, name), node("returns", "Q", "pi")])
    left, right = (random_formula(rng, size // 2) for _ in range(2))
    both = node("sum", left, node("negative", right))
    others = [node("quotient", left, right), node("product", left, right), node("power", both, 12)]
    wrapped = [node("norm", both), node("backup", "pi", 3, both), node("pick", None, both)]
    return rng.choice([both] * 5 + others + wrapped)


def wide_blocks(seed):
    rng = random.Random(seed)

    def formula():
        return random_formula(rng, rng.choice([1, 2, 4, 8, 16, 32]))

    def phrase():
        return [rng.choice(["by ", "a long reason, " * 6, "W" * 90]), formula(), doc.Ref(0)]

    blocks = [doc.Formula(formula(), label=0)]
    for _ in range(20):
        steps = [doc.Step("<=", formula(), rng.choice(["greedy", phrase()])) for _ in range(2)]
        chain = doc.Chain(formula(), steps, label=rng.choice([None, 1]), end=".")
        grid = doc.Grid([], [[formula(), phrase(), formula()] for _ in range(2)])
        title = rng.choice(["short", "W" * 200, "a long title " * 20])
        statement = doc.Theorem([doc.Paragraph(phrase()), doc.Formula(formula(), 2)], title)
        blocks += [doc.Heading(title), statement, doc.Proof([grid, chain])]
    return blocks


def paper_around(fragment):
    packages = fragment.splitlines()[0].removeprefix("% Needs ")
    return f"\\documentclass{{article}}{packages}\\begin{{document}}\n{fragment}\\end{{document}}"


@needs_tex
@pytest.mark.parametrize("fragment", [False, True])
def test_no_line_is_overfull(fragment, tmp_path):
    latex = write_latex(wide_blocks(seed=fragment), fragment=fragment)
    assert compile_cleanly(paper_around(latex) if fragment else latex, tmp_path) > 5


@needs_tex
@pytest.mark.parametrize("fragment", [False, True])
def test_any_character_compiles(fragment, tmp_path):
    codes = [*range(0x460), *range(0x1E00, 0x2230), 0x4E2D, 0x1F600, 0xD800]
    words = ["".join(map(chr, codes[i : i + 16])) for i in range(0, len(codes), 16)]
    blocks = [doc.Theorem([doc.paragraph(word, " ", node("name", word))], word) for word in words]
    latex = write_latex(blocks, fragment=fragment)
    assert compile_cleanly(paper_around(latex) if fragment else latex, tmp_path) > 1
