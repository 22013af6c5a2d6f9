"""Whatever a user calls a factor model, as a `FactorModel`."""

from __future__ import annotations

import os
from collections.abc import Mapping

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.io.files import PathName, naming, split_hints
from mixwell.io.models.factors import FactorModel
from mixwell.numbers import exact


def as_factors(value: object) -> FactorModel:
    """A `FactorModel` from a file, or from tables keyed by their variables, which count from 0.

    >>> as_factors({(0, 1): [[2, 1], [1, 2]], (1,): [1, 3]})
    model (2 variables, 2 factors)
    """
    if isinstance(value, FactorModel):
        return value
    if isinstance(value, str | os.PathLike):
        return read_factors(value)
    if not isinstance(value, Mapping):
        raise InputError("a factor model is a file, or a mapping such as {(0, 1): table}")
    scopes = tuple(key if isinstance(key, tuple) else (key,) for key in value)
    tables = [np.array(table, object) for table in value.values()]
    sizes: dict[int, int] = {}
    for scope, table in zip(scopes, tables, strict=True):
        if table.ndim != len(scope) or table.shape != tuple(
            map(sizes.setdefault, scope, table.shape)
        ):
            raise InputError(f"the table of {scope} needs an axis for each variable, of its size")
    if sizes.keys() != set(range(len(sizes))):
        raise InputError("number the variables 0, 1, 2 …, and put each in some table")
    entries = tuple(tuple(map(exact, table.flat)) for table in tables)
    return FactorModel(tuple(size for _, size in sorted(sizes.items())), scopes, entries)


def read_factors(path: PathName) -> FactorModel:
    """The `FactorModel` in a file, such as UAI, BIF or DIMACS CNF."""
    from mixwell.io.readers import read_file

    file, words = split_hints(path)
    with naming(file):
        model: FactorModel = read_file(file, words, "model")[0]
    name = file.name.removesuffix(".gz")
    beside = dict.fromkeys([f"{name}.evid", f"{name.removesuffix('.uai')}.evid"])
    found = [other for other in beside if os.path.isfile(file.parent / other)]
    notes = tuple(f"the evidence in {other} was not applied" for other in found)
    typed = ":".join([str(file), *words])
    return attrs.evolve(model, source=file.name, typed=typed, notes=model.notes + notes)
