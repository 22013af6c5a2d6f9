"""The engine's names that a plugin needs to make its own runs."""

from mixwell.engine.draws.sampler import Seed, streams_of, uniform
from mixwell.engine.primitives import Room, as_left, blank, copy_within
from mixwell.engine.running.batches import Runner, Tick, as_numbers, states_in
from mixwell.engine.running.loops import chain_runner, coupling_runner
from mixwell.engine.running.simulate import state_after
from mixwell.engine.slots import even_slots

__all__ = [
    "Room",
    "Runner",
    "Seed",
    "Tick",
    "as_left",
    "as_numbers",
    "blank",
    "chain_runner",
    "copy_within",
    "coupling_runner",
    "even_slots",
    "state_after",
    "states_in",
    "streams_of",
    "uniform",
]
