"""Proper colourings of a graph."""

import mixwell
from mixwell_plugins.colorings.chain import Colorings
from mixwell_plugins.colorings.color_swap import ColorSwap


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"colorings": Colorings}


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"color-swap": ColorSwap}
