"""The readers of a step function: sample, expand, expand exactly, couple."""
