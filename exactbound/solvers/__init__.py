"""Values of policies, and optimal values. Floats propose; an exact check accepts."""
