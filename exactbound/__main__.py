"""`python -m exactbound` is the `exactbound` command."""

from exactbound.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
