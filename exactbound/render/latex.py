"""Documents as LaTeX for pdflatex, on standard packages, with no line wider than the page.

Wide formulas are broken at their signs. What cannot be broken is scaled down, by TeX's own measure.
"""

import re
import zlib
from collections.abc import Sequence
from string import Template

from exactbound.render import document as doc
from exactbound.render.escaping import latex_text
from exactbound.render.tikz import picture
from exactbound.render.typesetting import Typesetter
from exactbound.render.widths import broken, width
from exactbound.render.writer import Line, Writer
from exactbound.syntax.tree import Node

_PACKAGES = r"\usepackage{amsmath,amsthm,booktabs,graphicx,longtable,tikz}"
_DOCUMENT = Template(r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[margin=1in]{geometry}
$packages
\newtheoremstyle{apart}{2\baselineskip}{}{\itshape}{}{\bfseries}{.}{0.5em}{}
\theoremstyle{apart}
$theorems\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5\baselineskip}
\setlength{\emergencystretch}{\linewidth}
\allowdisplaybreaks
\begin{document}
\setlength{\abovedisplayshortskip}{0.5\baselineskip}

$body

\end{document}
""")
_FRAGMENT = Template(r"""% Needs $packages
$theorems\begingroup
\setlength{\emergencystretch}{\linewidth}
\allowdisplaybreaks

$body

\endgroup
""")

# In em. A fragment has to fit the narrowest of the standard article's one-column pages.
_PAGE, _FRAGMENT_PAGE = 46.0, 32.0
_TAG, _GAP, _INDENT = 3.5, 1.3, 2.0
_LINES_ON_ONE_PAGE = 36


def write_latex(document: doc.Document, *, fragment: bool = False, **notation: str) -> str:
    """A whole document, or a fragment for \\input. `notation`: `operator`, `state`, `discount`."""
    # A fragment's formulas are numbered by the paper around it, perhaps beside other fragments.
    prefix = f"eb{zlib.crc32(repr((document, notation)).encode()):08x}" if fragment else None
    writer = _Latex(Typesetter("latex", mathjax=False, **notation), prefix)
    body = writer.blocks(document)
    theorems = "".join(
        f"\\ifdefined\\{kind.lower()}\\else\\newtheorem{{{kind.lower()}}}{{{kind}}}\\fi\n"
        if fragment
        else f"\\newtheorem*{{{kind.lower()}}}{{{kind}}}\n"
        for kind in sorted(writer.theorem_kinds)
    )
    frame = _FRAGMENT if fragment else _DOCUMENT
    return frame.substitute(packages=_PACKAGES, theorems=theorems, body=body)


def _shrunk(box: str, limit: str) -> str:
    return rf"\resizebox{{\ifdim\width>{limit} {limit}\else\width\fi}}{{!}}{{{box}}}"


def _fitted(math: str, limit: float) -> list[str]:
    """Lines of mathematics, none wider than `limit`."""
    return [
        line if width(line) <= limit else _shrunk(rf"$\displaystyle {line}$", f"{limit:.1f}em")
        for line in (text.strip().removesuffix("\\") for text in broken(math, limit))
    ]


def _environment(name: str, body: str, argument: str = "") -> str:
    return f"\\begin{{{name}}}{argument}\n{body}\n\\end{{{name}}}"


def _ragged(text: str, size: float) -> str:
    return rf"\parbox[t]{{{size:.1f}em}}{{\raggedright {text}\strut}}"


class _Latex(Writer):
    def __init__(self, typesetter: Typesetter, label_prefix: str | None) -> None:
        super().__init__(typesetter)
        self.theorem_kinds: set[str] = set()
        self._prefix = label_prefix
        self._page = _PAGE if label_prefix is None else _FRAGMENT_PAGE
        self._room = self._page - _INDENT  # for an inline formula, where it stands

    def blocks(self, blocks: doc.Document) -> str:
        # A display belongs to the sentence around it, so no blank line sets it off.
        text = re.sub(r"\n(\n\\begin\{(align|equation))", r"\1", super().blocks(blocks))
        return re.sub(r"(\\end\{(align|equation)\*?\}\n)\n(?=[a-z])", r"\1", text)

    def words(self, text: str) -> str:
        return latex_text(text)

    def inline_formula(self, tree: Node) -> str:
        return " ".join(f"${line}$" for line in _fitted(self.math(tree), self._room - 1))

    def phrase(self, phrase: doc.Phrase) -> str:
        """With a place to break wherever a stretch without spaces would be too wide."""
        text, stretch = "", 0.0
        for part in doc.parts_of(phrase):
            for piece in self._unbreakable(part) if isinstance(part, str) else [part]:
                latex = super().phrase(piece)
                size = min(width(latex, text=True), self._room)
                if piece == " ":
                    stretch = size = 0
                elif stretch and stretch + size > self._room:
                    text, stretch = text + r"\allowbreak{}", 0
                text, stretch = text + latex, stretch + size
        return text

    def _unbreakable(self, text: str) -> list[str]:
        """Words and spaces; a word that is too wide, letter by letter."""
        pieces = []
        for word in re.findall(" |[^ ]+", text):
            pieces += [word] if width(latex_text(word), text=True) <= self._room else list(word)
        return pieces

    def _within(self, room: float, phrase: doc.Phrase) -> str:
        before, self._room = self._room, room
        text = self.phrase(phrase)
        self._room = before
        return text

    def reason(self, phrase: doc.Phrase) -> str:
        return self._within(self._page / 3, phrase)

    def reference(self, number: int) -> str:
        return rf"\eqref{{{self._prefix}:{number}}}" if self._prefix else f"({number})"

    def heading(self, block: doc.Heading) -> str:
        title = self._within(self._page / 2, block.text)
        return f"\\{'sub' * (block.level > 1)}section*{{{title}}}"

    def _display(self, name: str, rows: Sequence[str], number: int | None) -> str:
        if number and self._prefix:
            body = " \\notag \\\\\n".join(rows) + rf" \label{{{self._prefix}:{number}}}"
            return _environment(name, body)
        tag = rf" \tag{{{number}}}" if number else ""
        return _environment(f"{name}*", " \\\\\n".join(rows) + tag)

    def formula(self, text: str, number: int | None) -> str:
        room = self._page - _TAG
        if width(text) <= room:
            return self._display("equation", [f"  {text}"], number)
        first, *others = _fitted(text, room - _INDENT)
        return self._display("align", [f"  & {first}", *(rf"  &\quad {x}" for x in others)], number)

    def aligned(self, lines: Sequence[Line], number: int | None) -> str:
        left, right = (max(width(line[side]) for line in lines) for side in (0, 1))
        reason = max(width(line.reason, text=True) for line in lines)
        room = self._page - _TAG - _GAP
        if left + right + reason > room:
            reason = min(reason, max(self._page / 3, room - left - right - 0.1))
        room -= reason
        # A wide left side takes a line of its own, which leaves more room for the others.
        apart = left + right > room and left > room / 5
        room -= _INDENT / 2 if apart else left
        rows = []
        for line in lines:
            start = f"  {line.left} &"
            if apart:
                rows += [f"  & {part}" for part in _fitted(line.left, room) if part]
                start = r"  &\quad "
            parts = [line.right]
            if width(line.right) > room:
                parts = _fitted(line.right, room - _INDENT)
            rows += [start + parts[0], *(rf"  &\qquad {part}" for part in parts[1:])]
            if width(line.reason, text=True) > reason:
                rows[-1] += f" && {_ragged(line.reason, reason)}"
            elif line.reason:
                rows[-1] += rf" && \text{{{line.reason}}}"
        return self._display("align", rows, number)

    def grid(self, block: doc.Grid) -> str:
        rows = [row for row in (block.header, *block.rows) if row]
        natural = [[self._cell(cell) for cell in row] for row in rows]
        sizes = [max(width(x, text=True) for x in column) for column in zip(*natural, strict=True)]
        cap = _fair_share(sizes, self._page - _GAP * len(sizes))
        cells = [
            [
                text if width(text, text=True) <= cap else _ragged(self._within(cap, cell), cap)
                for cell, text in zip(row, texts, strict=True)
            ]
            for row, texts in zip(rows, natural, strict=True)
        ]
        tall = any(r"\frac" in text for row in cells for text in row)
        lines = [" & ".join(row) + r" \\" + r" \addlinespace" * tall for row in cells]
        lines[-1] = lines[-1].removesuffix(r" \addlinespace")
        if block.header:
            lines[0] = lines[0].removesuffix(r" \addlinespace") + r" \midrule"
        body, columns = "\n".join([r"\toprule", *lines, r"\bottomrule"]), f"{{{'l' * len(sizes)}}}"
        height = sum(max(width(text, text=True) for text in row) // cap + 1 for row in natural)
        if height * (2.6 if tall else 1) > _LINES_ON_ONE_PAGE:
            return _environment("longtable", body, columns)
        # As a display, a table stays on the page of the sentence that leads to it.
        return _environment("equation*", _environment("tabular", body, columns))

    def _cell(self, phrase: doc.Phrase) -> str:
        first, *others = doc.parts_of(phrase) or [""]
        if isinstance(first, Node) and not others and r"\frac" in (math := self.math(first)):
            return rf"$\displaystyle {math}$"
        return self.phrase(phrase)

    def diagram(self, block: doc.Diagram) -> str:
        drawing = _shrunk(f"%\n{picture(block, self.math)}", r"\linewidth")
        caption = f"\\\\*\n{{\\small {self.phrase(block.caption)}}}" if block.caption else ""
        return _environment("center", drawing + caption)

    def theorem(self, block: doc.Theorem) -> str:
        self.theorem_kinds.add(block.kind)
        # A title is set in a box that never breaks, so a long one opens the statement instead.
        title, body = self.phrase(block.title), self.blocks(block.body)
        if width(title, text=True) > self._page / 2:
            title, body = "", rf"\textup{{({title})}} {body}"
        return _environment(block.kind.lower(), body, f"[{title}]" * bool(title))

    def proof(self, block: doc.Proof) -> str:
        body = self.blocks(block.body)
        # The closing square goes on the last line of a final display, if no number is there.
        body = re.sub(r"(?=\n\\end\{(align|equation)\*\}\Z)", r" \\qedhere", body)
        return _environment("proof", re.sub(r"(\\tag\{\d+\}) \\qedhere", r"\1", body))


def _fair_share(sizes: Sequence[float], room: float) -> float:
    """The largest cap on the widths of columns under which they all fit in `room`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room / (len(sizes) - done)):
            return max(share, 1.0)
        room -= size
    return max(sizes) + 1
