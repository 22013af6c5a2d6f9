"""Chains given by a transition matrix."""

import mixwell
from mixwell_plugins.matrices.chain import Matrix


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"matrix": Matrix}
