"""The claim language: from text to the resolved trees that syntax/notation.py describes."""
