"""The hooks through which a plugin offers components.

Each but the last returns a mapping from names to attrs classes. A field named `chain` is filled in
by the runner; the other fields are the component's options.
"""

from collections.abc import Mapping

import pluggy

GROUP = "mixwell"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)
"""The decorator that marks a plugin's function as a hook, such as `mixwell_chains`."""


@hookspec
def mixwell_chains() -> Mapping[str, type] | None:
    """Chains, for `mixwell analyze NAME` and `mixwell.create`."""


@hookspec
def mixwell_couplings() -> Mapping[str, type] | None:
    """Couplings, for `--coupling NAME`."""


@hookspec
def mixwell_metrics() -> Mapping[str, type] | None:
    """Metrics, for `--metric NAME`."""


@hookspec
def mixwell_bounds() -> Mapping[str, type] | None:
    """Bounds, for `--bound NAME`. All of them are tried when none is named."""


@hookspec
def mixwell_samplers() -> Mapping[str, type] | None:
    """Samplers, for `mixwell sample`. `--algorithm NAME` picks one."""


@hookspec
def mixwell_counters() -> Mapping[str, type] | None:
    """Counters, for `mixwell count`. `--algorithm NAME` picks one."""


@hookspec
def mixwell_readers() -> Mapping[str, object] | None:
    """File formats, each a `mixwell.io.Reader`. It is called when a file is first read."""
