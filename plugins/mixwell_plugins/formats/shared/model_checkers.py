"""The kinds of model that PRISM and Storm export."""

from mixwell import InputError
from mixwell.io import quoted

DECISIONS = "this is a decision process (MDP), not a chain; fix a strategy and export its DTMC"


def check_kind(kind: str) -> None:
    if kind.upper() in ("MDP", "POMDP", "SMG", "MA", "MARKOV AUTOMATON"):
        raise InputError(DECISIONS)
    if kind.upper() not in ("DTMC", "CTMC"):
        raise InputError(f"a model of the type {quoted(kind)} is not read; export a DTMC")
