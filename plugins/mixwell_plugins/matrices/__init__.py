"""Chains given by a transition matrix, or by rates."""

import mixwell
from mixwell_plugins.matrices.chain import Matrix
from mixwell_plugins.matrices.rates import Rates


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"matrix": Matrix, "rates": Rates}
