"""The manual's tables of names and options, from the docstrings, commands and components."""

import importlib
import inspect
from functools import cache

import click
import griffe

import mixwell
from mixwell.catalog import SUMMARIES
from mixwell.cli import mixwell as program
from mixwell.cli.chains import ChainGroup, parameter_for
from mixwell.components import flag, help_of
from support import ROOT


def table(request):
    kind, *arguments = request.split()
    return {"names": names, "commands": commands, "components": components}[kind](*arguments)


def public_names(module):
    """Without the submodules, which have pages of their own."""
    loaded = importlib.import_module(module)
    found = {name: getattr(loaded, name) for name in sorted(loaded.__all__, key=str.casefold)}
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


@cache
def source():
    """Read, and not imported, as only the source has the docstrings of constants."""
    return griffe.load("mixwell", search_paths=[ROOT / "framework"])


def names(module):
    rows = []
    for name in public_names(module):
        entry = source()[f"{module}.{name}".removeprefix("mixwell.")]
        if entry.is_module:
            entry = entry[name]
        assert entry.docstring, f"{module}.{name} is public, and has no docstring"
        rows.append((f"`{name}`", entry.docstring.value.split("\n\n")[0]))
    return markdown(("Name", "Summary"), rows)


def parameters_of(name):
    command = program.get_command(click.Context(program), name)
    return command.shared if isinstance(command, ChainGroup) else command.params


def commands():
    sections = []
    for name, summary in SUMMARIES.items():
        command = program.get_command(click.Context(program), name)
        usage = command.collect_usage_pieces(click.Context(command))
        usage = [piece for piece in usage if piece != "[OPTIONS]"]
        line = " ".join(["mixwell", name, *usage]).removesuffix(" [OPTIONS]")
        sections.append(
            f"## {name}\n\n{summary}\n\n`{line} [OPTIONS]`\n\n{options(parameters_of(name))}"
        )
    return "\n".join(sections)


def components(kind):
    sections = []
    for entry in mixwell.discover(only_bundled=True).all(kind):
        texts = help_of(entry.component)
        typed = [
            parameter_for(flag(option.name), "key", option, texts.get(option.name, ""))
            for option in entry.typeable_options
        ]
        others = [
            (f"`{option.name}=`, in Python", texts.get(option.name, ""))
            for option in entry.options
            if not option.typeable and option.name != "problem"
        ]
        if typed or others:
            sections.append(f"### `{entry.name}`\n\n{entry.summary}\n\n{options(typed, others)}")
    return "\n".join(sections)


def options(parameters, others=()):
    context = click.Context(program)
    records = [one.get_help_record(context) for one in parameters if isinstance(one, click.Option)]
    rows = [(f"`{usage.replace('|', ' / ')}`", text) for usage, text in records]
    return markdown(("Option", "Meaning"), [*rows, *others])


def markdown(heads, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |\n"

    return line(heads) + "|---|---|\n" + "".join(map(line, rows))
