"""State spaces that many chains share, and parts for writing others."""

from mixwell.spaces.assignments import Assignments
from mixwell.spaces.automorphisms import automorphisms, join_orbits
from mixwell.spaces.cells import Cells
from mixwell.spaces.listed import (
    Listed,
    Reachable,
    Vertices,
    at_rest,
    describe,
    pair_text,
    state_text,
)
from mixwell.spaces.search import depth_first, first_row, is_row, narrowest, rows_of

__all__ = [
    "Assignments",
    "Cells",
    "Listed",
    "Reachable",
    "Vertices",
    "at_rest",
    "automorphisms",
    "depth_first",
    "describe",
    "first_row",
    "is_row",
    "join_orbits",
    "narrowest",
    "pair_text",
    "rows_of",
    "state_text",
]
