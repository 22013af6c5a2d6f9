"""The readers that plugins offer, and which of them a file goes to."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import attrs
from attrs.validators import instance_of

from mixwell.discovery import Fault, Plugin, hooks_of, installed_plugins
from mixwell.errors import InputError
from mixwell.io.containers import read_content
from mixwell.io.files import extension, refuse_foreign
from mixwell.io.hints import Hints, parse_hints
from mixwell.io.input_file import InputFile

if TYPE_CHECKING:
    from mixwell.graph import Graph
    from mixwell.io.matrices.entries import Entries
    from mixwell.io.models.factors import FactorModel

Kind = Literal["graph", "matrix", "model"]
_KINDS: dict[Kind, tuple[str, str]] = {
    "graph": ("a graph", "--graph"),
    "matrix": ("a transition matrix", "matrix --file"),
    "model": ("a factor model", "spin-system --file"),
}


@attrs.frozen
class Reader:
    """A file format, as the hook `mixwell_readers` offers it.

    `graph`, `matrix` and `model` are the functions that read each thing that it can hold. A file
    goes to the reader that a hint names; or else to one whose `signature`, a regular expression, is
    in its `head`; or to one with its extension; or to one that it `resembles`; or to a `fallback`.
    `hints` lists the words that the reader takes after a file's name, with "index" for a number
    and "columns" for `:columns=`. Any other word is refused.
    """

    summary: str
    graph: Callable[[InputFile], Graph] | None = None
    matrix: Callable[[InputFile], Entries] | None = None
    model: Callable[[InputFile], FactorModel] | None = None
    extensions: tuple[str, ...] = attrs.field(default=(), validator=instance_of(tuple))
    signature: str = attrs.field(default="", validator=lambda _, __, text: re.compile(text))
    resembles: Callable[[InputFile], bool] | None = None
    fallback: bool = False
    hints: tuple[str, ...] = attrs.field(default=(), validator=instance_of(tuple))


class Offer(NamedTuple):
    """If two plugins claim a name, each offer's is `distribution.name`."""

    name: str
    reader: Reader
    plugin: Plugin


@cache
def installed_readers() -> tuple[list[Offer], list[Fault]]:
    """The hook is called only here, so a command that reads no file imports no reader."""
    offers, faults = list[Offer](), []
    for plugin in installed_plugins():
        try:
            offered = [item for one in hooks_of(plugin).mixwell_readers() for item in one.items()]
            if not all(isinstance(reader, Reader) for _, reader in offered):
                raise TypeError("mixwell_readers must map names to instances of mixwell.io.Reader")
            offers += [Offer(name.lower(), reader, plugin) for name, reader in offered]
        except (Exception, SystemExit) as error:
            faults.append(Fault.of(plugin, error))
    names = [offer.name for offer in offers]
    return [
        one._replace(name=f"{one.plugin.distribution}.{one.name}".lower())
        if names.count(one.name) > 1
        else one
        for one in offers
    ], faults


def read_file(
    path: Path, words: list[str], kind: Kind, general: Sequence[str] = ()
) -> tuple[Any, Hints]:
    """What the file holds, and its hints. The `general` hints are for any reader of this kind."""
    offers = [offer for offer in installed_readers()[0] if getattr(offer.reader, kind)]
    if not offers:
        raise InputError("no plugin reads files; install mixwell again, or see `mixwell plugins`")
    content, words = read_content(path, words)
    own = {hint for offer in offers for hint in offer.reader.hints} - {"index", "columns"}
    hints = parse_hints(words, [x.name for x in offers], ("exact-names", *general, *sorted(own)))
    file = InputFile(path, content, hints)
    del content
    needs = {*own.intersection(hints.words), *["columns"] * bool(hints.columns)}
    needs |= set() if hints.index in (None, 1) else {"index"}
    name, reader, _ = _chosen(file, kind, offers, needs)
    if unused := needs - set(reader.hints):
        hint = {"index": hints.index, "columns": "columns="}.get(min(unused), min(unused))
        raise InputError(
            f"it is read as {name}, which takes no :{hint}; leave out the :{hint}, or name "
            "another format"
        )
    return getattr(reader, kind)(file), hints


def _chosen(file: InputFile, kind: Kind, offers: list[Offer], needs: set[str]) -> Offer:
    if file.hints.format:
        return next(offer for offer in offers if offer.name == file.hints.format)
    if found := _claimant(file, offers):
        return found
    found = _claimant(file, installed_readers()[0])
    refuse_foreign(file.head, "" if found else extension(file.path))
    if found:
        what, option = next(_KINDS[other] for other in _KINDS if getattr(found.reader, other))
        raise InputError(
            f"this looks like {what} in the format {found.name}, and not {_KINDS[kind][0]}; "
            f"{option} reads it"
        )
    able = [offer for offer in offers if needs <= set(offer.reader.hints)] or offers
    found = _first(able, lambda reader: reader.resembles and reader.resembles(file))
    if found := found or _first(able + offers, lambda reader: reader.fallback):
        return found
    raise InputError("its format is unclear; add a format's name to the file's")


def _claimant(file: InputFile, offers: list[Offer]) -> Offer | None:
    head, ending = file.head, extension(file.path)
    signed = _first(offers, lambda reader: reader.signature and re.search(reader.signature, head))
    return signed or _first(offers, lambda reader: ending in reader.extensions)


def _first(offers: list[Offer], fits: Callable[[Reader], object]) -> Offer | None:
    """Within a plugin, the order of its readers decides. Between plugins, the user does."""
    firsts: dict[Plugin, Offer] = {}
    for offer in offers:
        if offer.plugin not in firsts and fits(offer.reader):
            firsts[offer.plugin] = offer
    if len(firsts) > 1:
        choices = " or ".join(f":{offer.name}" for offer in firsts.values())
        raise InputError(f"several plugins can read this; add {choices} to the file's name")
    return next(iter(firsts.values()), None)
