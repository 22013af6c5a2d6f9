"""What a bound returns, and what the runner makes of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NotRequired, SupportsIndex, TypeAlias, TypedDict

import attrs

from mixwell.values import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

    from mixwell.protocols import Chain
    from mixwell.start import Start
    from mixwell.transfers import Transfer

WORST, GIVEN = "worst", "given"
OBSERVATIONS = "observations"
Length: TypeAlias = int | Any
"""A whole number of steps or, in continuous time, a float that is a time."""


class Evidence(StrEnum):
    """How a number is known."""

    PROVED = "proved"
    """A theorem whose hypotheses were checked on the instance in exact or interval arithmetic."""
    NUMERICAL = "numerical"
    """Floating point on the whole chain, with the error bounded and rounded to the safe side."""
    STATISTICAL = "statistical"
    """Holds with the stated confidence."""
    CONDITIONAL = "conditional"
    """Holds if one named thing is true, such as a declaration that was only sampled."""
    ESTIMATE = "estimate"
    """No guarantee, and no sign against it."""


class Instance(TypedDict):
    """The chain that a result is about. `defaults` are those of switches that --no-… turns off,
    and `notes` name what its input says that was set aside or changed. Only a chain in continuous
    time has a `clock_rate`, and only one made from events has `limits`."""

    chain: str
    options: dict[str, object]
    lazy: Fraction
    defaults: NotRequired[dict[str, bool | None]]
    notes: list[str]
    clock_rate: NotRequired[Fraction]
    limits: NotRequired[list[dict[str, object]]]


class Displayed:
    """Base of the results that print as the command line shows them, and in a notebook as a report."""

    __slots__ = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """What the input says that was set aside or changed."""
        instance: Instance | None = getattr(self, "instance", None)
        return tuple(instance.get("notes", ())) if instance else ()

    def __str__(self) -> str:
        import mixwell

        return mixwell.to_text(self)

    def _repr_html_(self) -> str | None:
        import mixwell

        try:
            return mixwell.to_html(self, fragment=True)
        except mixwell.InputError:
            return None  # Without the extra for reports, the notebook shows the plain form.


def _steps(value: SupportsIndex | None) -> int | None:
    if value is not None and not (hasattr(value, "__index__") and int(value) >= 0):
        raise TypeError(f"a number of steps is a whole number from 0 up, not {value!r}")
    return None if value is None else int(value)


@attrs.frozen(kw_only=True)
class Result:
    """One bound's answer: lower ≤ τ(ε) ≤ upper, where None is unknown.

    `how` is one line for the reader. `start` is "worst", or "given" for the problem's own, or
    describes the start that was used.
    `condition` completes the sentence "This holds if …". `still_apart` says that runs had not
    forgotten their starts when they were stopped, which speaks against every estimate. What is known
    in another way goes under a word in `also`, and becomes the row "NAME/WORD". Only a `transfer`
    can make it a result in continuous time.
    """

    evidence: Evidence = attrs.field(converter=Evidence)
    lower: int | None = attrs.field(default=None, converter=_steps)
    upper: int | None = attrs.field(default=None, converter=_steps)
    how: str = ""
    start: str = WORST
    confidence: float | None = None
    condition: str | None = None
    still_apart: bool = False
    details: Mapping[str, Any] = attrs.field(factory=dict)
    also: Mapping[str, Result] = attrs.field(factory=dict)
    transfer: Transfer | None = attrs.field(default=None, repr=False)

    def __attrs_post_init__(self) -> None:
        if self.evidence is Evidence.STATISTICAL and self.confidence is None:
            raise TypeError("a statistical result must state its confidence")
        if (self.evidence is Evidence.CONDITIONAL) != (self.condition is not None):
            raise TypeError("a conditional result must state its condition, and no other has one")


@attrs.frozen(kw_only=True)
class Finding(Mapping[str, object]):
    """A row of a report: a named bound's result, or the reason why it `declined`.

    It is also a mapping of its fields, so that pandas makes a table of a report's rows.
    """

    name: str
    evidence: Evidence | None = None
    lower: Length | None = None
    upper: Length | None = None
    how: str = ""
    start: str = WORST
    confidence: float | None = None
    condition: str | None = None
    still_apart: bool = False
    declined: str | None = None
    details: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def of(cls, name: str, result: Result) -> Finding:
        fields = attrs.asdict(
            result, recurse=False, filter=attrs.filters.exclude("also", "transfer")
        )
        return cls(name=name, **fields)

    def __iter__(self) -> Iterator[str]:
        return iter(attrs.fields_dict(Finding))

    def __len__(self) -> int:
        return len(attrs.fields(Finding))

    def __getitem__(self, key: str) -> object:
        return getattr(self, attrs.fields_dict(Finding)[key].name)

    @property
    def applies(self) -> bool:
        """False if the bound is for other chains, or was not needed."""
        return bool(self.details.get("applies", True))

    @property
    def guaranteed(self) -> bool:
        """Whether it counts towards the report's `mixing_time`."""
        return self.start == WORST and self.evidence in (Evidence.PROVED, Evidence.NUMERICAL)


@attrs.frozen
class Bracket:
    """A range for the mixing time: `lower` ≤ τ(ε) ≤ `upper`, where None is unknown."""

    lower: Length | None = None
    upper: Length | None = None


@attrs.frozen
class Answer:
    """A report's `answer` or `at_least`: so many `steps`, their `evidence`, and the `bound` that
    gave them. It is from the worst start, unless the report has a `start`.

    The `confidence` allows for its being the best of all the statistical bounds that were tried.
    """

    steps: int
    evidence: Evidence
    confidence: float | None
    bound: str
    condition: str | None = None
    package: str | None = None
    """Where the bound is from, if it is an outside plugin."""

    @property
    def length(self) -> Length:
        return self.steps


@attrs.frozen
class TimedAnswer:
    """An `Answer` in continuous time, which has a `time` in place of `steps`."""

    time: float
    evidence: Evidence
    confidence: float | None
    bound: str
    condition: str | None = None
    package: str | None = None

    @property
    def length(self) -> Length:
        return self.time


@attrs.frozen(kw_only=True)
class Report(Displayed):
    """What `analyze` returns: the `answer`, the guaranteed `mixing_time`, and a row in `bounds` for
    each bound. `reason` and `remedy` explain a chain that never mixes.

    `reachable_from` is set when the space cannot list itself: the report is then about the states
    that the chain reaches from there.
    """

    instance: Instance
    eps: Fraction
    seed: int
    states: int | None
    mixes: bool | None
    mixing_time: Bracket
    answer: Answer | TimedAnswer | None = None
    """How long to run."""
    at_least: Answer | TimedAnswer | None = None
    """The best lower bound."""
    start: str | None = None
    """The start that was given, in words. `answer` and `at_least` are then about it."""
    from_start: Bracket | None = None
    """What is guaranteed from that start."""
    steps_per_sweep: int | None = None
    """The number of sites, if a step updates one of them."""
    bounds: tuple[Finding, ...]
    fit: Finding | None = None
    """If the chain is fitted to observations, an interval for τ of the chain that was observed.
    `answer` and `at_least` then come from it, and `mixing_time` and `bounds` are about the fit."""
    reason: str | None = None
    remedy: str | None = None
    reachable_from: str | None = None
    asked: tuple[str, ...] = ()
    """The bounds that were named."""
    chain: Chain = attrs.field(default=None, repr=False, eq=False)
    given_start: Start | None = attrs.field(default=None, repr=False, eq=False)

    def to_frame(self) -> DataFrame:
        """The `bounds` that apply as a DataFrame, by name, with whole numbers of any size."""
        rows = [row for row in self.bounds if row.applies or row.name in self.asked]
        frame = data_frame(rows, columns=list(attrs.fields_dict(Finding)), dtype=object)
        return frame.set_index("name")

    def bound(self, name: str) -> Finding:
        """The row with that name."""
        return {finding.name: finding for finding in self.bounds}[name]
