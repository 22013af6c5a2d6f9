"""Finds components, in plugins or in `path/to/file.py:name`, and builds them by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, cast

import attrs

from mixwell.capabilities import Planning
from mixwell.components import (
    LARGEST,
    SUPPLIED,
    Option,
    did_you_mean,
    flag,
    graph_options,
    on_largest_component,
    options_of,
    schedule_options,
    take_schedule,
)
from mixwell.components.scripts import is_script, load_named
from mixwell.compose.all_graphs import all_graphs
from mixwell.discovery import Fault, Plugin, find_plugins, hooks_of, installed_plugins
from mixwell.errors import InputError

KINDS = {
    "chain": "step",
    "coupling": "step",
    "metric": "distance",
    "bound": "evaluate",
    "sampler": "plan",
    "counter": "count",
}
"""Each kind of component, with a member that it cannot do without."""


@attrs.frozen
class Entry:
    """A component. If two plugins claim a name, each entry's is `distribution:name`."""

    kind: str
    name: str
    component: type
    plugin: Plugin
    ready: Any = None
    """The object itself, if a script made it and so chose its options."""

    @property
    def summary(self) -> str:
        return " ".join((self.component.__doc__ or "").strip().split("\n\n")[0].split())

    @property
    def method(self) -> str:
        """Of a sampler or a counter."""
        return self.component.method  # type: ignore[attr-defined, no-any-return]

    @property
    def planning(self) -> Planning:
        return Planning.of(self.component)

    @property
    def options(self) -> list[Option]:
        own = options_of(self.component) if self.ready is None else []
        cuts = graph_options(self.component) if own and self.kind == "chain" else []
        return own + cuts + schedule_options(self.component)

    @property
    def typeable_options(self) -> list[Option]:
        return [option for option in self.options if option.typeable]

    def converted(self, options: Mapping[str, object], *, partial: bool = False) -> dict[str, Any]:
        """The options as the fields' types. Unless `partial`, all that are required must be there."""
        known = {option.name: option for option in self.options}
        if "max_degree" in options and "max_degree" not in known and "graph" in known:
            if "graph" in options:
                raise InputError("give --graph or --max-degree, not both")
            options = dict(options)
            options["graph"] = all_graphs(cast(int, options.pop("max_degree")))
        for name in options:
            if name not in known:
                advice = did_you_mean(flag(name), map(flag, known))
                raise InputError(f"{self.name} has no option {flag(name)}; {advice}")
        for option in known.values():
            if option.required and option.name not in options and not partial:
                raise InputError(f"{self.name} needs {flag(option.name)}")
        return {name: known[name].convert(value) for name, value in options.items()}

    def build(self, options: Mapping[str, object], chain: object = None) -> Any:
        values = self.converted(options)
        schedule = take_schedule(self.component, values)
        if LARGEST in values and graph_options(self.component) and values.pop(LARGEST):
            values = on_largest_component(self.component, values)
        made = self.ready
        if made is None:
            supplied = {SUPPLIED: chain} if SUPPLIED in attrs.fields_dict(self.component) else {}
            made = self.component(**values, **supplied)
        return schedule(made)


@attrs.frozen
class Registry:
    """The components on offer, as `entries`, and the `faults` of plugins that failed to load."""

    entries: tuple[Entry, ...] = ()
    faults: tuple[Fault, ...] = ()

    @classmethod
    def of(cls, plugins: Iterable[Plugin]) -> Registry:
        """The registry of these `plugins`. Each loads by itself, so a broken one stops no other."""
        entries, faults = [], []
        for plugin in sorted(plugins, key=lambda plugin: (plugin.distribution, plugin.name)):
            try:
                entries += _entries_of(plugin)
            except (Exception, SystemExit) as error:
                faults.append(Fault.of(plugin, error))
        claims = Counter((entry.kind, entry.name) for entry in entries)
        named = []
        for entry in sorted(entries, key=lambda entry: (list(KINDS).index(entry.kind), entry.name)):
            if claims[entry.kind, entry.name] > 1:
                rivals = [e.plugin for e in entries if (e.kind, e.name) == (entry.kind, entry.name)]
                sources = [rival.distribution for rival in rivals]
                source = entry.plugin.distribution
                source += f".{entry.plugin.name}" if sources.count(source) > 1 else ""
                message = (
                    f"the {entry.kind} {entry.name} is claimed by {' and '.join(sources)}; "
                    f"call this one {source}:{entry.name}"
                )
                faults.append(Fault(entry.plugin.distribution, entry.plugin.name, message))
                entry = attrs.evolve(entry, name=f"{source}:{entry.name}")
            named.append(entry)
        return cls(tuple(named), tuple(faults))

    def all(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def in_order(self, kind: str) -> list[Entry]:
        """The components of a `kind`, in the order in which they are tried when none is named."""
        return sorted(self.all(kind), key=lambda entry: entry.planning.order)

    def find(self, kind: str, name: str) -> Entry:
        entries = self.all(kind)
        for entry in entries:
            if name in (entry.name, f"{entry.plugin.distribution}:{entry.name}"):
                return entry
        if rivals := [entry.name for entry in entries if entry.name.endswith(f":{name}")]:
            raise InputError(f"several plugins claim the {kind} {name}; say {' or '.join(rivals)}")
        advice = did_you_mean(name, (entry.name for entry in entries))
        raise InputError(f"unknown {kind} {name!r}; {advice}")

    def locate(self, kind: str, name: str) -> Entry:
        """The entry with this `name`. `file.py:name` runs that file, so pass only a user's names."""
        if not isinstance(name, str):
            raise InputError(
                f"give the {kind} by its name, or as file.py:Class, so that it can be built"
            )
        if not is_script(name):
            return self.find(kind, name)
        found, source = load_named(name), Plugin(name, name.rpartition(":")[0], "", dict)
        if not hasattr(found, KINDS[kind]):
            advice = "; wrap a step with mixwell.chain_from_step" if kind == "chain" else ""
            raise InputError(f"{name} is not a {kind}: it has no {KINDS[kind]}{advice}")
        if not isinstance(found, type):
            return Entry(kind, name, type(found), source, found)
        if not attrs.has(found):
            if found.__init__ is not object.__init__ or kind != "bound":  # type: ignore[misc]
                raise InputError(f"{name} is a plain class; mark it with @mixwell.component")
            return Entry(kind, name, found, source, found())
        return Entry(kind, name, found, source)

    def outside_package(self, component: object) -> str | None:
        """The package that the object's class is installed from, unless that is mixwell itself.

        What such a component claims is only passed on, so results name it.
        """
        packages = {e.plugin.distribution for e in self.entries if e.component is type(component)}
        return None if "mixwell" in packages else min(packages, default=None)

    def name_of(self, component: object) -> str:
        """The name under which the object's class is registered, or else the class's own."""
        names = (entry.name for entry in self.entries if entry.component is type(component))
        return next(names, type(component).__name__)


def _entries_of(plugin: Plugin) -> list[Entry]:
    hooks, entries = hooks_of(plugin), []
    for kind, member in KINDS.items():
        for offered in getattr(hooks, f"mixwell_{kind}s")():
            if not isinstance(offered, Mapping):
                raise TypeError(f"mixwell_{kind}s must return a mapping from names to classes")
            for name, component in offered.items():
                if not (
                    isinstance(name, str) and isinstance(component, type) and attrs.has(component)
                ):
                    raise TypeError(f"the {kind} {name!r} must be a name for an attrs class")
                if not hasattr(component, member):
                    raise TypeError(f"the {kind} {name!r} has no {member}")
                options_of(component)
                entries.append(Entry(kind, name, component, plugin))
    return entries


def discover(*, only_bundled: bool = False) -> Registry:
    """A new `Registry` of the installed plugins or, with `only_bundled`, of mixwell's own."""
    return Registry.of(find_plugins(only_bundled=only_bundled))


@cache
def installed() -> Registry:
    """The registry used by default. Setting MIXWELL_ONLY_BUNDLED keeps other plugins out."""
    return Registry.of(installed_plugins())


def plugins() -> Registry:
    """The `Registry` of what is installed, as `mixwell plugins` lists it."""
    return installed()
