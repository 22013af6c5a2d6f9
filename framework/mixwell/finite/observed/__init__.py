"""What counts of observed moves say of the chain that made them.

docs/background/observed-runs.md has the proofs.
"""
