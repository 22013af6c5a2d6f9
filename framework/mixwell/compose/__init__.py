"""Chains made from other chains, and the parts that steps share."""

from mixwell.compose.filter import accepts, metropolis_odds

__all__ = ["accepts", "metropolis_odds"]
