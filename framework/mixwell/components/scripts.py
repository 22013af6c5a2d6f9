"""Components and statistics from a script of the user's, named as `path/to/file.py:name`."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType

from mixwell.components.options import did_you_mean
from mixwell.errors import InputError
from mixwell.io.inputs import remember

_PREFIX = "mixwell_script_"


def is_script(name: str) -> bool:
    return name.lower().endswith(".py") or name.rpartition(":")[0].lower().endswith(".py")


def load_named(text: str) -> object:
    """Runs the file, once for each version of it, as an import would."""
    file, _, name = text.rpartition(":")
    if text.lower().endswith(".py"):
        raise InputError(f"say which name in the file to use, as in {text}:NAME")
    path = Path(os.path.realpath(os.path.expanduser(file)))
    if not path.is_file():
        raise InputError(f"{file}: no such file; check the path")
    remember(path)
    module = _module(path, path.stat().st_mtime_ns)
    if not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{file} has no {name!r}; {did_you_mean(name, public)}")
    return getattr(module, name)


def script_modules() -> list[ModuleType]:
    """The scripts that were loaded, and the modules and packages that were imported from beside
    them. Another machine may have none of these."""
    modules = dict(sys.modules)
    files = {name: Path(file) for name, module in modules.items() if (file := own_file(module))}
    folders = {file.parent for name, file in files.items() if name.startswith(_PREFIX)}
    beside = (
        name
        for name, file in files.items()
        if (file.parent.parent if file.name == "__init__.py" else file.parent) in folders
        and file.suffix == ".py"
        and name.partition(".")[0] != "mixwell"
    )
    return [modules[name] for name in {*beside, *(n for n in modules if n.startswith(_PREFIX))}]


def own_file(module: object) -> str | None:
    """The module's file, unless that is part of Python or of an installed library."""
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    return file if isinstance(file, str) and not file.startswith(_library_folders()) else None


@cache
def _library_folders() -> tuple[str, ...]:
    return sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()


@cache
def _module(path: Path, version: int) -> ModuleType:
    name = f"{_PREFIX}{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # From source: bytecode caches miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{path.name}{where}: {type(error).__name__}: {error}") from error
    return module
