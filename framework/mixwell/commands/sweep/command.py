"""`mixwell.sweep`."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import attrs

from mixwell.budget import Listener
from mixwell.commands.sweep.code import are_unchanged, own_modules, plugins_digest
from mixwell.commands.sweep.growth import Growth, growth_of
from mixwell.commands.sweep.journal import Journal, Row, fingerprint
from mixwell.commands.sweep.ranges import values_in
from mixwell.commands.sweep.rows import RUNS, SETTINGS, Task
from mixwell.commands.sweep.spreading import finished_rows
from mixwell.components import did_you_mean, flag, negatable
from mixwell.errors import InputError
from mixwell.io.plain import plain
from mixwell.io.writing import protect
from mixwell.limits import SWEEP_ROWS
from mixwell.protocols import Chain
from mixwell.registry import Registry, installed
from mixwell.results import Displayed, Instance
from mixwell.values import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

_HIDDEN = "failed", "curve", "code"


@attrs.frozen(kw_only=True)
class Sweep(Displayed):
    """What `sweep` returns: `rows`, one for each combination of the `varied` options. `resumed` of
    them were done earlier.

    `growth` has the fits of the steps to the size. For pictures, `curves` has each row's (t, d(t))
    if a bound followed that, and `chain` makes a row's chain from its number.
    """

    instance: Instance
    run: str
    seed: int
    settings: Mapping[str, object]
    varied: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    resumed: int
    out: str | None
    growth: tuple[Growth, ...] = ()
    curves: tuple[list[list[float]] | None, ...] = attrs.field(default=(), repr=False)
    chain: Callable[[int], Chain] | None = attrs.field(default=None, repr=False, eq=False)

    @property
    def unit(self) -> str:
        """What its lengths are in: "steps" or "time"."""
        return "time" if {"time", "answer_time"} & {*self.columns} else "steps"

    def to_frame(self) -> DataFrame:
        """The rows as a DataFrame."""
        return data_frame(list(self.rows), columns=list(self.columns))


def sweep(
    chain: str,
    /,
    vary: Mapping[str, Iterable[object] | str],
    *,
    run: str = "analyze",
    out: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
    **options: Any,
) -> Sweep:
    """Repeat `analyze`, `prove`, `inspect`, `count`, `expect` or `pvalue` on a named chain.

    `options` are the chain's and the analysis's own. With `out`, a .csv or .jsonl file, finished
    rows survive an interruption, and the same call carries on from them.

    Args:
        chain: The chain's name, or `file.py:Class`.
        vary: For each option, its values, or a range such as "0..1:0.25".
        run: The name of the function to repeat.
        out: A file for the rows.
        executor: Where runs are made. By default, on the local cores.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.
        **options: Those that stay the same in every row.

    Returns:
        A sweep, whose `rows` have one mapping for each combination of values.

    Examples:
        >>> rows = sweep("hypercube", {"dimension": [2, 4, 8]}, bounds="exact").rows
        >>> [row["upper"] for row in rows]
        [1, 5, 12]
    """
    if run not in RUNS:
        raise InputError(f"a sweep cannot run {run!r}; {did_you_mean(run, RUNS)}")
    entry = (registry or installed()).locate("chain", chain)
    own = {"lazy", "continuous", *(option.name for option in entry.options)}
    settings = {key: options.pop(key) for key in options.keys() & SETTINGS - own}
    if foreign := settings.keys() - set(RUNS[run]):
        raise InputError(f"{run} takes no {flag(min(foreign))}")
    points = _points(vary, own - {"continuous"} | set(RUNS[run]), options.keys() | settings.keys())
    if "statistic" in RUNS[run] and "statistic" not in settings.keys() | points[0].keys():
        raise InputError(f"{run} needs --statistic")
    offered, identity = registry or installed(), ""
    if out is not None:
        identity = fingerprint([chain, run, options, settings, plugins_digest(offered)])
    shown = {
        key: getattr(value, "typed", "") or getattr(value, "source", value)
        for key, value in options.items()
        if key != "lazy"
    }
    lazy, defaults = options.get("lazy", 0), negatable(entry.component, shown)
    options |= entry.converted(
        {key: options[key] for key in shown if key != "continuous"}, partial=True
    )
    task = Task(chain, run, options, settings, registry)

    if out is not None:
        protect([points, options, settings])
    journal = None if out is None else Journal(out)
    keys = [identity + fingerprint(point) if journal else str(k) for k, point in enumerate(points)]
    labels = [{key: _label(value) for key, value in point.items()} for point in points]
    done = _reusable(journal, offered) if journal else {}
    # A row may have killed the earlier sweep, and code from outside may kill this one.
    apart = (journal is not None and journal.begin()) or task.runs_outside_code(points)
    pending = {k: points[k] for k, key in enumerate(keys) if key not in done}
    with closing(finished_rows(task, pending, executor, progress, apart=apart)) as finished:
        for k, row in finished:
            done[keys[k]] = row
            if journal and not row.get("failed"):
                code = own_modules(offered) | row.get("code", {})
                journal.keep(keys[k], labels[k], row | {"code": code})
    if all(done[key].get("failed") for key in keys):
        if journal:
            journal.discard_if_empty()
        raise InputError(done[keys[0]]["note"])
    rows = [_labelled(label, done[key]) for label, key in zip(labels, keys, strict=True)]
    fullest = sorted(rows, key=len, reverse=True)
    columns = [
        name for name in dict.fromkeys(c for row in fullest for c in row) if name not in _HIDDEN
    ]
    rows = [{column: row.get(column) for column in columns} for row in rows]
    if journal:
        journal.complete(columns, rows, keys)
    notes = list(dict.fromkeys(row["notes"] for row in rows if row.get("notes")))
    return Sweep(
        instance=Instance(chain=chain, options=shown, lazy=lazy, defaults=defaults, notes=notes),
        run=run,
        seed=settings.get("seed", 0),
        settings=settings,
        varied=tuple(points[0]),
        columns=tuple(columns),
        rows=tuple(rows),
        resumed=len(points) - len(pending),
        out=None if out is None else os.fspath(out),
        growth=tuple(growth_of(tuple(points[0]), rows)),
        curves=tuple(done[key].get("curve") for key in keys),
        chain=partial(_chain_at, task, points),
    )


def _reusable(journal: Journal, registry: Registry) -> dict[str, Row]:
    imported, kept = own_modules(registry), journal.finished().items()
    return {key: row for key, row in kept if are_unchanged(row.get("code", {}), imported)}


def _labelled(label: Row, found: Row) -> Row:
    """A varied option keeps its column if a result has the same name, as `evidence` does."""
    return label | {f"result_{key}" if key in label else key: value for key, value in found.items()}


def _chain_at(task: Task, points: list[Row], row: int) -> Chain:
    return task.chain_at(points[row])


def _points(
    vary: Mapping[str, Iterable[object] | str], known: set[str], fixed: set[str]
) -> list[Row]:
    axes = {}
    for given, values in vary.items():
        if (name := given.lstrip("-").replace("-", "_")) not in known:
            raise InputError(f"there is no option {given!r} to vary; {did_you_mean(name, known)}")
        if name in fixed:
            raise InputError(f"{flag(name)} is both given and varied; leave one out")
        axes[name] = values_in(values) if isinstance(values, str) else list(values)
    if not axes or not 0 < math.prod(map(len, axes.values())) <= SWEEP_ROWS:
        raise InputError(f"--vary must give from 1 to {SWEEP_ROWS:,} rows")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _label(value: object) -> object:
    """Typed numbers are numbers in the output."""
    if isinstance(value, str):
        for kind in int, float:
            with suppress(ValueError, OverflowError):
                return kind(value) if math.isfinite(kind(value)) else value
    return plain(value)
