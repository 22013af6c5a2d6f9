"""Sizes past which mixwell refuses at once. docs/limits.md lists them for users."""

VERTICES = 20_000_000
EDGES = 100_000_000
STATES = 20_000_000
TRANSITIONS = 200_000_000
ARRAY_BYTES = 4 * 2**30
DRAWS_PER_STEP = 10_000
BRANCHES_PER_STEP = 5_000_000
NUMBER_DIGITS = 1_000
