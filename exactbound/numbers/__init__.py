"""Exact numbers: how they are read, stored, compared on a range and handed out as sympy."""
