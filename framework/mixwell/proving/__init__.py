"""Finding proofs, storing them as certificates, and checking those."""

from mixwell.proving.proof import Proof, Verdict
from mixwell.proving.prover import prove
from mixwell.proving.thresholds import Threshold, threshold
from mixwell.proving.verifier import verify

__all__ = ["Proof", "Threshold", "Verdict", "prove", "threshold", "verify"]
