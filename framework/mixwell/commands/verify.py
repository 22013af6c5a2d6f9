"""Reads a certificate, rebuilds its chain, and hands both to the checker."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import attrs

from mixwell.commands.proof import Proof, Verdict, formula_of
from mixwell.components import Option, describe_instance, fields_of, options_of, schedule_options
from mixwell.compose.lazy import Lazy, split_laziness
from mixwell.compose.local import unscheduled
from mixwell.errors import InputError, MixwellError
from mixwell.graph import Graph
from mixwell.graph.largest_component import PREFIX, largest_component
from mixwell.io.files import check_bytes, decode, library_reader, naming, read_bytes
from mixwell.io.graphs.generators import is_generator
from mixwell.protocols import Chain
from mixwell.registry import Entry, Registry, installed

CERTIFICATE_BYTES = 2**29


def verify(
    certificate: str | os.PathLike[str] | Mapping[str, Any] | Proof,
    *,
    chain: Chain | str | None = None,
    graph: Any = None,
    registry: Registry | None = None,
) -> Verdict:
    """Check a certificate in exact arithmetic. It is data: nothing in it is run or opened.

    A chain that is not installed must be passed as `chain`. If `chain` or `graph` is given, the
    certificate must be about it.

    Args:
        certificate: A file's name, the JSON object in it, or a proof.
        chain: The chain that it should be about, or `file.py:name`.
        graph: The graph that it should be about.
        registry: The components to choose from. By default, those that are installed.

    Returns:
        A verdict, which is `proved` if the certificate holds.

    Examples:
        >>> import mixwell
        >>> verify(mixwell.prove(mixwell.create("hypercube", dimension=100))).steps
        597
    """
    from mixwell.io import as_graph
    from mixwell.proofs.certificates.local import check
    from mixwell.proofs.checker import Rejected

    document, registry = _document(certificate), registry or installed()
    graph, instance = None if graph is None else as_graph(graph), None
    try:
        subject, notes = _subject(document, chain, graph, registry)
        instance = describe_instance(subject, registry)
        instance["notes"] = notes or instance["notes"]
        facts = check(document, subject)
        facts.pop("tables", None)
    except _Unavailable as error:
        raise InputError(str(error)) from None
    except MixwellError as error:
        details = error.details if isinstance(error, Rejected) else {}
        return Verdict(
            instance=instance,
            eps=None,
            proved=False,
            block=None,
            reason=str(error),
            counterexample=details.get("counterexample"),
        )
    except Exception as error:
        # The certificate's form was found to be right, so this is no verdict on it.
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(
            f"the check could not be finished ({cause}); the fault may lie in the chain's code "
            "or in an installed library"
        ) from error
    return Verdict(
        instance=instance,
        eps=Fraction(document["eps"]),
        proved=not facts.get("condition"),
        condition=facts.get("condition"),
        steps=document["steps"],
        block=document["block"],
        contraction=Fraction(document["contraction"]),
        facts=facts,
        formula=formula_of(facts),
        certificate=document,
    )


class _Unavailable(Exception):
    """The chain is not at hand, so nothing can be said of the certificate."""


def _document(source: Any) -> Mapping[str, Any]:
    if isinstance(source, Proof):
        if source.certificate is None:
            raise InputError(f"there is no proof to verify: {source.reason}")
        return source.certificate
    if isinstance(source, Mapping):
        return _known_format(source)
    with naming(path := Path(source).expanduser()):
        if path.is_file():
            check_bytes(path.stat().st_size, CERTIFICATE_BYTES)
        check_bytes(len(data := read_bytes(path, replaceable=True)), CERTIFICATE_BYTES)
        text = decode(data)
        with library_reader("JSON"):
            return _known_format(json.loads(text, object_pairs_hook=_without_repeats))


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader might see the first of two claims, while the checker saw the last."""
    if len(found := dict(items)) < len(items):
        raise InputError("a key appears twice in one object")
    return found


def _known_format(document: Any) -> Mapping[str, Any]:
    from mixwell.proofs.certificates.format import FORMAT, FORMAT_VERSION

    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError("this is not a certificate; mixwell prove --out FILE writes one")
    if (version := document.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"this certificate has format version {str(version)[:20]}, and this mixwell reads up "
            f"to {FORMAT_VERSION}; upgrade mixwell"
        )
    return document


def _subject(
    document: Mapping[str, Any], chain: Chain | str | None, graph: Graph | None, registry: Registry
) -> tuple[Chain, list[str]]:
    """The chain to check, and notes on how an earlier version's graph is to be understood."""
    from mixwell.proofs.certificates import version_1
    from mixwell.proofs.certificates.instances import require_form, restore_options, same_graph
    from mixwell.proofs.checker.fields import fraction, need

    require_form(document)
    instance, old = document["instance"], document["format_version"] == 1
    stored, entry = instance["options"], None
    if chain is None or isinstance(chain, str):
        entry = _entry(instance, chain, registry)
        names = {option.name for option in entry.options}
    else:
        names = set(fields_of(split_laziness(chain)[0]))
    graphs = restore_options(
        {name: v for name, v in stored.items() if type(v) is dict and "graph" in v}
    )
    notes, changed = [], old and not names.isdisjoint(version_1.CHANGED_OPTIONS)
    if changed:
        read = [graph] if graph else graphs.values()
        notes = [version_1.note_on(one, stored) for one in read if not is_generator(one.source)]
        graphs = {name: version_1.graph_as_used(one, stored) for name, one in graphs.items()}
    if graph is not None:
        mine = version_1.graph_as_used(graph, stored) if changed else graph
        # Version 1 has no sides, and did not read from an edge list whether it is directed.
        parts = [mine]
        if any(one.source.startswith(PREFIX) for one in graphs.values()):
            ways = product((False, True), repeat=2)
            parts += [largest_component(mine, strong=s, weighted=w) for s, w in ways]
            notes.append("the certificate is about the graph's largest component only")
        pairs = product(parts, graphs.values())
        alike = (same_graph(part, one, declared=not old) for part, one in pairs)
        need(any(alike), f"it is not about the graph {graph!r}")
    if entry is None:
        assert isinstance(chain, Chain)
        _require_same(chain, instance, graphs, registry, old=old, changed=changed)
        return chain, notes
    rest = {name: value for name, value in stored.items() if name not in graphs}
    if entry.ready is None:
        options = restore_options(rest) | graphs
    else:
        options = restore_options({name: rest[name] for name in rest.keys() & names})
    for option in entry.options:
        # Text given to any other kind of option would be taken for a file to open.
        plain = option.kind is str or option.choices or option.name not in options
        need(plain or type(options[option.name]) is not str, "an option has the wrong type")
    built: Chain = entry.build(options)
    hold = 1 - (1 - fraction(instance["lazy"], "the laziness")) / split_laziness(built)[1]
    return Lazy(built, hold) if hold else built, notes


def _entry(instance: Mapping[str, Any], chain: str | None, registry: Registry) -> Entry:
    name = instance["chain"]
    if chain is None and not instance["installed"]:
        raise _Unavailable(
            f"the chain {name[:80]} was defined in Python; name it with --chain FILE.py:NAME, "
            "or pass it to verify as chain="
        )
    try:
        return registry.find("chain", name) if chain is None else registry.locate("chain", chain)
    except InputError as error:
        raise _Unavailable(str(error)) from None


def _require_same(
    chain: Chain,
    instance: Mapping[str, Any],
    graphs: Mapping[str, Graph],
    registry: Registry,
    *,
    old: bool,
    changed: bool,
) -> None:
    from mixwell.proofs.certificates import version_1
    from mixwell.proofs.certificates.instances import same_graph, store_instance
    from mixwell.proofs.checker.fields import need

    base, given = split_laziness(chain)[0], store_instance(chain, registry)
    options, stored = fields_of(base), instance["options"]
    same = given["lazy"] == instance["lazy"] and stored.keys() <= options.keys()
    inner = type(unscheduled(base))
    for option in (options_of(inner) if attrs.has(inner) and options else []) + schedule_options(
        inner
    ):
        name, value = option.name, options.get(option.name, option.default)
        if changed and name in version_1.CHANGED_OPTIONS:
            continue
        if name not in stored:
            same &= not option.required and value == _default(option, base)
        elif name not in graphs or not isinstance(value, Graph):
            # In version 1, a switch that was left out was stored as false.
            left_out = old and value is None and stored[name] is False
            same &= left_out or _claim(given["options"].get(name)) == _claim(stored[name])
        elif changed:
            same &= version_1.sees_as_then(value, options, graphs[name])
        else:
            same &= same_graph(value, graphs[name], declared=not old)
    need(same, f"the certificate is about {instance['chain'][:80]} with other options or data")


def _default(option: Option, owner: object) -> object:
    default = option.default
    if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
        default = default.factory(owner) if default.takes_self else default.factory()
    return option.convert(default)


def _claim(value: Any) -> Any:
    """A stored option without its labels."""
    if isinstance(value, Mapping):
        labels = ("source", "names", "labels", "variables", "values")
        return {key: _claim(item) for key, item in value.items() if key not in labels}
    return value
