"""Writes a new plugin package."""

from __future__ import annotations

import keyword
import os
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from mixwell.errors import InputError
from mixwell.registry import installed

_FILES = {
    "pyproject.toml": "pyproject.toml.txt",
    "README.md": "README.md.txt",
    "src/$package/__init__.py": "plugin.py.txt",
    "tests/test_laws.py": "test_laws.py.txt",
}
# The other classes that the new module names.
_TAKEN = "Fraction", "SameMove", "Crossing"


def new(name: str, folder: str | os.PathLike[str] = ".") -> Path:
    """Write an installable plugin in `folder`/`name`, with a chain, a coupling, a bound and tests,
    and return its path."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 60:
        raise InputError(f"{name!r} will not do as a name; use letters, digits and hyphens")
    words = re.split("[-_]", name.lower())
    words = words[1:] if words[0] == "mixwell" and words[1:] and words[1][0].isalpha() else words
    chain, kind = "-".join(words), "".join(map(str.capitalize, words))
    if any(entry.name == chain for entry in installed().all("chain")):
        raise InputError(f"a chain named {chain} is installed already; choose another name")
    kind += "Chain" if keyword.iskeyword(kind) or kind in _TAKEN else ""
    values = {"chain": chain, "kind": kind, "package": "_".join(["mixwell", *words])}
    if values["package"] == "mixwell_plugins":
        raise InputError("mixwell_plugins is mixwell's own package; choose another name")
    root = Path(folder, name)
    try:
        root.mkdir()
        for target, source in _FILES.items():
            path = root / Template(target).substitute(values)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = files(__name__).joinpath(source).read_text(encoding="utf-8")
            path.write_text(Template(text).substitute(values), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot make {root}: {(error.strerror or '').lower()}") from None
    return root
