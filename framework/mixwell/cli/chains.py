"""Commands that take a chain. Its options, and those of any component named, come from fields."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, get_origin

import attrs
import click

import mixwell
from mixwell.cli.cluster import executor_at
from mixwell.cli.output import Form
from mixwell.cli.progress import note, progress_listener
from mixwell.cli.repeats import refuse_repeats
from mixwell.components import Option, changes_to_input, flag, help_of, notes_on
from mixwell.errors import InputError
from mixwell.graph import Graph
from mixwell.numbers import exact
from mixwell.protocols import Chain
from mixwell.registry import Entry, installed
from mixwell.runner import create

_METAVARS: dict[object, str] = {int: "INTEGER", Fraction: "NUMBER", float: "NUMBER", Graph: "GRAPH"}
_GRAPH_HELP = (
    "A file, or path:N, cycle:N, complete:N, star:N, empty:N, grid:AxB[xC], torus:AxB[xC], "
    "triangular:AxB, hexagonal:AxB, petersen, regular:D,N or barabasi:N,M."
)
_COMPONENTS = ("coupling", "metric", "bound")
Options = dict[str, object]


def option(name: str, metavar: str, help: str, **more: Any) -> click.Option:
    """An option that takes a value. In `name`, the flag may be followed by the value's own name."""
    return click.Option(name.split(), metavar=metavar, help=help, **more)


LAZY = option("--lazy", "P", "Hold with this probability at each step.", default="0")
CONTINUOUS = click.Option(
    ["--continuous"], is_flag=True, help="Step at the rings of a clock of rate 1; answer in time."
)
EPS = option(
    "--eps", "NUMBER", "Distance from the stationary law.", default="1/4", show_default=True
)
BOUND = option("--bound", "NAME", "Use only this bound. May be repeated.", multiple=True)
COUPLING = option("--coupling", "NAME", "The coupling to use.")
METRIC = option("--metric", "NAME", "The metric to use.")
MAX_DEGREE = option(
    "--max-degree",
    "D",
    "In place of --graph: every simple, unweighted graph of at most this degree.",
    type=int,
)
SEED = option("--seed", "INTEGER", "Fixes every random choice.  [default: 0]", type=int, default=0)
FRESH_SEED = option("--seed", "INTEGER", "Repeats an earlier run.  [default: fresh]", type=int)
CONFIDENCE = option("--confidence", "NUMBER", "Of the interval.", default="0.95", show_default=True)
SCHEDULER = option("--scheduler", "ADDRESS", "Run on this Dask cluster, not on the local cores.")
HTML = option("--html", "FILE", "Also write a report with pictures, as one file.")
JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON document.")


def length(text: str) -> int | float:
    """A number of steps, or a time."""
    return int(text) if text.isdecimal() else float(exact(text))


def budget_option(default: str) -> click.Option:
    text = f"The most that any one piece of work may be expected to take.  [default: {default}]"
    return option("--budget", "SECONDS", text)


def statistic_option(examples: str) -> click.Option:
    text = f"A name that the chain offers, such as {examples}; or file.py:function, "
    return option("--statistic", "S", text + "which takes one state.", required=True)


class ChainGroup(click.Group):
    """One subcommand for each installed chain, which calls mixwell's function of the same name."""

    def __init__(self, name: str, shared: list[click.Option]) -> None:
        super().__init__(name, subcommand_metavar="CHAIN [OPTIONS]")
        self.function_name, self.shared = name, [LAZY, CONTINUOUS, *shared]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Options, after CHAIN (CHAIN --help adds the chain's own)"):
            formatter.write_dl([row for p in self.shared if (row := p.get_help_record(ctx))])
        with formatter.section("Chains"):
            formatter.write_dl([(entry.name, entry.summary) for entry in installed().all("chain")])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str, click.Command, list[str]]:
        registry = installed()
        for fault in registry.faults:
            note(f"note: {fault.distribution} (plugin {fault.plugin}): {fault.message}")
        name, *rest = args
        words = [
            part for word in rest for part in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        entries = [registry.locate("chain", name)] + [
            registry.locate(before[2:], word)
            for before, word in dict.fromkeys(pairwise(words))
            if before[2:] in _COMPONENTS and any(before in p.opts for p in self.shared)
        ]
        command = self._command(entries, explain=not {"-h", "--help"}.isdisjoint(rest))
        refuse_repeats(command, rest)
        return name, command, rest

    def _command(self, entries: Sequence[Entry], *, explain: bool) -> click.Command:
        taken = {name for parameter in self.shared for name in parameter.opts} | {"--help"}
        parameters: list[click.Parameter] = []
        owners: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            texts = help_of(entry.component) if explain else {}
            for field in entry.typeable_options:
                # Bounds share a flag. Another kind gets its name in front, as in --metric-weights.
                if (claim := (entry.kind, field.name)) not in owners:
                    name = flag(field.name)
                    name = flag("_".join(claim)) if name in taken else name
                    taken.add(name)
                    key, text = f"field_{len(owners)}", texts.get(field.name, "")
                    parameters.append(parameter_for(name, key, field, text))
                owners.setdefault(claim, []).append(entry)

        def callback(lazy: str, continuous: bool, **values: Any) -> int:
            chosen: dict[tuple[str, str], Options] = {(e.kind, e.name): {} for e in entries}
            for number, ((kind, field), takers) in enumerate(owners.items()):
                if (value := values.pop(f"field_{number}")) not in (None, ()):
                    value = value[0] if isinstance(value, tuple) and not value[1:] else value
                    for entry in takers:
                        chosen[kind, entry.name][field] = value
            for kind in filter(values.__contains__, _COMPONENTS):
                named = [(name, options) for (k, name), options in chosen.items() if k == kind]
                if kind != "bound" and len(named) > 1:
                    raise InputError(f"--{kind} can be given only once")
                values[kind] = next(iter(named), None) if kind != "bound" else named or None
            if "bound" in values:
                values["bounds"] = values.pop("bound")
            if (most := values.pop("max_degree", None)) is not None:
                chosen["chain", entries[0].name]["max_degree"] = most
            if continuous:
                chosen["chain", entries[0].name]["continuous"] = True
            form = Form(**{key: values.pop(key) for key in values.keys() & attrs.fields_dict(Form)})
            form.check(values.get("out"), chosen)
            with executor_at(values.pop("scheduler", None)) as executor:
                if executor is not None:
                    values["executor"] = executor
                name = entries[0].name
                return self.execute(name, lazy, chosen["chain", name], values, form)

        text = inspect.cleandoc(entries[0].component.__doc__ or "").split(">>>")[0]
        return click.Command(
            entries[0].name, params=[*parameters, *self.shared], callback=callback, help=text
        )

    def execute(self, name: str, lazy: str, options: Options, values: Options, form: Form) -> int:
        """`options` are the chain's, and `values` the function's. Gives the exit status."""
        chain = create(name, lazy=lazy, registry=None, **options)
        notes = notes_on(chain)
        if sys.stdout.isatty():
            # The result, on the same screen, gives the rest.
            notes = [note for note in notes if note not in changes_to_input(chain)]
        with progress_listener(notes) as listener:
            return self.run(chain, values | {"progress": listener}, form)

    def run(self, chain: Chain, values: Options, form: Form) -> int:
        form.deliver(self.call(chain, **values))
        return 0

    @property
    def call(self) -> Callable[..., Any]:
        return getattr(mixwell, self.function_name)  # type: ignore[no-any-return]


def parameter_for(name: str, key: str, field: Option, text: str) -> click.Option:
    text = text or (_GRAPH_HELP if field.kind is Graph else "")
    if field.kind is bool:
        names = f"{name}/--no-{name[2:]}" if field.default is not False else name
        return click.Option([names, key], is_flag=True, default=None, help=text)
    metavar = _METAVARS.get(field.kind, "TEXT")
    if field.choices:
        metavar = f"[{'|'.join(map(str, field.choices))}]"
    elif get_origin(field.kind) is tuple:
        metavar = "A,B,…"
    if field.required:
        text += "  [required]"
    elif isinstance(field.default, int | float | str | Fraction):
        text += f"  [default: {field.default}]"
    return click.Option([name, key], metavar=metavar, help=text.strip(), multiple=field.repeatable)
