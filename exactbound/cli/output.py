"""Send a result where the output flags say."""

import io
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from exactbound.cli.terminal import show
from exactbound.errors import InvalidInput
from exactbound.formats.files import naming, write_whole
from exactbound.render import results

_PICTURES = (".png", ".svg", ".pdf")


def check_destinations(args: Namespace) -> None:
    """Refuse before the work is done what could not be written after it, or would destroy input."""
    given = vars(args)
    if given.get("fragment") and not args.latex:
        raise InvalidInput("--fragment goes with --latex OUT.tex")
    if given.get("latex") and Path(args.latex).suffix.lower() in _PICTURES:
        raise InvalidInput(
            f"{args.latex}: --latex writes LaTeX source; run pdflatex on a .tex file"
        )
    if given.get("plot") and Path(args.plot).suffix.lower() not in _PICTURES:
        raise InvalidInput(f"{args.plot}: a picture's name ends in {', '.join(_PICTURES)}")
    inputs = [*given.get("files", []), *map(given.get, ("model", "values", "q", "policy"))]
    outputs = ["latex", "plot", "target", *["certificate"] * (args.command == "check")]
    taken = {Path(name).resolve() for name in inputs if name}
    for name in filter(None, map(given.get, outputs)):
        with naming(name):
            if (path := Path(name).resolve()) in taken:
                raise InvalidInput("this file is already in use: choose another name to write to")
            if path.is_dir() or not path.parent.is_dir():
                raise InvalidInput("give a file's name, in a folder that exists")
        taken.add(path)


def emit(result: Any, args: Namespace) -> None:
    """Write the files that were asked for, then print. A closed pipe cannot lose the files."""
    write_files(result, args)
    if args.json:
        show(json.dumps(results.to_json(result), ensure_ascii=False, indent=1))
    elif args.explain:
        show(results.explain(result, **_notation(args)))
    else:
        show(results.to_text(result))


def write_files(result: Any, args: Namespace) -> None:
    if args.latex:
        write_whole(args.latex, results.to_latex(result, fragment=args.fragment, **_notation(args)))
    if getattr(args, "plot", None):
        from exactbound.render.plots import plot

        picture = io.BytesIO()
        plot(result).savefig(picture, format=Path(args.plot).suffix[1:].lower())
        write_whole(args.plot, picture.getvalue())


def _notation(args: Namespace) -> dict[str, str]:
    return {"operator": args.operator, "state": args.state, "discount": args.discount}
