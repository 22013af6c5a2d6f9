"""Lists of transitions."""

from mixwell.io import InputFile, Reader


def has_moves(file: InputFile) -> bool:
    return bool(file.hints.columns) or file.hints.header is not None or file.holds("moves")


READER = Reader(
    "A from,to,probability list.", matrix=InputFile.moves, resembles=has_moves, hints=("columns",)
)
