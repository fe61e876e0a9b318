"""A small model as a TikZ picture: states on a circle, and loops that point outward."""

import math
from itertools import combinations, permutations

from exactbound.render.document import Arrow, Diagram
from exactbound.render.typesetting import Typesetter
from exactbound.render.widths import width

_CM_PER_EM = 0.32  # in the small type of the labels


def picture(diagram: Diagram, typeset: Typesetter) -> str:
    count = len(diagram.states)
    names = [typeset(state) for state in diagram.states]
    labels = [[typeset(line) for line in arrow.lines] for arrow in diagram.arrows]
    between = [
        width(line)
        for arrow, lines in zip(diagram.arrows, labels, strict=True)
        for line in lines
        if arrow.source != arrow.target
    ]
    side = max(3.6, 1.8 + _CM_PER_EM * (max(between, default=0) + max(map(width, names))))
    radius = side / (2 * math.sin(math.pi / count)) if count > 1 else 0
    angles = [180 - 360 * seat // count for seat in _seats(diagram)]
    lines = [
        r"\begin{tikzpicture}[>=stealth, shorten >=1pt, every node/.style={font=\small, "
        r"align=center}, state/.style={draw, rounded corners=4mm, minimum size=8mm}]"
    ]
    for i, name in enumerate(names):
        style = "state, double" if i in diagram.terminal else "state"
        lines.append(rf"  \node[{style}] (s{i}) at ({angles[i]}:{radius:.2f}) {{${name}$}};")
    ends = {(arrow.source, arrow.target) for arrow in diagram.arrows}
    for arrow, label in zip(diagram.arrows, labels, strict=True):
        path, place = _route(arrow, angles, (arrow.target, arrow.source) in ends)
        text = r" \\[2pt] ".join(f"${line}$" for line in label)
        lines.append(
            rf"  \draw[->] (s{arrow.source}) to[{path}] node[{place}] {{{text}}} (s{arrow.target});"
        )
    return "\n".join([*lines, r"\end{tikzpicture}"])


def _seats(diagram: Diagram) -> tuple[int, ...]:
    """Each state's place on the circle, such that the fewest arrows cross, and then are long."""
    count = len(diagram.states)

    def clutter(seats: tuple[int, ...]) -> tuple[int, int]:
        chords = [sorted((seats[arrow.source], seats[arrow.target])) for arrow in diagram.arrows]
        crossings = sum(a < c < b < d for (a, b), (c, d) in combinations(sorted(chords), 2))
        return crossings, sum(1 < b - a < count - 1 for a, b in chords)

    return min(((0, *others) for others in permutations(range(1, count))), key=clutter)


def _route(arrow: Arrow, angles: list[int], two_way: bool) -> tuple[str, str]:
    """The options of an arrow's path and of its label."""
    start, end = angles[arrow.source], angles[arrow.target]
    if arrow.source == arrow.target:
        path = f"out={start + 25}, in={start - 25}, loop, min distance=9mm"
        return path, f"anchor={start + 180}"
    (x0, y0), (x1, y1) = ((math.cos(a), math.sin(a)) for a in map(math.radians, (start, end)))
    # The label goes on the outer side of a bent arrow; else on the side away from the centre.
    rightward = x1 - x0 > 1e-9 or (abs(x1 - x0) <= 1e-9 and y1 < y0)
    above = rightward if two_way else y0 + y1 > -1e-9
    is_side = min((start - end) % 360, (end - start) % 360) <= 360 / len(angles) + 1
    place = f"sloped, {'above' if above else 'below'}" + ", pos=0.3" * (not is_side)
    return "bend left=14" if two_way else "", place
