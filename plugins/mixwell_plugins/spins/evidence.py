"""Observed values of a factor model's variables."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from mixwell import InputError
from mixwell.io import FactorModel, InputFile, is_count, naming, quoted


def evidence_file(given: object) -> Path | None:
    """The file that is meant, if one is. Text is taken for pairs if it has "=" and names no file."""
    if isinstance(given, os.PathLike):
        return Path(given).expanduser()
    if isinstance(given, str) and ("=" not in given or os.path.isfile(given)):
        return Path(given).expanduser()
    return None


def as_evidence(given: object, model: FactorModel) -> dict[int, int]:
    """The position of each observed variable, with that of its value.

    From a UAI evidence file, which gives positions; or by name, from a mapping or from `name=value`
    pairs, in a list, in a file, or with commas between them.

    >>> from mixwell.io import as_factors
    >>> as_evidence("1=0", as_factors({(0, 1): [[2, 1], [1, 2]]}))
    {1: 0}
    """
    if (file := evidence_file(given)) is not None:
        with naming(file):
            text = InputFile.open(file).text
            if "=" in text:
                return as_evidence(text.replace(",", "\n").splitlines(), model)
            return _without_conflict(_numbered(text, model), model)
    variables = _positions(model.variables)
    if isinstance(given, Mapping):
        named = [(str(name), str(value)) for name, value in given.items()]
    elif isinstance(given, Iterable):
        pairs = map(str, given.split(",") if isinstance(given, str) else given)
        named = [_split(pair, variables) for pair in pairs if pair.strip()]
    else:
        raise InputError("evidence is a file, name=value pairs, or in Python a mapping")
    found = []
    for name, value in named:
        variable = _find(name, variables, "the model has no variable")
        values = _positions(model.values[variable])
        found.append((variable, _find(value, values, f"the variable {name} has no value")))
    return _without_conflict(found, model)


def _positions(names: Sequence[Hashable]) -> dict[str, int]:
    positions = {str(name).strip(): k for k, name in enumerate(names)}
    if len(positions) < len(names):
        raise InputError("evidence needs names that differ when they are written as text")
    return positions


def _split(pair: str, variables: Mapping[str, int]) -> tuple[str, str]:
    """A name or a value may itself hold "=", as in age=>=65."""
    ways = [(pair[:k].strip(), pair[k + 1 :]) for k, sign in enumerate(pair) if sign == "="]
    if not ways:
        raise InputError(f"{quoted(pair)} is not of the form name=value")
    return next((way for way in ways if way[0] in variables), ways[0])


def _find(name: str, positions: Mapping[str, int], complaint: str) -> int:
    if (position := positions.get(name.strip())) is not None:
        return position
    offered = get_close_matches(name, positions, 1) or list(positions)[:6]
    raise InputError(f"{complaint} {quoted(name)}; try {', '.join(offered)}")


def _numbered(text: str, model: FactorModel) -> list[tuple[int, int]]:
    """A count, then so many variables, each with its value. Older files first count such sets."""
    lines = [words for line in text.splitlines() if (words := line.partition("#")[0].split())]
    words = [word for line in lines for word in line]
    if not words or not all(map(is_count, words)):
        raise InputError("an evidence file holds whole numbers, or else name=value pairs")
    numbers, sets = list(map(int, words)), lines[1:]
    whole_sets = all(len(line) == 1 + 2 * int(line[0]) for line in sets)
    if len(lines[0]) == 1 and 1 < numbers[0] == len(sets) and whole_sets:
        raise InputError(f"it holds {len(sets):,} sets of evidence; keep one")
    if numbers[0] == 1 and len(numbers) % 2 == 0:
        del numbers[0]
    if len(numbers) != 1 + 2 * numbers[0]:
        raise InputError(
            f"it announces {numbers[0]:,} observations, but {len(numbers) - 1:,} numbers follow; "
            "each takes two"
        )
    pairs, sizes = list(zip(numbers[1::2], numbers[2::2], strict=True)), model.cardinalities
    for variable, value in pairs:
        if variable >= len(sizes) or value >= sizes[variable]:
            raise InputError(
                f"the model has no variable {variable} with a value {value}; both count from 0"
            )
    return pairs


def _without_conflict(pairs: Iterable[tuple[int, int]], model: FactorModel) -> dict[int, int]:
    observed: dict[int, int] = {}
    for variable, value in pairs:
        if observed.setdefault(variable, value) != value:
            raise InputError(f"the evidence gives {model.variables[variable]} two values")
    return dict(sorted(observed.items()))
