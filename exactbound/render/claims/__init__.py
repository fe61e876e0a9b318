"""Verdicts on claims as summaries, JSON, written proofs and worked examples."""
