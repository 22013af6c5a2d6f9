import math
import random
from itertools import product

import pytest

from mixwell import Cells, InputError


@pytest.mark.parametrize("seed", range(60))
def test_a_space_lists_just_the_lists_that_meet_its_rules(seed):
    chance = random.Random(seed)
    n, spacing = chance.randint(2, 4), chance.choice([1, 2])
    lows = [chance.randint(-2, 1) for _ in range(n)]
    values = [range(low, low + spacing * chance.randint(1, 4), spacing) for low in lows]
    bounds = [(*chance.sample(range(n), 2), chance.randint(-1, 3)) for _ in range(seed % 5)]
    total = sum(map(chance.choice, values)) if seed % 3 == 0 else None
    wanted = {
        x
        for x in product(*values)
        if all(x[u] - x[v] <= c for u, v, c in bounds) and total in (None, sum(x))
    }
    if not wanted:
        with pytest.raises(InputError, match="no list has"):
            Cells(values, bounds, total).member()
        return
    space = Cells(values, bounds, total)
    assert sorted(space.states()) == sorted(wanted)
    assert {x for x in product(range(-2, 8), repeat=n) if x in space} == wanted
    assert space.member() in wanted
    assert space.least_log_size() <= math.log(len(wanted)) + 1e-9
    cells = chance.sample(range(n), 2)
    assert {(x[cells[0]], x[cells[1]]) for x in wanted} <= set(space.ranges.cases(cells))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([range(3)], "for each cell"),
        ([[]], "at least one cell"),
        ([[range(2), []]], "at least one value"),
        ([[(False, True)]], "write 0 and 1"),
        ([[[0.5, 1]]], "whole numbers"),
        ([[range(2)] * 2, [(0, 2, 1)]], "two of the cells 0 to 1"),
        ([[range(2)] * 2, [(0, 1)]], "three whole numbers"),
        ([[range(3), [0, 2]], (), 2], "spaced alike"),
        ([[range(10**12)] * 2, [(0, 1, -1), (1, 0, 0)]], "no list has"),
    ],
)
def test_bad_spaces_are_refused(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        Cells(*arguments)
