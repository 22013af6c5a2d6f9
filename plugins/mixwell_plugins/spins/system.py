"""Glauber dynamics for any factor model."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import mixwell
from mixwell import Declined, InputError, State
from mixwell.compose import FactorSupport
from mixwell.io import FactorModel, as_factors
from mixwell_plugins.spins.evidence import as_evidence, evidence_file


@attrs.frozen
class NamedSupport(FactorSupport):
    """Its states are shown in the model's own words."""

    model: FactorModel = attrs.field(eq=False, repr=False)

    def describe(self, state: State) -> object:
        named = zip(self.model.variables, self.model.values, state, strict=False)
        return {variable: values[k] if k < len(values) else k for variable, values, k in named}

    def value_names(self) -> Sequence[Sequence[Hashable]] | None:
        numbered = all(isinstance(names, range) for names in self.model.values)
        return None if numbered else self.model.values


@mixwell.component
class SpinSystem(mixwell.Model):
    """Any factor model, hard constraints included: heat-bath at a picked variable.

    >>> differ = [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    >>> path = mixwell.create("spin-system", file={(0, 1): differ, (1, 2): differ})
    >>> mixwell.analyze(path, bounds="exact").mixing_time.upper
    13
    """

    file: FactorModel
    """A UAI, BIF or CNF file. Python may also pass a mapping from tuples of variables to tables."""
    evidence: Any = None
    """Observed values: a UAI .evid file, or pairs such as smoke=yes,xray=no."""

    def __attrs_post_init__(self) -> None:
        model = as_factors(self.file)
        if self.evidence is not None:
            # Kept as pairs, so that results and certificates hold what the file said.
            observed = as_evidence(self.evidence, model).items()
            pairs = tuple(f"{model.variables[v]}={model.values[v][k]}" for v, k in observed)
            model = _with_applied(model, evidence_file(self.evidence))
            object.__setattr__(self, "evidence", pairs)
        object.__setattr__(self, "file", model)
        with suppress(Declined):
            self.space.member()

    @cached_property
    def target(self) -> mixwell.Factors:
        model = self.file
        observed = {} if self.evidence is None else as_evidence(self.evidence, model)
        return mixwell.Factors(model.cardinalities, list(_given(model, observed)), model.variables)

    @cached_property
    def space(self) -> NamedSupport:
        return NamedSupport(self.graph, self.values, self.target, self.file)

    def notes(self) -> Iterator[str]:
        yield f"read {self.file!r}"
        yield from self.file.notes

    def remedy(self) -> str:
        return "its hard constraints cannot be crossed one variable at a time; soften them"


def _with_applied(model: FactorModel, file: Path | None) -> FactorModel:
    """Without the note that this file, which lies beside the model, was not applied."""
    if file is None or file.parent.resolve() != Path(model.typed).parent.resolve():
        return model
    note = f"the evidence in {file.name} was not applied"
    return attrs.evolve(model, notes=tuple(other for other in model.notes if other != note))


def _given(model: FactorModel, observed: Mapping[int, int]) -> Iterator[tuple[Sequence[int], Any]]:
    """The tables, with each observed variable taken out of them and held at its value."""
    sizes = model.cardinalities
    for scope, table in zip(model.scopes, model.tables, strict=True):
        if observed.keys().isdisjoint(scope):
            yield scope, table
            continue
        whole = np.array(table, object).reshape([sizes[v] for v in scope])
        part = whole[*(observed.get(v, slice(None)) for v in scope), ...]
        if not part.any():
            names = ", ".join(str(model.variables[v]) for v in scope if v in observed)
            raise InputError(f"the model gives the weight 0 to this evidence on {names}")
        yield [v for v in scope if v not in observed], part
    for variable, value in observed.items():
        yield (variable,), [int(k == value) for k in range(sizes[variable])]
