"""A search that understates a cost, or drops a case, gets no bound past the checker."""

from fractions import Fraction
from itertools import islice

import attrs
import pytest

import mixwell
from mixwell.proofs.local import cases, influences, region_costs, target_costs, windows
from mixwell.proofs.path_coupling import contraction
from mixwell.proofs.path_coupling.contraction import Contraction
from support import finding, from_words

LESS = Fraction(999, 1000)


class Lopsided(mixwell.SiteChain):
    """A neighbour matters most when the vertex and the other one are 1."""

    graph, values, compiles = mixwell.as_graph("cycle:40"), (0, 1), False

    def update(self, site, draw):
        return int(draw.coin(Fraction(1 + (site.value + sum(site.around)) ** 2, 40)))


def after(owner, name, change):
    """A fault that changes what this function returns."""

    def plant(monkeypatch):
        honest = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **more: change(honest(*given, **more)))

    return plant


def all_smaller(numbers):
    return [LESS * number for number in numbers]


def without_a_pair(plans):
    first = plans.starts[1]
    kept = {"cells": plans.cells[first:], "mass": plans.mass[first:]}
    return attrs.evolve(plans, pairs=plans.pairs[1:], starts=plans.starts[1:] - first, **kept)


def bolder_rate(monkeypatch):
    honest = Contraction.rate.fget
    monkeypatch.setattr(Contraction, "rate", property(lambda self: LESS * honest(self)))


SHARP = after(influences, "sharp_bounds", all_smaller)
GENERAL = after(influences, "general_bounds", lambda found: (all_smaller(found[0]), *found[1:]))
COST = after(region_costs, "shortened", lambda cost: LESS * cost)
NO_FIRST = after(cases.CaseWalk, "pairs_at", lambda pairs: islice(pairs, 1, None))
FEW_PAIRS = after(cases.CaseWalk, "pairs_at", lambda pairs: islice(pairs, 1))
SPIN_GLASS = mixwell.Pairwise(
    mixwell.as_graph("regular:3,4000"), (0, 1), mixwell.Alike(Fraction(3, 2)), None, [1, -1] * 3_000
)
ISING, WINDOWS = (
    "ising --graph torus:9x9 --beta 0.2",
    "independent-sets --graph cycle:99 --fugacity 3",
)
TILES, DRAG = f"{ISING} --region 2x2", "independent-sets --graph cycle:40 --rule drag"
EDGES, LISTED = "colorings --graph cycle:40 --colors 5 --region edge", "hypercube --dimension 3"
FAULTS = {
    "sharp influence": (ISING, "influence", SHARP),
    "influence in a scan": (f"{ISING} --scan systematic", "scan-influence", SHARP),
    "general influence": (lambda: mixwell.chain_from_target(SPIN_GLASS), "influence", GENERAL),
    "own influence": (Lopsided, "influence", after(influences, "influences_in", all_smaller)),
    "own case": (Lopsided, "influence", after(cases.Cases, "lines", lambda ls: list(ls)[:-1])),
    "monotone cost": (TILES, "local-coupling", COST),
    "monotone cases": (TILES, "local-coupling", FEW_PAIRS),
    "transport cost": (EDGES, "local-coupling", COST),
    "transport cases": (
        EDGES,
        "local-coupling",
        after(target_costs, "_unlike", lambda p: islice(p, 1)),
    ),
    "own cost": (DRAG, "local-coupling", COST),
    "own region's case": (DRAG, "local-coupling", NO_FIRST),
    "window's drift": (
        WINDOWS,
        "local-coupling",
        after(windows.Windows, "least_gain", lambda found: (found[0] / LESS, found[1])),
    ),
    "window's cases": (
        WINDOWS,
        "local-coupling",
        after(windows, "_fillings", lambda rows: rows[rows[:, -2:].any(axis=1)]),
    ),
    "listed rate": (LISTED, "path-coupling", bolder_rate),
    "listed pair": (
        LISTED,
        "path-coupling",
        after(contraction, "_plans_of", without_a_pair),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_analyze_shows_no_bound(fault, monkeypatch):
    make, bound, plant = FAULTS[fault]
    chain = from_words(make) if isinstance(make, str) else make()
    assert finding(chain, bound, budget=5).evidence == "proved"
    plant(monkeypatch)
    with pytest.raises(mixwell.ContradictionError, match="the checker rejects it"):
        finding(chain, bound, budget=5)


@pytest.mark.parametrize(
    ("name", "options", "plant"),
    [
        ("independent-sets", {"rule": "drag"}, COST),
        ("independent-sets", {"rule": "drag"}, NO_FIRST),
        ("colorings", {"colors": 9}, COST),
        ("colorings", {"colors": 9}, FEW_PAIRS),
    ],
)
def test_no_theorem_for_all_graphs(name, options, plant, monkeypatch):
    chain = mixwell.create(name, max_degree=2, **options)
    assert mixwell.prove(chain).proved
    plant(monkeypatch)
    with pytest.raises(mixwell.ContradictionError, match="the checker rejects it"):
        mixwell.prove(chain)


def test_nor_do_threshold_and_certified_samples(monkeypatch):
    SHARP(monkeypatch)
    with pytest.raises(mixwell.ContradictionError, match="the checker rejects it"):
        mixwell.threshold("ising", vary="beta", graph="torus:9x9")
    with pytest.raises(mixwell.ContradictionError, match="the checker rejects it"):
        mixwell.sample(from_words(ISING), method="certified", seed=0)
