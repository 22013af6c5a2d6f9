"""Regions by name, and the order in which a sweep visits them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import count, pairwise
from typing import TypeAlias

import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, Graph
from mixwell.sealed.regions import Regions

Region: TypeAlias = str | Sequence[Sequence[int]]


def regions_of(graph: Graph, region: Region | None) -> Regions:
    vertices = np.arange(graph.n)
    if region is None:
        owners, members = vertices, vertices
    elif not isinstance(region, str):
        owners, members = _listed(graph, region)
    elif region == "edge":
        # A vertex that has no edge would otherwise never change.
        alone = np.flatnonzero(graph.degrees == 0)
        owners = np.r_[np.arange(graph.m).repeat(2), graph.m + np.arange(len(alone))]
        members = np.r_[graph.edges().ravel(), alone]
    elif region == "star":
        owners = np.r_[vertices, vertices.repeat(graph.degrees)]
        members = np.r_[vertices, graph.indices]
    else:
        owners, members = _tiles(graph, region)
    starts = np.r_[0, np.cumsum(np.bincount(owners))]
    return Regions(graph, starts, members[np.argsort(owners, kind="stable")].astype(np.int32))


def _listed(graph: Graph, regions: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    members = np.array([vertex for region in regions for vertex in region])
    sizes = list(map(len, regions))
    distinct = sizes == [len(set(region)) for region in regions]
    if not (min(sizes, default=0) and distinct and np.isin(members, np.arange(graph.n)).all()):
        raise InputError(
            f"each region must list some of the vertices 0 … {graph.n - 1:,}, once each"
        )
    return np.arange(len(sizes)).repeat(sizes), members.astype(int)


def _tiles(graph: Graph, text: str) -> tuple[Array, Array]:
    """Every translate. On a grid, those that hang over the side are cut off there."""
    if not re.fullmatch(r"\s*[1-9]\d?(\s*[x×]\s*[1-9]\d?){1,2}\s*", text, re.I):
        raise InputError(f"unknown --region {text!r}; give edge, star, or a tile such as 2x2")
    if (box := graph.box) is None:
        raise InputError(f"--region {text} needs a --graph such as grid:8x8 or torus:8x8")
    (lengths, wraps), tile = box, list(map(int, re.findall(r"\d+", text)))
    if len(tile) != len(lengths):
        raise InputError(f"a tile of {graph.source} has {len(lengths)} sides, unlike {text}")
    if any(side > length for side, length in zip(tile, lengths, strict=True)):
        raise InputError(f"the tile {text} is larger than {graph.source}")
    # The first axes choose the translate, and the last ones its cell.
    cells, inside = np.array(0), np.array(True)
    for axis, (side, length) in enumerate(zip(tile, lengths, strict=True)):
        places = np.arange(0 if wraps else 1 - side, length)[:, None] + np.arange(side)
        spare = [k for k in range(2 * len(tile)) if k % len(tile) != axis]
        places = np.expand_dims(places, spare)
        cells = cells * length + places % length
        inside = inside & (wraps | ((places >= 0) & (places < length)))
    return np.flatnonzero(inside) // math.prod(tile), cells[inside]


def checkerboard(regions: Regions) -> Array:
    """The regions, a class at a time, where no two of one class overlap or touch.

    There are two classes wherever two will do. Otherwise each region in turn joins the first that
    it can.
    """
    from scipy.sparse import block_array, triu
    from scipy.sparse.csgraph import connected_components

    held = regions.matrix()
    later = triu((held + held @ regions.graph.adjacency().astype(bool)) @ held.T, 1, "csr")
    clashes, size = later + later.T, len(regions)
    # In the double cover, a region's two copies are apart exactly if its component is bipartite.
    labels = connected_components(block_array([[None, clashes], [clashes, None]]), False)[1]
    classes = (labels[:size] > labels[size:]).tolist()
    if (labels[:size] == labels[size:]).any():
        earlier = later.T.tocsr()
        others = earlier.indices.tolist()
        for region, (first, end) in enumerate(pairwise(earlier.indptr.tolist())):
            taken = {classes[other] for other in others[first:end]}
            classes[region] = next(k for k in count() if k not in taken)
    return np.argsort(classes, kind="stable")
