"""Sizes past which input is refused at once. docs/formats.md states them for users."""

DECIMAL_EXPONENT = 100_000  # the 9 in 1e9
POWER = 10_000  # the 9 in x^9, and the degree of any power
POWER_BITS = 20_000_000  # the storage that the value of one formula may need
TERMS = 100_000  # of a product of polynomials in several symbols
ITERATES = 1_000  # the 9 in B^9 V
NESTING = 40  # brackets, signs and operators inside one another
TITLE_LINES = 100  # the header of a CSV file stands within so many lines
DECLARED_COUNT = 2_000_000_000  # the states or choices that a DRN file says it has
ARRAY_BYTES = 2**31  # what the arrays of one .npy or .npz file unpack to
