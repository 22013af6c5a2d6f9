"""`mixwell plugins`."""

from __future__ import annotations

import attrs
import click

from mixwell.cli.chains import JSON
from mixwell.components import flag
from mixwell.registry import installed
from mixwell.report.documents import document
from mixwell.report.terminal import print_plugins


def run(as_json: bool) -> None:
    from mixwell.io.readers import installed_readers

    registry, (offers, more_faults) = installed(), installed_readers()
    found = [
        (entry.kind, entry.name, entry.plugin, entry.summary, entry.typeable_options)
        for entry in registry.entries
    ]
    found += [("reader", name, plugin, reader.summary, []) for name, reader, plugin in offers]
    components = [
        {
            "kind": kind,
            "name": name,
            "distribution": plugin.distribution,
            "version": plugin.version,
            "summary": summary,
            "options": [flag(option.name) for option in options],
        }
        for kind, name, plugin, summary, options in found
    ]
    faults = list(dict.fromkeys([*registry.faults, *more_faults]))
    if as_json:
        problems = list(map(attrs.asdict, faults))
        print(document("plugins", {"components": components, "problems": problems}))
    else:
        print_plugins(components, faults)


command = click.Command("plugins", params=[JSON], callback=run)
