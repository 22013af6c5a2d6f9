"""Gathers the laws that apply to some components, for pytest or for `mixwell check`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import attrs

from mixwell.budget import BUDGETS_FOR_A_COMMAND, DEFAULT_SECONDS, Budget, Listener
from mixwell.capabilities import Advice
from mixwell.components import describe_instance
from mixwell.continuous import ContinuousChain
from mixwell.engine.lazy import split_laziness
from mixwell.engine.running.step_errors import watching_steps
from mixwell.errors import Declined, EndlessStep, InputError, MixwellError, OverBudget
from mixwell.protocols import Bound, Chain, Coupling, Metric, StateSpace
from mixwell.registry import Registry
from mixwell.results import Displayed, Instance
from mixwell.runner import PROTOCOLS, Named, lacking, pose, resolve, several
from mixwell.testing.chain_laws import SECONDS, laws_of_chain
from mixwell.testing.pair_laws import laws_of_coupling, laws_of_metric
from mixwell.testing.space_laws import laws_of_space
from mixwell.testing.subject import Subject, Untested, Violation
from mixwell.testing.zoo import holds_on, zoo

if TYPE_CHECKING:
    import pytest

Component = StateSpace | Chain | Coupling | Metric | Bound


@attrs.frozen
class Law:
    """One law, for one component. Calling it raises `Violation` or `Untested` unless it holds."""

    kind: str
    component: str
    name: str
    _attempt: Callable[[], None]

    def __call__(self) -> None:
        try:
            watched = watching_steps() if self.kind == "chain" else nullcontext()
            with Budget(SECONDS).clock("this law"), watched:
                self._attempt()
        except (Violation, Untested):
            raise
        except OverBudget as reason:
            raise Untested(str(reason)) from None
        except MixwellError as error:
            details = error.details if isinstance(error, Declined) else {}
            raise Violation(str(error), **details.get("counterexample", {})) from error
        except Exception as error:
            raise Violation(f"it failed with {type(error).__name__}: {error}") from error

    def __str__(self) -> str:
        return f"{self.component}-{self.name}"


def _named(
    kind: str, component: object, found: Iterable[Callable[..., None]], *arguments: object
) -> Iterator[Law]:
    for law in found:
        name = law.__name__.replace("_", "-")
        yield Law(kind, type(component).__name__, name, partial(law, *arguments))


def _same_chain(component: object, chain: Chain) -> bool:
    other = getattr(component, "chain", None)
    return other is None or split_laziness(other)[0] == split_laziness(chain)[0]


def laws(*components: Any) -> list[Law]:
    """The laws of these spaces, chains, couplings, metrics and bounds, each on a small instance.

    A chain brings its space's laws. A coupling is tried on the adjacent pairs of a metric for the
    same chain, if one is given. A bound is tried on the zoo, and on the chains that are given.

    >>> import mixwell
    >>> for law in laws(mixwell.create("walk", graph="cycle:5"))[:3]:
    ...     print(law, law())
    Vertices-member-belongs None
    Vertices-lists-its-states-once None
    Vertices-size-is-not-overstated None
    """
    found: list[Law] = []
    for component in components:
        if isinstance(component, type):
            raise InputError(f"pass an instance of {component.__name__}, not the class")
    components = tuple(one.base if isinstance(one, ContinuousChain) else one for one in components)
    kinds = [_kind(component) for component in components]
    chains, metrics = (
        [one for one, kind in zip(components, kinds, strict=True) if kind == wanted]
        for wanted in ("chain", "metric")
    )
    for one, kind in zip(components, kinds, strict=True):
        if kind in ("chain", "space"):
            base = split_laziness(one)[0] if kind == "chain" else None
            subject = Subject(one if base is None else base.space, base)
            found += _named("space", subject.space, laws_of_space(subject), subject)
            if base is not None:
                found += _named(kind, base, laws_of_chain(subject), subject)
        elif kind == "coupling":
            metric = next((m for m in metrics if _same_chain(m, one.chain)), None)
            subject = Subject(one.chain.space if metric is None else metric.space, one.chain)
            found += _named(kind, one, laws_of_coupling(one), one, metric, subject)
        elif kind == "metric":
            found += _named(kind, one, laws_of_metric(one), one, Subject(one.space))
        else:
            own = {f"{type(chain).__name__}-{k}": chain for k, chain in enumerate(chains, 1)}
            for name, chain in (zoo() | own).items():
                trial = partial(holds_on, one, chain)
                found.append(Law(kind, type(one).__name__, f"holds-on-{name}", trial))
    return found


def _kind(component: object) -> str:
    for kind in PROTOCOLS:
        if not lacking(kind, component):
            return kind
    raise InputError(f"{type(component).__name__} lacks a member of each of the five protocols")


def conformance(
    *components: Component, expected_failures: Mapping[str, str] | None = None
) -> pytest.MarkDecorator:
    """A pytest decorator that gives the test's argument `law` one named case for each of `laws`.

    A bound's trials on the zoo make one case, as a theorem for one family rightly declines them all.
    `expected_failures` maps a law's name, such as "space-is-connected", to the reason.
    """
    import pytest

    def runs(law: Callable[[], None]) -> None:
        try:
            law()
        except Untested as reason:
            pytest.skip(str(reason))

    def case(law: Law) -> object:
        reason = (expected_failures or {}).get(law.name)
        marks = [pytest.mark.xfail(reason=reason, raises=Violation)] if reason else []
        return pytest.param(partial(runs, law), id=str(law), marks=marks)

    every, cases = laws(*components), list[object]()
    # Making the zoo takes time, which only a bound needs.
    animals = zoo() if any(law.kind == "bound" for law in every) else {}
    in_the_zoo = {f"holds-on-{name}" for name in animals} - set(expected_failures or ())
    may_decline = any(law.kind == "chain" for law in every)
    for component, group in groupby(every, lambda law: law.component):
        own = list(group)
        if trials := [law for law in own if law.name in in_the_zoo]:
            together = partial(_on_the_zoo, trials, may_decline=may_decline)
            name = f"{component}-is-right-or-declines-on-the-zoo"
            cases.append(pytest.param(partial(runs, together), id=name))
        cases += [case(law) for law in own if law.name not in in_the_zoo]
    return pytest.mark.parametrize("law", cases)


def _on_the_zoo(trials: list[Law], *, may_decline: bool) -> None:
    """Try a bound on the zoo. It `may_decline` them all if it is tried on the author's chains."""
    answered = False
    for trial in trials:
        try:
            trial()
        except Untested:
            continue
        except Violation as broken:
            raise Violation(f"{trial}: {broken}", **broken.counterexample) from broken
        answered = True
    if not (answered or may_decline):
        raise Untested("the bound declines on the whole zoo; pass a chain that it is meant for")


@attrs.frozen
class Outcome:
    """How one law fared. `status` is "passed", or "failed" or "untested" with a `message`."""

    kind: str
    name: str
    status: str
    message: str | None = None
    counterexample: Mapping[str, object] | None = None


@attrs.frozen(kw_only=True)
class Conformance(Displayed):
    """What `check` returns. It has `passed` if no law failed, and the step could be tried."""

    instance: Instance
    seed: int = 0
    passed: bool
    laws: tuple[Outcome, ...]


def check(
    chain: Chain,
    *,
    coupling: Named | Coupling | None = None,
    metric: Named | Metric | None = None,
    bounds: Iterable[Named | Bound] | str | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Conformance:
    """Try every law on the chain, and on the other components that are named or are its defaults.

    Args:
        chain: The chain, on an instance that is small enough to list.
        coupling: A name, a pair of a name and its options, or an object.
        metric: The same, for the metric.
        bounds: Bounds to hold against the exact mixing time.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        The outcome of each of the `laws`, and whether they `passed`.

    Examples:
        >>> import mixwell
        >>> check(mixwell.chain_from_step(lambda x, draw: x + 1, states=range(3))).passed
        False
    """
    problem = pose(
        chain, 0.25, coupling, metric, DEFAULT_SECONDS, 0, registry, progress, in_time=True
    )
    chosen = several(bounds)
    advice = Advice.of(problem.base)
    if problem.metric is None and advice.default_metric:
        problem.metric = resolve("metric", advice.default_metric, problem)
    if problem.coupling is None and advice.default_coupling:
        problem.coupling = resolve("coupling", advice.default_coupling, problem)
    others = [problem.coupling, problem.metric, *(resolve("bound", one, problem) for one in chosen)]
    every, outcomes = laws(chain, *(one for one in others if one is not None)), list[Outcome]()
    endless = False
    with Budget(SECONDS).clock("the check", BUDGETS_FOR_A_COMMAND):
        for law in every:
            if progress:
                progress("trying the laws", len(outcomes) / len(every))
            try:
                if endless:
                    raise Untested("the step itself is at fault")
                law()
                outcomes.append(Outcome(law.kind, law.name, "passed"))
            except Violation as broken:
                endless = isinstance(broken.__cause__, EndlessStep)
                outcomes.append(
                    Outcome(law.kind, law.name, "failed", str(broken), broken.counterexample)
                )
            except Untested as reason:
                outcomes.append(Outcome(law.kind, law.name, "untested", str(reason)))
    if progress:
        progress("trying the laws", None)
    statuses = {one.name: one.status for one in outcomes}
    passed = statuses["rows-sum-to-one"] == "passed" and all(o.status != "failed" for o in outcomes)
    instance = describe_instance(chain, problem.registry)
    return Conformance(instance=instance, passed=passed, laws=tuple(outcomes))
