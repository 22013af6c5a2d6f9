"""The manual's tables of names and options, from the docstrings, commands and components."""

import importlib
import inspect
import re
from contextlib import suppress
from fractions import Fraction
from functools import cache

import attrs
import click
import griffe

import mixwell
from mixwell.capabilities import _Addition
from mixwell.catalog import SUMMARIES
from mixwell.cli import mixwell as program
from mixwell.cli.chains import ChainGroup, parameter_for
from mixwell.components import flag, help_of
from mixwell.results import Displayed
from support import ROOT

API = ROOT / "docs" / "reference" / "api"
# The other members of these classes are the engine's own.
SHOWN = {"Runner": ["advance", "block", "rows", "seconds", "together"]}


def table(request):
    kind, *arguments = request.split()
    return {"names": names, "commands": commands, "components": components}[kind](*arguments)


def public_names(module):
    """Without submodules, which have pages of their own, and a submodule's top-level names."""
    loaded = importlib.import_module(module)
    found = {name: getattr(loaded, name) for name in sorted(loaded.__all__, key=str.casefold)}
    return [
        name
        for name, value in found.items()
        if not inspect.ismodule(value)
        and (loaded is mixwell or getattr(mixwell, name, None) is not value)
    ]


@cache
def source():
    """Read, and not imported, as only the source has the docstrings of constants."""
    return griffe.load("mixwell", search_paths=[ROOT / "framework"])


def names(module, *chosen):
    """The entries of the chosen names, or else of those that no page of the reference chooses."""
    if not chosen:
        pages = "".join(page.read_text("utf-8") for page in API.glob("*.md"))
        taken = " ".join(re.findall(rf"<!-- table: names {module} (.*) -->", pages)).split()
        chosen = [name for name in public_names(module) if name not in taken]
    lines = []
    for name in chosen:
        entry = source()[f"{module}.{name}".removeprefix("mixwell.")]
        if entry.is_module:
            entry = entry[name]
        assert entry.docstring, f"{module}.{name} is public, and has no docstring"
        loaded = getattr(importlib.import_module(module), name)
        lines += item(f'<a id="{module}.{name}"></a>**`{name}`**', entry, loaded)
        # A graph's neighbour lists are in a base class that is not public.
        members = entry.all_members if name == "Graph" else entry.members
        for key, member in members.items() if entry.is_class else ():
            if member.docstring and key[0] != "_" and key in SHOWN.get(name, [key]):
                below = item(f"`.{key}`", member, getattr(loaded, key, None))
                lines += [f"    {line}" for line in below]
    return "".join(f"{line}\n" for line in lines)


def item(title, entry, loaded):
    """A docstring as an item of a list, without its examples."""
    prose, below = [], []
    text = entry.docstring.value.partition(">>>")[0].strip().removesuffix("Examples:")
    for section in griffe.Docstring(text).parse("google", warnings=False):
        if section.kind == "text":
            prose.append(section.value)
        elif section.kind == "parameters":
            below += [f"`{one.name}`: {one.description}" for one in section.value]
        else:
            result = section.value[0].description
            prose.append(f"Returns {result[0].lower()}{result[1:]}")
    if entry.is_class and issubclass(loaded, Displayed | _Addition):
        # Nobody constructs these, so they have members and no signature.
        fields = attrs.fields(loaded) if attrs.has(loaded) else ()
        said = " ".join(prose) + "".join(f"`{k}`" for k, v in entry.members.items() if v.docstring)
        if rest := [f"`{one.name}`" for one in fields if one.repr and f"`{one.name}`" not in said]:
            prose.append(f"It also has {', '.join(rest)}.")
    elif entry.is_function or (
        entry.is_class and (attrs.has(loaded) or "__init__" in entry.members)
    ):
        # A method that the framework supplies has no signature.
        with suppress(ValueError):
            title = f"{title}`{signature(loaded)}`".replace("``", "")
    return [
        f"{indent}- {' '.join(line.split())}"
        for indent, line in [("", f"{title}: {' '.join(prose)}"), *(("    ", x) for x in below)]
    ]


def signature(function):
    """Without types, and with … for a default that is not a plain value."""
    words = []
    for one in inspect.signature(function).parameters.values():
        if one.kind == one.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        word = str(one.replace(annotation=one.empty, default=one.empty))
        if one.default is not one.empty:
            plain = type(one.default) in (int, float, bool, str, tuple, type(None))
            default = one.default if type(one.default) is Fraction else "…"
            word += f"={one.default!r}" if plain else f"={default}"
        words.append(word)
    return f"({', '.join(word for word in words if word != 'self')})"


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
    assert all(text for _, text in others), f"an option has no docstring: {others}"
    rows = [(f"`{usage.replace('|', ' / ')}`", text) for usage, text in records]
    return markdown(("Option", "Meaning"), [*rows, *others])


def markdown(heads, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |\n"

    return line(heads) + "|---|---|\n" + "".join(map(line, rows))
