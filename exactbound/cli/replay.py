"""The replay command. It loads the kernel, and none of the searches."""

from argparse import Namespace

from exactbound.claims.certificate import replay
from exactbound.cli import DONE
from exactbound.cli.terminal import show
from exactbound.formats.files import naming, read_json
from exactbound.render.results import to_text


def run_replay(args: Namespace) -> int:
    with naming(args.certificate):
        show(to_text(replay(read_json(args.certificate))))
    return DONE
