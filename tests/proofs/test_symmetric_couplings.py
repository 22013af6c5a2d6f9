from fractions import Fraction

import mixwell
from mixwell_plugins.colorings.color_swap import ColorSwap


def test_a_coupling_of_colourings_is_tried_once_for_each_class_of_cases():
    chain = mixwell.create("colorings", graph="torus:6x6", colors=12)
    proof = mixwell.prove(chain, coupling="color-swap")
    assert proof.contraction == 1 - Fraction(12 - 2 * 4, 12 * 36)
    assert "extended by the symmetry" in proof.facts["coupling"]


def test_a_coupling_that_singles_out_a_colour_is_not_extended():
    class Partial(ColorSwap):
        def update_sites(self, one, other, draw):
            first, second = super().update_sites(one, other, draw)
            return first, first if one.value == 8 else second

    chain = mixwell.create("colorings", graph="cycle:30", colors=9)
    assert "wrong marginal" in mixwell.prove(chain, coupling=Partial(chain)).reason
