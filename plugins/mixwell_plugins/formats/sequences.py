"""Observed runs of a chain."""

from mixwell.io import InputFile, Reader


def has_runs(file: InputFile) -> bool:
    if file.hints.columns:
        return "weight" not in file.hints.columns
    return any(hint in file.hints for hint in READER.hints) or file.holds("runs")


READER: Reader = Reader(
    "Observed runs, to which a matrix is fitted.",
    matrix=InputFile.runs,
    resembles=has_runs,
    hints=("columns", "by-row", "by-column", "vectors"),
)
