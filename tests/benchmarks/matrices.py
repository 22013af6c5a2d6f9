"""Work on enumerated chains, beside the scripts that people write today."""

import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import ot
import stormpy
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import cg, eigs, eigsh
from timing import against, seconds

import mixwell
from mixwell.commands.inspect.inspection import Inspection, Questions
from mixwell.finite import FiniteChain, enumerate_chain, mixing_time, sketch
from mixwell.proofs.path_coupling.rows import WholeRows
from mixwell.proofs.path_coupling.transport import Transport

QUARTER = Fraction(1, 4)
MYCIEL = Path(__file__).parents[3] / "shared/data/myciel4.col"


def cycle(n):
    return mixwell.create("colorings", graph=f"cycle:{n}", colors=4)


def afresh(finite):
    """The same matrix, with nothing computed from it yet."""
    budget = mixwell.Budget(10**4)
    return FiniteChain(finite.chain, finite.states, finite.matrix, finite.error, budget, whole=True)


def prism(n):
    lines = [f"x{v} : [0..3] init {v % 2 if v < n - 1 else 2};" for v in range(n)]
    moves = [
        f"1/{4 * n} : (x{v}'=(x{(v - 1) % n}={c} | x{(v + 1) % n}={c}) ? x{v} : {c})"
        for v in range(n)
        for c in range(4)
    ]
    return "\n".join(
        ["dtmc", "module colorings", *lines, f"[] true -> {' + '.join(moves)};", "endmodule"]
    )


def building():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cycle.prism")).write_text(prism(11))
        program = stormpy.parse_prism_program(str(path))

    def peer():
        assert stormpy.build_model(program).nr_states == 177_144

    ours = seconds(lambda: enumerate_chain(cycle(11)))
    yield against("build 177,144 colourings", ours, seconds(peer, 1), "stormpy", 5)


def pushing_script(finite, blocks=None):
    """Its seconds for all starts, scaled up from so many blocks of 64."""
    forward, law, size = finite.matrix.T.tocsr(), finite.stationary.probabilities, len(finite)
    firsts = range(0, size, 64)
    tried = firsts if blocks is None else firsts[:: len(firsts) // blocks][:blocks]

    def run():
        for first in tried:
            laws = np.eye(size, min(64, size - first), -first)
            while np.abs(laws - law[:, None]).sum(axis=0).max() / 2 > 0.25:
                laws = forward @ laws

    return seconds(run, 1) * len(firsts) / len(tried)


def squaring_script(finite):
    law = finite.stationary.probabilities

    def far(power):
        return np.abs(power - law).sum(axis=1).max() / 2 > 0.25

    powers = [finite.matrix.toarray()]
    while far(powers[-1]):
        powers.append(powers[-1] @ powers[-1])
    reached = powers[-2]
    for power in powers[-3::-1]:
        reached = later if far(later := reached @ power) else reached


def exact_times():
    cases = [
        ("colourings of cycle:8", cycle(8), True, 8, 50),
        ("colourings of cycle:11", cycle(11), True, 1, 200),
        (
            "lazy walk on barabasi:2000,2",
            mixwell.create("walk", graph="barabasi:2000,2", lazy=0.5),
            False,
            None,
            2,
        ),
    ]
    if MYCIEL.exists():
        sets = mixwell.create("independent-sets", graph=MYCIEL)
        cases.append(("sets of myciel4, no symmetry", sets, False, 8, 2))
    for name, chain, symmetry, blocks, target in cases:
        finite = enumerate_chain(chain)
        ours = seconds(
            lambda f=finite, s=symmetry: mixing_time(afresh(f), QUARTER, symmetry=s),
            1 + 2 * (len(finite) < 10**5),
        )
        yield against(f"exact τ, {name}", ours, pushing_script(finite, blocks), "scipy", target)
    slow = enumerate_chain(mixwell.create("ising", graph="complete:10", beta=0.3))
    ours, peer = (
        seconds(lambda: mixing_time(afresh(slow), QUARTER)),
        seconds(lambda: squaring_script(slow)),
    )
    yield against("exact τ, ising on complete:10", ours, peer, "numpy", 2)


def doubling(size):
    """x → 2x − 1, 2x or 2x + 1."""
    tails = np.repeat(np.arange(size), 3)
    heads = (2 * tails + np.tile([-1, 0, 1], size)) % size
    return csr_array((np.full(3 * size, 1 / 3), (tails, heads)), (size, size))


def five_moves(size):
    heads = np.random.default_rng(0).integers(size, size=5 * size)
    return csr_array((np.full(5 * size, 0.2), (np.repeat(np.arange(size), 5), heads)), (size, size))


def sketches():
    for name, moves in ("doubling", doubling(1_000_003)), ("five moves", five_moves(100_000)):
        finite = enumerate_chain(mixwell.create("matrix", file=moves))
        _ = finite.stationary
        ours = seconds(lambda f=finite: sketch(f, QUARTER, 0.01, 0, vectors=32), 1)
        yield against(f"sketch, {name}", ours, pushing_script(finite, 1), "every start", 100)
        product = finite.product(np.float32)
        product.expect(10**6)
        block, spare = product.blank() + 1, product.blank()
        ours = seconds(lambda p=product, b=block, s=spare: p.advance(b, s, 1))
        peer = seconds(lambda p=product, b=block: p.matrix @ b)
        yield against(f"32 vectors times a matrix, {name}", ours, peer, "scipy", 2)


def linear_algebra():
    finite = enumerate_chain(cycle(11))
    matrix, size = finite.matrix, len(finite)

    def peer():
        eigs(matrix.T, 1, tol=1e-8)
        eigsh(matrix, 2, tol=1e-8)
        assert cg(eye_array(size - 1) - matrix[1:, 1:], np.ones(size - 1), rtol=1e-8)[1] == 0

    def ours():
        problem = mixwell.Problem(finite.chain, budget=mixwell.Budget(100))
        problem._work.finite = afresh(finite)
        found = Inspection(problem, False, Questions(finite.states[0]))
        return found.stationary, found.absolute_gap, found.hitting

    yield against("π, gap and hitting times", seconds(ours), seconds(peer), "scipy", 2)


def transport():
    finite = enumerate_chain(cycle(7))
    block, matrix = finite.states.array, finite.matrix.toarray()
    distances = (block[:, None] != block).sum(axis=2)
    pairs = np.argwhere(np.triu(distances == 1))
    assert len(pairs) == 10_164
    rows = WholeRows.of(finite.exact_rows)

    def peer():
        for x, y in pairs:
            here, there = np.flatnonzero(matrix[x]), np.flatnonzero(matrix[y])
            ot.emd2(matrix[x, here], matrix[y, there], distances[np.ix_(here, there)].astype(float))

    ours = seconds(lambda: Transport(rows, pairs, symmetric=True).solve(distances))
    yield against("10,164 optimal couplings", ours, seconds(peer, 1), "POT", 25)
