"""A seal as JSON, and back."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from mixwell import limits
from mixwell.checker.claims import need, within
from mixwell.compose.all_graphs import all_graphs, stars_for
from mixwell.compose.regions import regions_of
from mixwell.errors import InputError
from mixwell.graph import Array, Graph, Strengths
from mixwell.numbers import Ball, Number, exp, flint, identity_of, lower, to_arb, upper
from mixwell.proofs.certificates.checked import ListedSeal
from mixwell.proofs.certificates.fields import (
    StoredInstance,
    array,
    damage_to,
    fraction,
    items,
    restored,
    whole,
    wholes,
)
from mixwell.proofs.certificates.instances import restore_options
from mixwell.proofs.certificates.traced import restore_moves, store_moves
from mixwell.sealed.factors import Factors
from mixwell.sealed.pairwise import Alike, Pairwise, Tabulated
from mixwell.sealed.regions import Regions
from mixwell.sealed.seal import Sealed
from mixwell.sealed.targets import Target, checked_weight
from mixwell.sealed.trees import WEIGHTED, Branching, Case, CaseTrees, Tree, law_of
from mixwell.spaces import Listed

Part = Mapping[str, Any]
# A fraction with more bits is written as a ball.
_LONGEST = 12_000
_OTHER = "the certificate's seal is not this chain's"


def _written(number: Number) -> object:
    if not isinstance(number, Ball):
        if max(abs(part).bit_length() for part in number.as_integer_ratio()) < _LONGEST:
            return str(number)
    elif number.power is not None:
        return {"exp": str(number.power)}
    ball = to_arb(number)
    return {"ball": ["{}p{}".format(*part.man_exp()) for part in (ball.mid(), ball.rad())]}


def _number(value: object) -> Number:
    if type(value) is not dict:
        return fraction(value, "a number")
    if "exp" in value:
        return exp(fraction(value["exp"], "a power"))  # type: ignore[no-any-return]
    parts = [re.fullmatch(r"(-?\d{1,999})p(-?\d{1,18})", text) for text in value["ball"]]
    middle, radius = (flint().arb(tuple(map(int, part.groups()))) for part in parts if part)
    return Ball(flint().arb(middle, radius))


def _compact(codes: Array) -> object:
    """One number stands for all, if they are equal."""
    return int(codes[0]) if len(codes) and (codes == codes[0]).all() else codes.tolist()


def _by_first_use(codes: Array, levels: Sequence[Fraction]) -> tuple[list[str], object]:
    """The distinct numbers and their codes, in one order however they were first sorted."""
    if len(levels) == 1:
        return [str(levels[0])], _compact(codes)
    texts, numbers = list(map(str, levels)), dict[str, int]()
    renumbered = [numbers.setdefault(texts[code], len(numbers)) for code in codes.tolist()]
    return list(numbers), _compact(np.array(renumbered))


def _codes(value: object, length: int) -> Array:
    return array(items([value] * length if type(value) is int else value, "codes", length), "codes")


def in_instance(graph: Graph, instance: StoredInstance) -> bool:
    option: Any = instance["options"].get("graph")
    return type(option) is dict and option.get("graph", {}).get("sha256") == graph.digest


def store_seal(seal: Sealed | ListedSeal, instance: StoredInstance) -> dict[str, Any]:
    """The graph is left to the `instance` if that has it. Of an author's cases, those that have been
    asked are stored."""
    if isinstance(seal, ListedSeal):
        chances = {identity_of(p): p for row in seal.rows for p in row.values()}
        numbers = {key: k for k, key in enumerate(chances)}
        rows = [[k for j in sorted(r) for k in (j, numbers[identity_of(r[j])])] for r in seal.rows]
        written = list(map(_written, chances.values()))
        return {"reachable_from": seal.reachable_from, "chances": written, "rows": rows}
    if seal.moves:
        return store_moves(seal, _written)
    graph, values, own = seal.graph, list(seal.values), None
    if seal.max_degree is None and not in_instance(graph, instance):
        source = graph.source if graph.box else ""
        own = {"source": source, "vertices": graph.n, "edges": graph.edges().tolist()}
    return {
        "rule": seal.rule,
        "flips": seal.flips,
        "moving": str(seal.moving),
        "values": len(values) if values == list(range(len(values))) else values,
        "forbidden": seal.forbidden,
        "max_degree": seal.max_degree,
        "graph": own,
        "regions": seal.regions and _store_regions(seal.regions),
        "target": seal.target and _store_target(seal.target),
        "cases": seal.cases and _store_cases(seal.cases),
    }


def _store_regions(regions: Regions) -> object:
    """By name, if they have one."""
    names, sizes = ["edge", "star"], np.diff(regions.starts)
    if box := regions.graph.box:
        places = np.unravel_index(regions.cells(int(sizes.argmax())), box[0])
        names.insert(0, "x".join(str(len(set(along.tolist()))) for along in places))
    for name in names:
        with suppress(InputError):
            named = regions_of(regions.graph, name)
            layouts = (named.starts, regions.starts), (named.members, regions.members)
            if all(np.array_equal(*both) for both in layouts):
                return name
    return [regions.cells(k).tolist() for k in range(len(regions))]


def _store_target(target: Target) -> dict[str, object]:
    if not isinstance(target, Pairwise):
        tables = [
            {
                "scopes": on.tolist(),
                "shape": [*table.shape],
                "weights": [*map(_written, table.flat)],
            }
            for on, table in target.factors
        ]
        return {"tables": tables}
    edge, (rows, row_of) = target.edge, target.stated_rows
    couplings, coupling_of = _by_first_use(target.edge_levels, target.strengths.levels)
    fields, field_of = (
        (None, None) if target.fields is None else _by_first_use(*target.coded_fields)
    )
    pairs = [(0, 0)] if isinstance(edge, Alike) else product(target.values, repeat=2)
    return {
        "alike" if isinstance(edge, Alike) else "edge": [
            _written(checked_weight(edge(*p))) for p in pairs
        ],
        "couplings": couplings,
        "coupling_of": coupling_of,
        "vertex": None if target.vertex is None else [list(map(_written, row)) for row in rows],
        "row_of": _compact(row_of),
        "fields": fields,
        "field_of": field_of,
    }


def _store_cases(cases: CaseTrees) -> dict[str, object]:
    laws: dict[Tree, dict[str, list[object]]] = {}
    for (kind, case), tree in cases.trees.items():
        if tree not in laws:
            law = dict(sorted(law_of(tree).items()))
            outcomes = {"cells": list(map(list, law)), "chances": list(map(_written, law.values()))}
            laws[tree] = {**outcomes, "cases": []}  # type: ignore[dict-item]
        laws[tree]["cases"].append([kind, *case])
    return {
        "unordered": bool(cases.unordered),
        "reads_neighbors": bool(len(cases.reads)),
        "kinds": _compact(cases.kinds),
        "laws": list(laws.values()),
    }


def require_same_seal(stored: Part, seal: Sealed | ListedSeal, instance: StoredInstance) -> None:
    """Reject unless what is `stored` is this seal. Two balls agree if they overlap."""
    if isinstance(seal, ListedSeal):
        for one, other in zip(_rows(stored, len(seal.rows)), seal.rows, strict=True):
            _require_same_law(one, other)
        return
    mine = store_seal(seal, instance)
    if mine.get("cases"):
        del mine["cases"]["laws"]
    need(_agree(stored, mine), _OTHER)
    if cases := seal.cases:
        cells = np.diff(seal.regions.starts) if seal.regions else 1
        sizes = cells + np.diff(cases.first_read)
        moves = set(zip(cases.kinds.tolist(), sizes.tolist(), strict=True))
        for (kind, case), tree in _trees(stored["cases"], seal.values).items():
            need((kind, len(case)) in moves, _OTHER)
            _require_same_law(law_of(tree), cases.law(kind, case))


def _overlap(one: Number, other: Number) -> bool:
    return lower(one) <= upper(other) and lower(other) <= upper(one)


def _require_same_law(one: Mapping[Any, Number], other: Mapping[Any, Number]) -> None:
    need(all(_overlap(one.get(k, 0), other.get(k, 0)) for k in {*one, *other}), _OTHER)


def _agree(one: Any, other: Any) -> bool:
    if one == other or type(one) is not type(other) or type(one) not in (list, dict):
        return bool(one == other)
    if type(one) is list:
        return len(one) == len(other) and all(map(_agree, one, other))
    if "ball" in other:
        with damage_to("the seal"):
            return _overlap(_number(one), _number(other))
    return all(_agree(one.get(key), part) for key, part in other.items())


@damage_to("the seal")
def restore_seal(stored: Part, instance: StoredInstance, proof: Part) -> Sealed | ListedSeal:
    if proof["kind"] == "pairs":
        states, start = list(map(restored, proof["states"])), stored["reachable_from"]
        return ListedSeal(states, _rows(stored, len(states)), Listed(states), start and str(start))
    if proof["kind"] == "moves":
        return restore_moves(stored, _number)
    graph, values = _graph(stored, instance, proof), stored["values"]
    if type(values) is int:
        values = range(whole(values, "the number of values", 1, limits.VALUES))
    else:
        need(len(set(wholes(values, "the values"))) == len(values) > 0, "a value is repeated")
    allowed, regions = None, stored["regions"]
    if stored["forbidden"] is not None:
        need(len(values) == 2, "only one of two values may be forbidden")
        allowed = np.ones((2, 2), bool)
        allowed[(values.index(stored["forbidden"]),) * 2] = False
    regions = None if regions is None else regions_of(graph, regions)
    need((stored["target"] is None) != (stored["cases"] is None), "a seal has a target or cases")
    return Sealed(
        graph=graph,
        values=values,
        rule=stored["rule"],
        target=None if stored["target"] is None else _target(stored["target"], graph, values),
        flips=stored["flips"] is True,
        cases=None if stored["cases"] is None else _cases(stored["cases"], graph, values, regions),
        regions=regions,
        moving=fraction(stored["moving"], "the chance of moving"),
        allowed=allowed,
        max_degree=stored["max_degree"],
    )


@damage_to("the seal")
def _rows(stored: Part, count: int) -> list[dict[int, Number]]:
    chances, rows = list(map(_number, stored["chances"])), []
    for row in items(stored["rows"], "the rows", count):
        ends, codes = array(row, "a row").reshape(-1, 2).T
        need(within(ends, 0, count) and within(codes, 0, len(chances)), "a row is misshapen")
        rows.append({j: chances[k] for j, k in zip(ends.tolist(), codes.tolist(), strict=True)})
        lows, highs = ([end(p) for p in rows[-1].values()] for end in (lower, upper))
        is_law = sum(p for p in lows if p > 0) <= 1 <= sum(highs) and min(highs) >= 0
        need(is_law, "a row is not a law")
    return rows


def _graph(stored: Part, instance: StoredInstance, proof: Part) -> Graph:
    if stored["max_degree"] is not None:
        return stars_for(all_graphs(stored["max_degree"]))
    if (own := stored["graph"]) is None:
        graph = restore_options({"graph": instance["options"]["graph"]})["graph"]
        need(type(graph) is Graph, "the seal has no graph")
        return graph  # type: ignore[return-value]
    size, edges = whole(own["vertices"], "the vertices", 1), array(own["edges"], "the edges", 2)
    # A short file must not have a large graph built. Only a proof on a torus has no weights.
    need(size <= len(proof.get("weights", edges)) * 2, "the proof is too short for its graph")
    return Graph.from_arcs(range(size), *edges.T, source=str(own["source"]))


def _target(stored: Part, graph: Graph, values: Any) -> Target:
    def each(listed: list[Any], codes: object, length: int) -> list[Any]:
        need(within(found := _codes(codes, length), 0, len(listed)), "a code is out of range")
        return [listed[k] for k in found.tolist()]

    if "tables" in stored:
        sizes, tables = [1] * graph.n, []
        for table in stored["tables"]:
            shape = wholes(table["shape"], "a shape")
            weights = np.array(list(map(_number, table["weights"])), object).reshape(shape)
            for scope in array(table["scopes"], "the scopes", len(shape)).tolist():
                tables.append((scope, weights))
                for variable, size in zip(scope, weights.shape, strict=True):
                    sizes[variable] = size
        target = Factors(sizes, tables)
        fits = target.factors and target.graph.digest == graph.digest and target.values == values
        need(fits, "the target has another graph, or other values")
        return target
    edge: Any = Alike(*map(_number, stored["alike"])) if "alike" in stored else None
    if edge is None:
        entries = map(_number, items(stored["edge"], "the edges' weights", len(values) ** 2))
        edge = Tabulated(dict(zip(product(values, repeat=2), entries, strict=True)))
    levels = [fraction(level, "a coupling") for level in stored["couplings"]]
    couplings = (
        each(levels, stored["coupling_of"], graph.m) if levels[1:] else Strengths([levels[0]])
    )
    vertex: Any = stored["vertex"] and [list(map(_number, row)) for row in stored["vertex"]]
    if vertex and len(vertex) == 1:
        vertex = Tabulated(dict(zip(product(values), vertex[0], strict=True)))
    elif vertex is not None:
        vertex = each(vertex, stored["row_of"], graph.n)
    if (fields := stored["fields"]) is not None:
        fields = each([fraction(field, "a field") for field in fields], stored["field_of"], graph.n)
    pairwise = Pairwise(graph, values, edge, vertex, couplings, fields=fields)
    _ = pairwise.stated_rows  # A weight that is not positive is refused now.
    return pairwise


@damage_to("the seal")
def _trees(stored: Part, values: Any) -> dict[tuple[int, Case], Tree]:
    trees: dict[tuple[int, Case], Tree] = {}
    for law in items(stored["laws"], "the laws"):
        cells = tuple(tuple(wholes(one, "the cells")) for one in law["cells"])
        chances = tuple(map(_number, items(law["chances"], "the chances", len(cells))))
        cases = [wholes(case, "a case") for case in law["cases"]]
        known = all(value in values for one in (*cells, *(c[1:] for c in cases)) for value in one)
        need(known and min(map(upper, chances)) > 0, "a law is misshapen")
        tree = Branching(WEIGHTED, chances, cells)
        trees |= {(kind, tuple(case)): tree for kind, *case in cases}
    return trees


def _cases(stored: Part, graph: Graph, values: Any, regions: Regions | None) -> CaseTrees:
    first_read, reads = graph.indptr, graph.indices
    if regions is not None:
        places, neighbors, inside = regions.links()
        read = (inside < 0) & (stored["reads_neighbors"] is True)
        owners, reads = regions.owners[places[read]], neighbors[read]
        first_read = np.searchsorted(owners, np.arange(len(regions) + 1))
    kinds = _codes(stored["kinds"], len(first_read) - 1)
    trees = _trees(stored, values)
    need(len(values) <= max(2, len(trees)), "the seal lacks a case for some value")
    return CaseTrees(kinds, first_read, reads, stored["unordered"] is True, trees)
