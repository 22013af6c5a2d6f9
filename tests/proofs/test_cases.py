"""The one enumerator, against all tuples."""

from itertools import permutations, product

import pytest

from mixwell.proofs.local.cases import CaseWalk

TWINS = [[[0], [1], [2], [3]], [[0], [1, 2, 3]], [[0, 2], [1, 3]], [[1, 3], [2]]]


def orbit(pair, walk, place):
    """The least form of a pair under the order of twins, the names of values and a change of sides."""
    forms = []
    for names in permutations(range(4)) if walk.relabel else [range(4)]:
        beside = [sorted(names[pair[0][p]] for p in twins if p != place) for twins in walk.twins]
        forms.append((sorted(names[case[place]] for case in pair), beside))
    return repr(min(forms))


@pytest.mark.parametrize("relabel", [False, True])
@pytest.mark.parametrize("twins", TWINS, ids=str)
def test_a_walk_meets_every_pair_up_to_its_symmetries(twins, relabel):
    walk, moving = CaseWalk([range(4)] * 4, twins, relabel), {p for some in twins for p in some}
    cases = list(product(*(range(4 if p in moving else 1) for p in range(4))))
    for place in moving:
        every = [(x, (*x[:place], a, *x[place + 1 :])) for x in cases for a in range(x[place])]
        walked = list(walk.pairs_at(place))
        assert {orbit(p, walk, place) for p in walked} == {orbit(p, walk, place) for p in every}
        for x, y in walked:
            assert x in cases
            assert [p for p in range(4) if x[p] != y[p]] == [place]
        if not relabel:
            distinct = len({orbit(pair, walk, place) for pair in walked})
            assert len(walked) == distinct == walk.count_pairs(place)
