"""Samples with a guarantee attached, and plain runs."""

from mixwell.samples.drawing import Samples, sample
from mixwell.samples.traces import trace, trajectory

__all__ = ["Samples", "sample", "trace", "trajectory"]
