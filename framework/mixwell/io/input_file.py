"""A file as a reader gets it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import attrs

from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.io.containers import read_content
from mixwell.io.files import decode
from mixwell.io.graphs.objects import from_adjacency
from mixwell.io.graphs.presence import is_presence_matrix, read_presence
from mixwell.io.hints import NO_HINTS, Hints
from mixwell.io.matrices.entries import Entries, Matrix
from mixwell.io.matrices.move_lists import is_move_list, read_moves
from mixwell.io.matrices.objects import from_array, from_runs
from mixwell.io.matrices.sequences import is_sequences, read_sequences
from mixwell.io.matrices.tables import read_table, without_brackets
from mixwell.io.text.edge_list import read_links
from mixwell.io.text.links import Links
from mixwell.io.text.rows import Delimited, Row, content_lines, lines

_HEAD = 2**16


@attrs.define(eq=False)
class InputFile:
    """A file that is being read, with the hints that followed its name.

    `content` is its bytes after any gzip, or a workbook's sheet as CSV text, or an array of
    numpy's or MATLAB's. To read a changed text by the same methods, make another `InputFile`.
    """

    path: Path
    content: bytes | str | Matrix
    hints: Hints = NO_HINTS

    @classmethod
    def open(cls, path: Path) -> InputFile:
        """The file at a `path`, such as one that belongs with the file that is being read."""
        return cls(path, read_content(path, [])[0])

    def close(self) -> None:
        """Frees the content, which a reader of very large files may do before it builds."""
        self.content = ""

    @property
    def array(self) -> Matrix | None:
        """The numpy or scipy array, if the file is one."""
        return None if isinstance(self.content, bytes | str) else self.content

    @property
    def data(self) -> bytes:
        """The bytes. Once `text` has been asked for, they are that text in UTF-8."""
        return self.content if isinstance(self.content, bytes) else self.text.encode()

    @property
    def text(self) -> str:
        """The text, with every kind of line end as a newline."""
        if isinstance(self.content, bytes):
            self.content = decode(self.content)
        if not isinstance(self.content, str):
            raise InputError("this holds an array, and not text; leave out the format's name")
        return self.content

    @property
    def head(self) -> str:
        """The start of the file, for telling its format. Only its ASCII is sure to be right."""
        if not isinstance(self.content, bytes):
            return self.content[:_HEAD] if isinstance(self.content, str) else ""
        # This drops a byte-order mark, and the other half of each letter in UTF-16.
        start = self.content[:_HEAD].decode("ascii", "ignore").replace("\0", "")
        return re.sub("\r\n?", "\n", start)

    def lines(self, *, every: bool = False) -> Iterator[tuple[int, str]]:
        """The numbered lines. Blank ones and comments (#, % or //) come only with `every`."""
        return enumerate(lines(self.text), 1) if every else content_lines(self.text)

    def rows(self, separator: str | None = "") -> Iterator[Row]:
        """Those lines as (number, cells, width), where `width` counts trailing empty cells too.

        The `separator` is worked out unless it is given. None is any run of white space.
        """
        table = Delimited.of(self.text) if separator == "" else Delimited(self.text, separator)
        return table.rows()

    def links(self) -> Links:
        """The file as an edge list, with its header, counts and columns worked out."""
        return read_links(self.text, self.hints)

    def table(self) -> Entries:
        """The file as a square matrix, with its labels."""
        return read_table(self._cells()) if self.array is None else from_array(self.array)

    def moves(self) -> Entries:
        """The file as a from,to,probability list."""
        return read_moves(self.text, self.hints)

    def runs(self) -> Entries:
        """The file as observed runs."""
        if self.array is None:
            return read_sequences(self._cells(), self.hints)
        return from_runs(self.array, self.hints)

    def presence(self) -> Graph:
        """The file as a presence matrix."""
        if self.array is None:
            hinted = self.hints.format is not None or "bipartite" in self.hints
            return read_presence(self.text, hinted=hinted)
        return from_adjacency(self.array, biadjacency=True)

    def holds(self, layout: Literal["moves", "runs", "presence"]) -> bool:
        """Whether the text has the shape that this method reads. A doubt is an `InputError`."""
        if layout == "presence":
            return is_presence_matrix(self.text)
        return (is_sequences if layout == "runs" else is_move_list)(self._cells())

    def _cells(self) -> Delimited:
        return Delimited.of(without_brackets(self.text))
