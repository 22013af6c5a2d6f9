"""Bounds from simulation."""

import mixwell


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {}
