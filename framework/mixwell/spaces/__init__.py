"""State spaces that many chains share."""

from mixwell.spaces.assignments import Assignments
from mixwell.spaces.listed import Listed, Reachable, Vertices, describe, state_text

__all__ = ["Assignments", "Listed", "Reachable", "Vertices", "describe", "state_text"]
