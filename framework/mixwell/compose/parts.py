"""The parts of the engine's own steps that an author's step may use."""

from mixwell.engine.local.bond_tables import unsigned as unsigned
from mixwell.engine.local.bonds import Bonds as Bonds
from mixwell.engine.local.filter import accepts as accepts
from mixwell.engine.local.filter import metropolis_odds as metropolis_odds
