"""Users' text stays text: in a terminal, under pdflatex, in Markdown and in MathJax."""

import re
import unicodedata

_ASCII = {c: "\\" + c for c in "_%&#${}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # A line break or a theorem's title would take these for its own arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_IN_EVERY_ENCODING = "ßæÆøØœŒłŁıȷ¡¿§¶©®°£€–—‘’“”…•"
_IN_T1_ONLY = "ąĄęĘįĮųŲðÐþÞđĐŋŊ«»„‚"
_MATH_COMMANDS = (
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu "
    "µmu νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma "
    "ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ≤le ≥ge ≠ne ≈approx ×times "
    "·cdot ±pm ∞infty ∈in ∀forall ‖Vert ←leftarrow →rightarrow ↑uparrow ↓downarrow"
)
_MATH = {item[0]: "\\" + item[1:] for item in _MATH_COMMANDS.split()} | {
    "−": "-",
    "′": "{}'",
    **dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True)),
    **{raised: f"{{}}^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{lowered: f"{{}}_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_MATHJAX = {c: "\\" + c for c in "_%&#${}"} | {
    "\\": r"\backslash ",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "<": r"{\lt}",
    ">": r"{\gt}",
    "|": r"\vert ",
    "`": r"\grave{}",
}


def printable(text: str) -> str:
    """Control characters spelled out, so that a name cannot break a line or steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def latex_text(text: str) -> str:
    r"""Text that pdflatex sets with no package. A letter that it lacks shows its code point.

    >>> print(latex_text("50% café_γ 中"))
    50\% caf\'{e}\_$\gamma$ {[}U+4E2D{]}
    """
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # no ligatures


def _latex_character(c: str) -> str:
    if c.isascii() or c in _IN_EVERY_ENCODING:
        return _ASCII.get(c, c)
    if c in _MATH:
        return f"${_MATH[c]}$"
    if c in _IN_T1_ONLY:
        return rf"{{\fontencoding{{T1}}\selectfont {c}}}"
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if letter.isascii() and letter.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
        return letter
    return f"{{[}}U+{ord(c):04X}{{]}}"


def mathjax_text(text: str) -> str:
    parts = re.split(f"([{re.escape(''.join(_MATHJAX))}])", printable(text))
    return "{" + "".join(_MATHJAX.get(p, rf"\text{{{p}}}") for p in parts if p) + "}"


def markdown_text(text: str) -> str:
    # Entities mean nothing to Markdown. A dollar is also kept from MathJax, which runs after it.
    escaped = re.sub(r"[&<>\\`*_\[\]|#~$]", lambda found: f"&#{ord(found[0])};", printable(text))
    return escaped.replace("&#36;", "<span>&#36;</span>")
