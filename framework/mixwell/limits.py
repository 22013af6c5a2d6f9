"""Sizes past which mixwell refuses at once. docs/reference/limits.md lists them for users."""

__all__ = ["EDGES", "STATES", "TABLE_CELLS", "VALUES", "VERTICES"]

VERTICES = 20_000_000
"""The most vertices of a graph."""
EDGES = 100_000_000
"""The most edges of a graph."""
VALUES = 10_000_000
"""The most values of a vertex, such as colours."""
STATES = 20_000_000
"""The most states that are listed."""
TRANSITIONS = 200_000_000
ARRAY_BYTES = 4 * 2**30
DRAWS_PER_STEP = 1_000
BRANCHES_PER_STEP = 5_000_000
NUMBER_DIGITS = 1_000
FILE_BYTES = 2 * 2**30
TABLE_CELLS = 25_000_000
"""The most entries of a table that is read from a file."""
# A compressed file may unpack to the larger of these two.
UNPACKED_BYTES = 64 * 2**20
UNPACKED_RATIO = 100
ROW_SUM_BITS = 100_000
SAMPLES = 10**12
STEPS = 10**15
SWEEP_ROWS = 100_000
STEP_SECONDS = 10.0
# For a target whose weights are tabulated, and for the ways to fill one region.
TABULATED_VALUES = 256
REGION_CONFIGURATIONS = 2**16
