"""Writes a file so that its name never stands for half of it."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mixwell.errors import InputError
from mixwell.io.files import PathName


@contextmanager
def replacing(path: PathName) -> Iterator[BinaryIO]:
    """The old file, if any, stays as it was until the block ends without an error."""
    target = Path(os.path.expanduser(path))
    try:
        # Renaming onto a device or a pipe would replace it.
        if target.exists() and not target.is_file():
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        draft = target.with_name(f".{target.name[:200]}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {(error.strerror or str(error)).lower()}") from None
