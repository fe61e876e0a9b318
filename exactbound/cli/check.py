"""The check command."""

import json
from argparse import Namespace

from exactbound.claims.certificate import certificate, has_certificate
from exactbound.claims.language.reader import read_claims
from exactbound.claims.verdicts import TIME_LIMIT, decide_all, read_claim_file
from exactbound.cli import DONE, REFUTED, UNKNOWN
from exactbound.cli.output import emit
from exactbound.cli.terminal import notify
from exactbound.errors import InvalidInput
from exactbound.formats.files import write_whole


def run_check(args: Namespace) -> int:
    if not args.files and args.expression is None:
        raise InvalidInput("give a file of claims, or -e 'show V^pi <= V^*'")
    claims = [claim for path in args.files for claim in read_claim_file(path)]
    if args.expression is not None:
        claims += read_claims(args.expression, "-e")
    for notice in dict.fromkeys(c.model.notice for c in claims if c.model and c.model.notice):
        notify(notice)
    results = decide_all(claims, args.time_limit or TIME_LIMIT)
    if args.certificate:
        if left_out := [result.name for result in results if not has_certificate(result)]:
            notify(f"no proof for all MDPs, so not in the certificate: {'; '.join(left_out)}")
        text = json.dumps(certificate(results), ensure_ascii=False, indent=1)
        write_whole(args.certificate, text + "\n")
    emit(results, args)
    failed = {result.verdict for result in results if not result.passed}
    return DONE if not failed else UNKNOWN if failed == {"unknown"} else REFUTED
