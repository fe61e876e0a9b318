"""Every sub-command and flag."""

import math
from argparse import (
    Action,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from typing import Any, NoReturn

from exactbound import __version__

_DISCOUNTS = ("gamma", "lambda", "beta")
_EXAMPLES = """\
examples:
  exactbound check proofs/williams_baird.claims
  exactbound solve gym:FrozenLake-v1 --gamma 9/10
  exactbound certify model.csv --gamma 0.99 --values V.npy

exit status: 0 done, or all proved; 1 something refuted, or a certificate rejected;
  2 bad input; 3 nothing refuted, but something unknown"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"exactbound: error: {message} (see {self.prog} --help)\n")


class _Once(Action):
    """For a flag whose first value must not be dropped in silence, as argparse would drop it."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} may be given only once")
        setattr(namespace, self.dest, values)


def parser() -> ArgumentParser:
    top = _Parser(
        prog="exactbound",
        description="Prove, refute and certify statements about finite discounted MDPs,\n"
        "in exact arithmetic.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"exactbound {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (summary, declare) in _COMMANDS.items():
        declare(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return top


def _check(command: ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="*", metavar="FILE", help="a file of claims")
    add("-e", "--expression", action=_Once, metavar="TEXT", help="claims, instead of a file")
    add("--certificate", metavar="OUT.json", help="write the proofs, for replay")
    add("--time-limit", type=_seconds, metavar="SECONDS", help="for each claim")
    _output(command)


def _replay(command: ArgumentParser) -> None:
    command.add_argument("certificate", metavar="CERTIFICATE.json", help="from check --certificate")


def _solve(command: ArgumentParser) -> None:
    _model(command)
    command.add_argument("--policy", metavar="FILE", help="give this policy's values instead")
    _output(command, plots=True)


def _certify(command: ArgumentParser) -> None:
    _model(command)
    add = command.add_mutually_exclusive_group(required=True).add_argument
    add("--values", metavar="FILE", help="state values: .npy, .json, or .csv (state,value)")
    add("--q", metavar="FILE", help="action values: .npy, .json, or .csv (state,action,value)")
    command.add_argument("--policy", metavar="FILE", help="this policy, not every greedy one")
    add = command.add_mutually_exclusive_group().add_argument
    add("--loss", action="store_true", default=None, help="find the true loss, at any cost")
    add("--no-loss", action="store_false", dest="loss", help="only the bounds, which need no solve")
    _output(command, plots=True)


def _convert(command: ArgumentParser) -> None:
    _model(command)
    command.add_argument("target", metavar="TARGET", help="a .json, .csv, .npz or .drn file")


def _model(command: ArgumentParser) -> None:
    command.add_argument(
        "model",
        metavar="MODEL",
        help="a .json, .csv, .npz or .drn file, or gym:NAME, or gym:NAME,option=value",
    )
    add = command.add_argument_group("model").add_argument
    add("--gamma", metavar="G", help="the discount: 0.9, 9/10 or symbolic; overrides the file's")
    add(
        "-p",
        "--parameter",
        action="append",
        type=_setting,
        default=[],
        metavar="NAME=VALUE",
        help="a symbol's value, p=1/2, or its range, 'p=(0,1]'; may be repeated",
    )
    add("--minimize", action="store_true", help="the rewards are costs")
    add("--reward-model", metavar="NAME", help="which of a .drn file's reward models to use")
    add(
        "--floats",
        choices=("simple", "binary"),
        default="simple",
        help="whether the float 0.1 in a model means 1/10 (simple, the default) or its bits",
    )


def _output(command: ArgumentParser, *, plots: bool = False) -> None:
    group = command.add_argument_group("output")
    add: Any = group.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON, with exact numbers as text")
    add("--explain", action="store_true", help="print the derivation")
    add = group.add_argument
    add("--latex", metavar="OUT.tex", help="write the derivation as a LaTeX document")
    add("--fragment", action="store_true", help="with --latex: no preamble, for \\input")
    if plots:
        add("--plot", metavar="OUT.png", help="write a picture: .png, .svg or .pdf")
    add("--operator", default="B", choices=("B", "T"), help="the Bellman operator's letter")
    add("--state", default="x", choices=("x", "s"), help="a state's letter")
    add("--discount", default="gamma", choices=_DISCOUNTS, help="the discount's letter")


def _setting(text: str) -> tuple[str, str]:
    name, _, value = map(str.strip, text.partition("="))
    if not name or not value:
        raise ArgumentTypeError(f"{text!r} is not of the form p=1/2 or 'p=[0,1]'")
    return name, value


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return seconds


_COMMANDS = {
    "check": ("prove or refute claims about all MDPs, or about one", _check),
    "replay": ("check a certificate again, with the kernel alone", _replay),
    "solve": ("exact optimal values and every optimal action", _solve),
    "certify": ("bound the loss of acting greedily on a value table", _certify),
    "convert": ("write a model in another format", _convert),
}
