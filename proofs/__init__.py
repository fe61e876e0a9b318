"""Results checked with exactbound. `python -m proofs` reproduces the paper's tight examples."""
