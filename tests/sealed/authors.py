"""Small chains as authors might write them, made at random, and brute force to hold them to."""

import random
from fractions import Fraction as F
from functools import cached_property
from itertools import product

import attrs
import networkx as nx
import numpy as np

import mixwell
from mixwell import Alike, Assignments, Model, Pairwise, RegionChain, SiteChain

GRAPHS = [
    nx.path_graph(2),
    nx.path_graph(3),
    nx.cycle_graph(3),
    nx.cycle_graph(4),
    nx.star_graph(3),
]


def matching(site, draw, p):
    match site.around:
        case [first, *_] if draw.coin(p):
            return first
    return draw.integer(2)


def catching(site, draw, p):
    try:
        low, high = min(site.around), max(site.around)
    except (TypeError, ValueError):
        return draw.integer(2)
    return low if low == high and draw.coin(p) else draw.integer(2)


def asking_the_type(site, draw, p):
    if isinstance(site.around, list) and draw.coin(p):
        return int(2 * sum(site.around) > len(site.around))
    return draw.integer(2)


def by_identity(site, draw, p):
    one = 1
    return one if all(seen is one for seen in site.around) and draw.coin(p) else draw.integer(2)


def editing(site, draw, p):
    site.around.append(site.value)
    site.around.reverse()
    return site.around.pop() if draw.coin(p) else draw.choice([0, 1])


def counting(site, draw, p):
    return draw.weighted([1 + 3 * p * site.around.count(value) for value in (0, 1)])


def by_kind(site, draw, p):
    return site.value if site.kind and draw.coin(p) else counting(site, draw, p)


UPDATES = [matching, catching, asking_the_type, by_identity, editing, counting, by_kind]


@attrs.frozen
class Apart(Assignments):
    def compatible(self, first, second):
        return first + second < 2


@attrs.frozen
class Wider(Apart):
    """Its `in` has the last word."""

    def __contains__(self, state):
        return state in Assignments(self.graph, self.values)

    def blocks(self):
        return Assignments(self.graph, self.values).blocks()


class WithBonds(Pairwise):
    @cached_property
    def factors(self):
        parts = (Pairwise(self.graph, self.values, edge) for edge in (self.edge, Alike(20)))
        return [factor for part in parts for factor in part.factors]


class Sticky(Alike):
    def __call__(self, first, second):
        return 30 if first == second else 1


class Renamed(Pairwise):
    """It changes nothing."""


def site_chain(rng, graph, p):
    update = rng.choice(UPDATES)
    members = {"values": (0, 1), "update": lambda _, site, draw: update(site, draw, p)}
    if rng.random() < 0.3:
        members["unordered"] = True
    if rng.random() < 0.3:
        members["kinds"] = np.arange(graph.n) % 2
    return (SiteChain,), members


def hard_sites(rng, graph, p):
    def update(_, site, draw):
        return site.value if 1 in site.around else int(draw.coin(p))

    space = rng.choice([Apart, Apart, Wider])(graph, (0, 1))
    return (SiteChain,), {"values": (0, 1), "update": update, "space": space}


def redraw_by(p):
    def redraw(_, patch, draw):
        for cell in range(patch.size):
            match patch.around(cell):
                case [seen, *_] if draw.coin(p):
                    patch.set(cell, seen)
                case _:
                    patch.set(cell, draw.integer(2))

    return redraw


def region_chain(rng, graph, p):
    return (RegionChain,), {"values": (0, 1), "region": "edge", "redraw": redraw_by(p)}


def model(rng, graph, p):
    kind = rng.choice([Pairwise, Pairwise, Pairwise, Renamed, WithBonds])
    edge = rng.choice([Alike(1 + p), Alike(1 + p), Sticky(1), lambda a, b: 1 - a * b])
    target = kind(graph, (0, 1), edge, rng.choice([None, lambda a: p**a]))
    members = {"target": target, "rule": rng.choice(["heat-bath", "heat-bath", "metropolis"])}
    bases = (Model,)
    match rng.randrange(10):
        case 0:
            members["update"] = lambda self, site, draw: (
                site.value if draw.coin(p) else Model.update(self, site, draw)
            )
        case 1:
            members["flips"] = True
        case 2:
            members["weight"] = lambda self, state: 1 + sum(state)
        case 3:
            members["space"] = Assignments(graph, (0, 1))
        case 5:
            members["space"] = mixwell.compose.PairwiseSupport(
                graph, (0, 1), Pairwise(graph, (0, 1))
            )
        case 4 if edge(1, 1):
            bases = rng.choice([(Model, RegionChain), (RegionChain, Model)])
            members |= {"region": "edge", "redraw": redraw_by(p)}
    return bases, members


def authors_chain(seed):
    """Wrapped, more often than not. It may be refused as it is made."""
    rng = random.Random(seed)
    graph = mixwell.as_graph(rng.choice(GRAPHS))
    p = rng.choice([F(1, 10), F(1, 5), F(1, 3), F(1, 2), F(199, 200)])
    bases, members = rng.choice([site_chain] * 3 + [model] * 3 + [hard_sites, region_chain])(
        rng, graph, p
    )
    kind = type("Authors", bases, {"graph": graph, "compiles": False, **members})
    if rng.random() < 0.1:

        class Hesitant(kind):
            def step(self, x, draw):
                return x if x[0] and draw.coin(F(9, 10)) else super().step(x, draw)

        kind = Hesitant
    chain = kind()
    match rng.randrange(10):
        case 0:
            return mixwell.Lazy(chain, p)
        case 1:
            return mixwell.LocalChain(chain)
        # A sweep's branches multiply.
        case 2 if graph.n < (3 if RegionChain in bases else 4):
            return mixwell.LocalChain(chain, scan=rng.choice(["systematic", "checkerboard"]))
        case 3 | 4 if Model in bases:
            return mixwell.LocalChain(chain, region=rng.choice(["edge", "star"]))
        case 5:
            return mixwell.Product(chain)
        case 6 if rng.random() < 0.3:
            return mixwell.Metropolis(chain, lambda x: 1 + 9 * x[0])
    return chain


class Script:
    """A `draw` that follows some outcomes, takes the first from there on, and notes the others."""

    def __init__(self, outcomes, pending):
        self.outcomes, self.pending, self.done, self.chance = list(outcomes), pending, 0, 1.0

    def weighted(self, weights):
        weights = list(map(float, weights))
        if self.done == len(self.outcomes):
            first, *others = (k for k, weight in enumerate(weights) if weight > 0)
            self.pending += [[*self.outcomes, k] for k in others]
            self.outcomes.append(first)
        outcome, self.done = self.outcomes[self.done], self.done + 1
        self.chance *= weights[outcome] / sum(weights)
        return outcome

    def integer(self, n):
        return self.weighted([1] * n)

    def coin(self, p):
        return self.weighted([1 - p, p]) == 1

    def choice(self, items):
        return items[self.integer(len(items))]


def matrix_of(chain):
    """From the chain's own step, on every state that its space holds."""
    inner = chain.factors[0] if isinstance(chain, mixwell.Product) else chain
    every = product((0, 1), repeat=inner.space.graph.n)
    states = [x if inner is chain else (x,) for x in every if x in inner.space]
    matrix, step = np.zeros((len(states), len(states))), chain.step
    for row, state in zip(matrix, states, strict=True):
        pending = [[]]
        while pending:
            draw = Script(pending.pop(), pending)
            moved = step(state, draw)
            row[states.index(moved)] += draw.chance
    return matrix
