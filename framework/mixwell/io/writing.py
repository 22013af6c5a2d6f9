"""Writes a file whole or not at all, and keeps users' text from becoming a formula."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mixwell.errors import InputError
from mixwell.io.files import PathName, split_hints
from mixwell.io.inputs import is_input, remember
from mixwell.io.interrupts import tidily

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@contextmanager
def replacing(path: PathName) -> Iterator[BinaryIO]:
    """The old file, if any, stays as it was until the block ends without an error."""
    check_writable(path)
    target = Path(os.path.expanduser(path))
    with naming_failures(path):
        # Renaming onto a device or a pipe would replace it.
        if target.exists() and not target.is_file():
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        draft = target.with_name(f".{target.name[:200]}.{secrets.token_hex(4)}.part")
        with tidily(), ExitStack() as stack:
            stack.callback(draft.unlink, missing_ok=True)
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)


@contextmanager
def naming_failures(path: PathName) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {(error.strerror or str(error)).lower()}") from None


def check_writable(path: PathName) -> None:
    """Call it before long work too, so that this does not end in a file that cannot be written."""
    target = Path(os.path.expanduser(path))
    if is_input(target):
        raise InputError(f"writing {path} would replace an input; choose another name")
    with naming_failures(path):
        # A loop of links would otherwise pass for a file that is not there yet.
        with suppress(FileNotFoundError, NotADirectoryError):
            target.stat()
        if target.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        # Renaming would get round the file's mode, and so would the superuser.
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise InputError(f"cannot write {path}: it is read-only")
        folder = Path(os.path.realpath(target)).parent
        usable = folder.is_dir() and os.access(folder, os.W_OK)
        if not usable and (target.is_file() or not target.exists()):
            raise InputError(f"cannot write {path}: its folder is missing or closed to you")


def protect(options: object) -> None:
    """Keep results off the files that these options name, though they have not been read yet."""
    if isinstance(options, str | os.PathLike):
        remember(split_hints(options)[0])
    elif isinstance(options, Mapping):
        protect(list(options.values()))
    elif isinstance(options, list | tuple):
        for item in options:
            protect(item)


def spreadsheet_text(value: object) -> str:
    """The value for a CSV cell, after an apostrophe if a spreadsheet would read a formula.

    >>> spreadsheet_text("=1+1"), spreadsheet_text(-1)
    ("'=1+1", '-1')
    """
    text = str(value)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if formula and not _NUMBER.fullmatch(text) else text
