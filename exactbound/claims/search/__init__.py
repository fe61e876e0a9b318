"""Searches for proofs, constants and examples. Nothing here is trusted: it returns data, which
the kernel or an exact evaluation then accepts or rejects."""
