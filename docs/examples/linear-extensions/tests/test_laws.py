from mixwell.testing import conformance

from linear_extensions import AdjacentSwaps, BubleyDyer, Footrule, MirroredSwap

chain = AdjacentSwaps(5, "0-1,0-2,3-4")


@conformance(chain, MirroredSwap(chain), Footrule(chain), BubleyDyer())
def test_laws(law):
    law()
