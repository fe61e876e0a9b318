"""exactbound beside Storm, flint and sympy. Run `python -m benchmarks --help`."""
