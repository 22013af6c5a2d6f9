"""Keeps a sweep's finished rows beside its output, until all are done."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from mixwell.components.scripts import is_script
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.files import PathName, split_hints
from mixwell.io.writing import check_writable, naming_failures, replacing, spreadsheet_text

Row = dict[str, Any]
_OPENING = b'\n{"key": '


def fingerprint(value: object) -> str:
    """Changes with the value and, if it names a file, with what the file holds."""
    if isinstance(value, Mapping):
        parts = [f"{key}={fingerprint(item)}" for key, item in sorted(value.items(), key=str)]
    elif isinstance(value, list | tuple):
        parts = list(map(fingerprint, value))
    elif isinstance(value, Graph):
        arcs = value.arcs
        parts = [value.digest, arcs.tails.tobytes().hex(), arcs.heads.tobytes().hex()]
        parts += map(str, arcs.weights or ())
        parts += [str(arcs.directed), "" if value.sides is None else value.sides.tobytes().hex()]
        if linear := value.linear:
            parts += map(str, [*linear.terms, linear.offset, linear.binary])
    elif isinstance(value, str | os.PathLike):
        parts = [text := os.fspath(value)]
        with suppress(OSError, ValueError):
            script = text.rpartition(":")[0] if is_script(text) else ""
            if (file := split_hints(script or text)[0]).is_file():
                with file.open("rb") as stream:
                    parts.append(hashlib.file_digest(stream, "sha256").hexdigest())
    else:
        from mixwell.sampling.workers import packed

        parts = [packed(value).hex()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@attrs.frozen
class Journal:
    """A line for each row, under a key for all that the row depends on."""

    out: PathName

    def __attrs_post_init__(self) -> None:
        if Path(self.out).suffix.lower() not in (".csv", ".jsonl"):
            raise InputError(f"--out must end in .csv or .jsonl, as {self.out} does not")
        check_writable(self.out)
        check_writable(self.path)
        with naming_failures(self.path):
            start = self.path.read_bytes()[: len(_OPENING)] if self.path.is_file() else b""
        if not _OPENING.startswith(start):
            raise InputError(f"{self.path} is in the way of the sweep's finished rows; move it")

    @property
    def path(self) -> Path:
        return Path(f"{self.out}.partial").expanduser()

    def begin(self) -> bool:
        """Whether an earlier sweep was cut short. If this one is, the next will know."""
        cut_short = self.path.is_file()
        with naming_failures(self.path), self.path.open("ab"):
            return cut_short

    def discard_if_empty(self) -> None:
        if self.path.is_file() and not self.path.stat().st_size:
            self.path.unlink()

    def finished(self) -> dict[str, Row]:
        rows = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else ():
            # A crash can cut a line short; its row is then done again.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                rows[entry["key"]] = dict(entry["row"])
        return rows

    def keep(self, key: str, point: Row, row: Row) -> None:
        with naming_failures(self.path), self.path.open("ab") as stream:
            stream.write(b"\n" + json.dumps({"key": key, "point": point, "row": row}).encode())
            stream.flush()
            os.fsync(stream.fileno())

    def complete(self, columns: Sequence[str], rows: Sequence[Row], keys: Sequence[str]) -> None:
        text = io.StringIO()
        if Path(self.out).suffix.lower() == ".csv":
            cells = ([row.get(column) for column in columns] for row in rows)
            safe = (
                ["" if c is None else spreadsheet_text(c) for c in row] for row in [columns, *cells]
            )
            csv.writer(text).writerows(safe)
        else:
            text.writelines(json.dumps(row) + "\n" for row in rows)
        with replacing(self.out) as stream:
            stream.write(text.getvalue().encode(errors="backslashreplace"))
        # Rows of another, unfinished sweep are not ours to throw away.
        if self.finished().keys() <= set(keys):
            self.path.unlink(missing_ok=True)
