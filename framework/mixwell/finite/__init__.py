"""An enumerated chain: its structure, stationary law, spectrum and distances."""

from mixwell.finite.chain import FiniteChain
from mixwell.finite.enumeration import enumerate_chain, list_states, listed_space
from mixwell.finite.mixing import Mixing, mixing_time
from mixwell.finite.spectrum import PROBE_FAILURE, Spectrum

__all__ = [
    "PROBE_FAILURE",
    "FiniteChain",
    "Mixing",
    "Spectrum",
    "enumerate_chain",
    "list_states",
    "listed_space",
    "mixing_time",
]
