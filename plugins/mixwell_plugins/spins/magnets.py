"""The Ising and Potts models."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import attrs

import mixwell
from mixwell import Alike, Array, Graph, InputError, Number, Pairwise, exp
from mixwell.limits import VALUES
from mixwell_plugins.spins.fields import FIELD, Field, field_in_order, largest, total_field
from mixwell_plugins.spins.statistics import ISING_STATISTICS, potts_statistics

STRONGEST = 1_000
_in_range = mixwell.within(-STRONGEST, STRONGEST)
Limits = dict[str, tuple[float, str, str]]


class _Magnet(mixwell.Model):
    """What the two share: an edge's coupling is β times its weight, and repeats add up."""

    beta: Fraction
    field: Field
    weighted: bool

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.field, Fraction) and mixwell.max_degree_of(self) is not None:
            raise InputError(
                "--max-degree is about every simple, unweighted graph, so --field must be one number"
            )
        object.__setattr__(self, "field", field_in_order(self.field, self.graph))
        if (strongest := largest(self.field)) > STRONGEST:
            raise InputError(
                f"--field must be at most {STRONGEST:,} in size, not {mixwell.show(strongest)}"
            )
        strongest = max(map(largest, [self.strengths.levels, *self.linear_terms()]))
        if abs(self.beta) * strongest > STRONGEST:
            raise InputError(
                f"β times the largest weight, {mixwell.show(strongest)}, is past the limit of "
                f"{STRONGEST:,}; lower --beta, or set the weights aside with --no-weighted"
            )
        if self.rule in ("swendsen-wang", "wolff"):
            _ = self.step  # One that has no meaning for these weights is refused now.

    @cached_property
    def strengths(self) -> mixwell.Strengths:
        return self.graph.strengths(self.weighted)

    def linear_terms(self) -> list[Sequence[Fraction]]:
        """What the graph adds to the field, before β multiplies it."""
        return []

    def offset(self) -> Fraction:
        """What the graph adds to every state. A loop's two ends always agree."""
        return self.strengths.loops

    def pairwise(
        self, values: range | tuple[int, int], edge: Any, pull: Callable[[int], int]
    ) -> Pairwise:
        """`pull` is what the field multiplies."""
        field = total_field(self.field, self.beta, self.linear_terms())
        strength, each = (field, None) if isinstance(field, Fraction) else (Fraction(1), field)

        def vertex(value: int) -> Number:
            return exp(strength * pull(value)) if pull(value) else 1

        constant = exp(self.beta * self.offset())
        own = vertex if strength else None
        return Pairwise(self.graph, values, edge, own, self.strengths, constant, each)

    def notes(self) -> Iterator[str]:
        uses = ["weights", "linear"] if self.weighted else []
        yield self.graph.summary(["loops", "repeats", *uses])


def _textbook(graph: Graph, rule: str, weighted: bool, scale: int, condition: str) -> Limits:
    strengths = graph.strengths(weighted)
    if graph.max_degree < 2 or rule != "heat-bath" or graph.linear:
        return {}
    if len(strengths.levels) > 2 or set(map(abs, strengths.levels)) != {1}:
        return {}
    return {"beta": (scale * math.atanh(1 / graph.max_degree), "most", condition)}


@mixwell.component
class Ising(_Magnet):
    """Spins ±1 weighted by exp(β Σ w_uv x_u x_v + Σ field_v x_v): update a picked vertex."""

    graph: Graph
    beta: Fraction = attrs.field(validator=_in_range)
    """The inverse temperature; negative for an antiferromagnet."""
    field: Field = attrs.field(default=Fraction(0), metadata=FIELD)
    """The external field: one value, a list, name=value pairs or a file. It is not multiplied by
    beta."""
    rule: Literal["heat-bath", "metropolis", "swendsen-wang", "wolff"] = "heat-bath"
    """heat-bath redraws the spin; metropolis proposes to flip it; swendsen-wang redraws every
    cluster; wolff flips one."""
    weighted: bool = True
    """Multiply beta by each edge's weight."""
    binary: bool = False
    """The units are 0 and 1, as in a Boltzmann machine. A loop then adds to its vertex's field."""

    flips = True

    def __attrs_post_init__(self) -> None:
        if linear := self.graph.linear:
            if self.binary and not linear.binary:
                raise InputError("the model's variables are spins; leave out --binary")
            object.__setattr__(self, "binary", linear.binary)
        super().__attrs_post_init__()

    def linear_terms(self) -> list[Sequence[Fraction]]:
        terms = [self.graph.linear.terms] if self.graph.linear and self.weighted else []
        if self.binary and self.strengths.diagonal:
            terms.append(self.strengths.diagonal)
        return terms

    def offset(self) -> Fraction:
        stated = self.graph.linear.offset if self.graph.linear and self.weighted else Fraction(0)
        return stated if self.binary else stated + self.strengths.loops

    @cached_property
    def target(self) -> Pairwise:
        def edge(first: int, second: int) -> Number:
            return exp(self.beta * first * second) if self.beta * first * second else 1

        return self.pairwise((0, 1) if self.binary else (-1, 1), edge, lambda unit: unit)

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return ISING_STATISTICS

    @staticmethod
    def awkward_cases() -> dict[str, dict[str, object]]:
        return {
            "cold-magnet": {"graph": "complete:4", "beta": 0.6, "field": 0.1},
            "clusters": {"graph": "path:2", "beta": 0.3, "rule": "swendsen-wang"},
        }

    @staticmethod
    def textbook_limits(
        graph: Graph,
        rule: str = "heat-bath",
        weighted: bool = True,
        field: object = 0,
        **others: object,
    ) -> Limits:
        """It holds in any field."""
        return {} if others.get("binary") else _textbook(graph, rule, weighted, 1, "tanh β < 1/Δ")


@mixwell.component
class Potts(_Magnet):
    """Colours weighted by exp(β × the weight of the one-coloured edges): update a picked vertex.

    >>> chain = mixwell.create("potts", graph="cycle:5", colors=3, beta=0.5)
    >>> mixwell.analyze(chain, bounds="exact").mixing_time.upper
    11
    """

    graph: Graph
    colors: int = attrs.field(validator=mixwell.within(1, VALUES))
    """The number of colours."""
    beta: Fraction = attrs.field(validator=_in_range)
    """The inverse temperature; negative for an antiferromagnet."""
    field: Field = attrs.field(default=Fraction(0), metadata=FIELD)
    """The logarithm of the weight of colour 0: one value, a list, name=value pairs or a file."""
    rule: Literal["heat-bath", "metropolis", "swendsen-wang", "wolff"] = "heat-bath"
    """heat-bath redraws the colour; metropolis proposes any; swendsen-wang recolours every
    cluster; wolff recolours one."""
    weighted: bool = True
    """Multiply beta by each edge's weight."""

    def __attrs_post_init__(self) -> None:
        if self.graph.linear and self.weighted:
            raise InputError("a quadratic model has two values for each variable; use ising")
        super().__attrs_post_init__()

    @cached_property
    def target(self) -> Pairwise:
        return self.pairwise(range(self.colors), Alike(exp(self.beta)), lambda color: color == 0)

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return potts_statistics(self.colors)

    @staticmethod
    def textbook_limits(
        graph: Graph, rule: str = "heat-bath", weighted: bool = True, field: object = 0, **_: object
    ) -> Limits:
        """It holds in any field."""
        return _textbook(graph, rule, weighted, 2, "tanh(β/2) < 1/Δ")
