"""Text as rows of cells, whatever separates them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import attrs

from mixwell.io.files import at_line

COMMENT_MARKS = ("#", "%", "//", "```")
SHEET_ERRORS = (
    *("#N/A", "#N/D", "#N/B", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
    *("#CALC!", "#ERROR!", "#SPILL!"),
)
SAMPLE_ROWS = 200

_EXCEL_SEPARATOR = re.compile(r'"?sep=([,;|\t])"?[,;\t ]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_END_COMMENT = re.compile(r'\s(?:#|%|//)\s[^"]{0,500}$')
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?%?")


class Row(NamedTuple):
    """`cells` are stripped and stop at the last filled one; `width` counts the empty ones too."""

    line: int
    cells: list[str]
    width: int


def lines(text: str) -> Iterator[str]:
    """The lines, without ever holding them all."""

    def blocks() -> Iterator[list[str]]:
        start = 0
        while (stop := text.find("\n", start + 2**16)) >= 0:
            yield text[start:stop].split("\n")
            start = stop + 1
        yield text[start:].split("\n")

    return chain.from_iterable(blocks())


def content_lines(text: str, first_line: int = 1) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number, line in islice(enumerate(lines(text), 1), first_line - 1, None):
        bare = line.strip()
        if bare and (not bare.startswith(COMMENT_MARKS) or bare.startswith(SHEET_ERRORS)):
            yield number, line


@attrs.frozen
class Delimited:
    """Text with one row to a line. A `separator` of None is any run of white space."""

    text: str
    separator: str | None

    @classmethod
    def of(cls, text: str) -> Delimited:
        if stated := _EXCEL_SEPARATOR.match(text):
            return cls(text[stated.end() - 1 :], stated[1])
        sample = [line for _, line in islice(content_lines(text), SAMPLE_ROWS)]
        return cls(text, _separator([_END_COMMENT.sub("", _QUOTED.sub("q", x)) for x in sample]))

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        for number, line in content_lines(self.text, first_line):
            cells = self.split(line, number)
            width = len(cells)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(number, cells, width)

    def split(self, line: str, number: int) -> list[str]:
        if "#" in line or (self.separator is None and ("%" in line or "//" in line)):
            line = _END_COMMENT.sub("", line)
        if '"' not in line:
            return list(map(str.strip, line.split(self.separator)))
        if self.separator is None:
            line = line.strip().replace("\t", " ")
        else:
            line = re.sub(f'" +(?={re.escape(self.separator)}|$)', '"', line)
        reader = csv.reader(
            [line], delimiter=self.separator or " ", skipinitialspace=True, strict=True
        )
        try:
            return list(map(str.strip, next(reader)))
        except csv.Error:
            complaint = "a quoted cell does not end at a separator on this line; mend its quotes"
            raise at_line(number, complaint) from None


def _separator(sample: list[str]) -> str | None:
    # Titles and count lines come first, so the later half speaks for the data.
    late = sample[len(sample) // 2 :]
    words = [line.split() for line in late]
    if any(" " in line.strip() for line in late) and all(map(_spaced_numbers, words)):
        return None
    for separator in "\t;,|":
        if 2 * sum(separator in line.strip(" ") for line in late) > len(late):
            # Tabs that only indent or trail separate nothing.
            if separator == "\t" and not any("\t" in line.strip() for line in sample):
                continue
            if separator == "," and all(map(_spaced_decimal_commas, words)):
                return None
            return separator
    return None


def _spaced_numbers(words: list[str]) -> bool:
    return len(words) > 1 and all(map(_PLAIN_NUMBER.fullmatch, words))


def _spaced_decimal_commas(words: list[str]) -> bool:
    """Whether a line is like `a b 0,5`, where the comma is a decimal mark."""
    return len(words) > 2 and all(_PLAIN_NUMBER.fullmatch(word) for word in words if "," in word)
