import mixwell

from linear_extensions.bound import BubleyDyer
from linear_extensions.chain import AdjacentSwaps
from linear_extensions.coupling import MirroredSwap
from linear_extensions.metric import Footrule


@mixwell.hookimpl
def mixwell_chains() -> dict[str, type]:
    return {"linear-extensions": AdjacentSwaps}


@mixwell.hookimpl
def mixwell_couplings() -> dict[str, type]:
    return {"mirrored-swap": MirroredSwap}


@mixwell.hookimpl
def mixwell_metrics() -> dict[str, type]:
    return {"footrule": Footrule}


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {"bubley-dyer": BubleyDyer}
