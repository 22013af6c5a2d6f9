"""Wilson's lower bound on chains whose states cannot be listed."""

import math

import attrs

import mixwell


@attrs.frozen
class Residues:
    n: int

    def __contains__(self, x):
        return 0 <= x < self.n

    def member(self):
        return 0


@attrs.frozen
class Cycle:
    space: Residues
    stride: int = 1

    def step(self, x, draw):
        return (x + self.stride * draw.choice([-1, 0, 0, 1])) % self.space.n

    def eigenfunction(self, x):
        return math.cos(2 * math.pi * x / self.space.n)


def row_of(chain, bound="wilson", **options):
    return mixwell.analyze(chain, bounds=[bound], **options).bounds[0]


def test_states_near_the_start_are_no_sample():
    assert "never brought" in row_of(Cycle(Residues(10_000)), budget=0.01).declined


def test_the_search_finds_where_the_function_changes_most():
    row = row_of(Cycle(Residues(10**9), stride=500_001), budget=0.3)
    # A quarter of the way round, E(ΔΦ)² is ½ sin²(2π/n). The margin doubles that.
    assert "E(ΔΦ)² ≤ 0.0000098" in row.declined


def test_a_large_cube_is_bounded_near_its_cutoff():
    cube = mixwell.create("hypercube", dimension=200)
    row = row_of(cube, ("wilson", {"function": lambda x: sum(x) - 100}))
    assert 0.4 < row.lower / (100 * math.log(200)) < 1
