"""Finds the installed plugins, and loads one."""

import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import Distribution, entry_points

import attrs
import pluggy

from mixwell import hooks


@attrs.frozen
class Plugin:
    """A source of components, for `Registry.of`. `load` returns a module or object with marked
    hooks."""

    name: str
    distribution: str
    version: str
    load: Callable[[], object]


@attrs.frozen
class Fault:
    distribution: str
    plugin: str
    message: str

    @classmethod
    def of(cls, plugin: Plugin, error: BaseException) -> "Fault":
        message = " ".join(f"{type(error).__name__}: {error}".split())
        return cls(plugin.distribution, plugin.name, message)


def find_plugins(*, only_bundled: bool) -> list[Plugin]:
    """Those in the entry-point group "mixwell"."""
    points = entry_points(group=hooks.GROUP)
    found = [Plugin(point.name, *_about(point.dist), point.load) for point in points]
    return [plugin for plugin in found if not only_bundled or plugin.distribution == "mixwell"]


def installed_plugins() -> list[Plugin]:
    """Those used by default. Setting MIXWELL_ONLY_BUNDLED keeps other plugins out."""
    return find_plugins(only_bundled=bool(os.environ.get("MIXWELL_ONLY_BUNDLED")))


@cache
def _about(distribution: Distribution) -> tuple[str, str]:
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


def hooks_of(plugin: Plugin) -> pluggy.HookRelay:
    # A manager of its own keeps a half-registered plugin, or a repeated name, from harming others.
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    source = plugin.load()
    if isinstance(source, type):
        raise TypeError("the entry point names a class; name a module or an instance")
    manager.register(source)
    manager.check_pending()
    if not manager.get_hookcallers(source):
        raise TypeError("it offers no hooks; mark each with @mixwell.hookimpl")
    return manager.hook
