"""Chains made from other chains, and the parts that steps share."""

from mixwell.compose.filter import accepts, metropolis_odds
from mixwell.compose.metropolis import Metropolis
from mixwell.compose.product import Product

__all__ = ["Metropolis", "Product", "accepts", "metropolis_odds"]
