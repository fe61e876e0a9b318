from proofs.tight_examples import findings, show

raise SystemExit(show(findings()))
