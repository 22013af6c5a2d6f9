"""Bounds that work for any chain."""

import mixwell
from mixwell_plugins.bounds.conductance import Conductance
from mixwell_plugins.bounds.coupons import CouponCollector
from mixwell_plugins.bounds.decomposition import Decomposition
from mixwell_plugins.bounds.doeblin import Doeblin
from mixwell_plugins.bounds.exact import Exact
from mixwell_plugins.bounds.influence import Influence
from mixwell_plugins.bounds.local_coupling import LocalCoupling
from mixwell_plugins.bounds.lumped_counts import LumpedCounts
from mixwell_plugins.bounds.lumping import Lumping
from mixwell_plugins.bounds.meeting import CouplingLemma, Variance
from mixwell_plugins.bounds.path_coupling import MetricSearch, PathCoupling
from mixwell_plugins.bounds.paths import CanonicalPaths, Comparison
from mixwell_plugins.bounds.product import ProductSpectrum
from mixwell_plugins.bounds.scan import ScanInfluence
from mixwell_plugins.bounds.sketch import Sketched
from mixwell_plugins.bounds.sparse_gap import SparseGap
from mixwell_plugins.bounds.spectral import Spectral
from mixwell_plugins.bounds.spectral_probe import SpectralProbe
from mixwell_plugins.bounds.wilson import Wilson


@mixwell.hookimpl
def mixwell_bounds() -> dict[str, type]:
    return {
        "canonical-paths": CanonicalPaths,
        "comparison": Comparison,
        "conductance": Conductance,
        "coupon-collector": CouponCollector,
        "coupling-lemma": CouplingLemma,
        "decomposition": Decomposition,
        "doeblin": Doeblin,
        "exact": Exact,
        "influence": Influence,
        "local-coupling": LocalCoupling,
        "lumped-counts": LumpedCounts,
        "lumping": Lumping,
        "metric-search": MetricSearch,
        "path-coupling": PathCoupling,
        "product": ProductSpectrum,
        "scan-influence": ScanInfluence,
        "sketch": Sketched,
        "sparse-gap": SparseGap,
        "spectral": Spectral,
        "spectral-probe": SpectralProbe,
        "variance": Variance,
        "wilson": Wilson,
    }
