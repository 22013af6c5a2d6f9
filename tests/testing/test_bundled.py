"""Every bundled plugin passes the kit."""

import mixwell
from mixwell.testing import conformance
from support import from_words

CHAINS = [
    *map(
        from_words,
        [
            "colorings --graph path:3 --colors 4",
            "colorings --graph path:3 --colors 4 --rule heat-bath",
            "independent-sets --graph cycle:5 --fugacity 2",
            "independent-sets --graph cycle:5 --fugacity 2 --rule metropolis",
            "independent-sets --graph cycle:5 --rule drag",
            "fixed-independent-sets --graph cycle:8 --size 3",
            "ising --graph star:4 --beta 0.3 --field 0.1",
            "potts --graph path:3 --colors 3 --beta -0.5",
            "hypercube --dimension 3",
            "walk --graph star:4",
            "walk --graph star:4 --teleport 0.25",
            "uniform-walk --graph star:4",
            "matchings --graph cycle:5 --fugacity 1/2",
            "switch --graph cycle:6",
            "exclusion --graph star:4 --particles 2",
            "switch --graph path:5 --rule curveball",
            "spanning-trees --graph complete:4",
            "spanning-trees --graph grid:2x3 --rule cycle",
            *(
                f"shuffle --cards 4 --rule {r}"
                for r in ("top-to-random", "transpositions", "adjacent", "riffle")
            ),
        ],
    ),
    mixwell.create("matrix", file=[[0.5, 0.5], [1, 0]]),
    mixwell.create(
        "spin-system", file={(0, 1): [[1, 2, 0], [3, 1, 1]], (1, 2): [[1, 2], [1, 1], [0, 4]]}
    ),
    mixwell.create("rates", file=[[-3, 3], [1, -1]]),
]
COLORINGS, FIXED, CUBE = CHAINS[0], CHAINS[5], CHAINS[8]
PAIRED = {
    "coupling": {"color-swap": COLORINGS, "matched-swap": FIXED},
    "metric": {"set-difference": FIXED, "path": CHAINS[9], "weighted-hamming": CHAINS[6]},
}


def every(kind):
    entries = [
        entry for entry in mixwell.plugins().all(kind) if entry.plugin.distribution == "mixwell"
    ]
    chains = [PAIRED.get(kind, {}).get(entry.name, CUBE) for entry in entries]
    quick = [{"runs": 30} if hasattr(entry.component, "simulates") else {} for entry in entries]
    each = zip(entries, chains, quick, strict=True)
    return [
        mixwell.Problem(chain).build(kind, entry.name, options) for entry, chain, options in each
    ]


def test_no_chain_is_left_out():
    bundled = mixwell.discover(only_bundled=True).all("chain")
    assert set(map(type, CHAINS)) == {entry.component for entry in bundled}


@conformance(
    *CHAINS,
    mixwell.Product(CUBE, CHAINS[9]),
    mixwell.Metropolis(CHAINS[9], lambda x: x + 1),
    mixwell.Lumped(CUBE, sum),
    mixwell.Reversed(from_words("shuffle --cards 3")),
)
def test_chains(law):
    law()


@conformance(
    from_words("ising --graph cycle:3 --beta -0.3 --field 0.1 --rule swendsen-wang"),
    from_words("potts --graph path:3 --colors 3 --beta 0.5 --rule wolff"),
)
def test_cluster_moves(law):
    law()


@conformance(from_words("colorings --graph path:3 --colors 3 --rule flip"))
def test_flips(law):
    law()


@conformance(*every("coupling"))
def test_couplings(law):
    law()


@conformance(*every("metric"))
def test_metrics(law):
    law()


# On a chain that never mixes, the kit can fault neither a lower bound nor an estimate. These bounds
# give nothing else, and would spend most of their time on such chains in the compiler. The zoo's
# plain matrices that never mix still show that they do not crash.
NEVER_FAULTED = {
    f"{bound}-holds-on-{chain}"
    for bound in ("Distinguishing", "Lagged", "Relaxation")
    for chain in ("frozen-colorings", "few-colors", "periodic-sets")
}
# Nor is an estimate faulted on any other chain, so the slowest one skips the longest runs.
NEVER_FAULTED |= {
    f"Lagged-holds-on-{chain}" for chain in ("drifting", "bottleneck", "zero-eigenvalues")
}


def test_bounds_on_the_zoo():
    """In one test, as most of the 500 cases are another family's theorem declining."""
    untried = set()
    for bound in every("bound"):
        tried = False
        for law in mixwell.testing.laws(bound):
            if str(law) in NEVER_FAULTED:
                continue
            try:
                law()
                tried = True
            except mixwell.testing.Untested:
                pass
        untried |= set() if tried else {mixwell.plugins().name_of(bound)}
    assert untried == {
        "adjacent-transpositions",
        "balanced-bottleneck",
        "exclusion-gap",
        "exclusion-path",
        "lumped-cycles",
        "lumping",
        "random-transpositions",
        "stationary-copy",
        "wilson",
        "comparison",
        "dilute-matchings",
        "drag-theorem",
        "down-up",
        "fixed-sets-theorem",
        "flip-theorem",
        "least-eigenvalue",
        "matchings-theorem",
        "product",
        "rising-sequences",
        "scan-influence",
        "spectral-probe",
        "switch-theorem",
        "top-to-random",
    }
