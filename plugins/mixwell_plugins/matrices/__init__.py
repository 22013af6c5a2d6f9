"""Chains given by a transition matrix."""

import mixwell


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {}
