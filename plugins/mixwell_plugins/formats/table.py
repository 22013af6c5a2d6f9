"""Transition matrices written out in full."""

from mixwell.io import InputFile, Reader

READER = Reader(
    "A transition matrix, written out as a table.", matrix=InputFile.table, fallback=True
)
