"""Digests of the code that a row comes from, so that a sweep redoes the rows of edited code."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from mixwell.components.scripts import own_file
from mixwell.registry import Registry


def plugins_digest(registry: Registry) -> list[str]:
    """Of mixwell and of each plugin: its version, and every Python file in its package."""
    versions = {f"{entry.plugin.distribution} {entry.plugin.version}" for entry in registry.entries}
    modules = [sys.modules[name] for name in sorted(_packages(registry) & sys.modules.keys())]
    return [*sorted(versions), *map(_package_digest, modules)]


def own_modules(registry: Registry) -> dict[str, str]:
    """The digest of each imported file that is no library's or plugin's, such as a script's
    neighbour. The main program may change, since what it passes to a sweep is in the row's key."""
    covered = _packages(registry) | {"__main__", "__mp_main__"}
    named = list(sys.modules.items())
    modules = (module for name, module in named if name.partition(".")[0] not in covered)
    return {file: _module_digest(module) for module in modules if (file := own_file(module))}


def are_unchanged(files: Mapping[str, str], imported: Mapping[str, str]) -> bool:
    """Whether a row would now run the same code, given the files that are `imported` already."""
    return all((imported.get(file) or _digest(file)) == digest for file, digest in files.items())


def _packages(registry: Registry) -> set[str]:
    return {
        "mixwell",
        *(entry.component.__module__.partition(".")[0] for entry in registry.entries),
    }


@cache
def _module_digest(module: ModuleType) -> str:
    """As first seen, since an edit does not change a module that is imported already."""
    return _digest(getattr(module, "__file__", None) or "")


@cache
def _package_digest(module: ModuleType) -> str:
    folders = getattr(module, "__path__", ())
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    digests = [_module_digest(module), *map(_digest, files)]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _digest(file: str | os.PathLike[str]) -> str:
    with suppress(OSError):
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:32]
    return ""
