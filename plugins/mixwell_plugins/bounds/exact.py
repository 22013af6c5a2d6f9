"""The mixing time itself."""

import mixwell
from mixwell import Declined, Evidence, Problem, Result


@mixwell.component
class Exact:
    """τ(ε) itself, from the distance at each time and from every start.

    It is the least t with max_x ‖Pᵗ(x, ·) − π‖ ≤ ε in total variation. Rounding errors are bounded,
    and a comparison with ε that they leave open is redone in fractions or balls.

    >>> flip = mixwell.chain_from_step(lambda x, draw: x ^ draw.coin(0.25), states=[0, 1])
    >>> mixwell.analyze(flip, bounds="exact").mixing_time  # a tie: d(1) is exactly 1/4
    Bracket(lower=1, upper=1)
    """

    symmetry: bool = True
    """Follow only one start from each class of symmetric states."""

    order = -1

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import mixing_time

        found = mixing_time(finite, problem.eps, symmetry=self.symmetry)
        if found.upper is None and found.lower <= 1:
            raise Declined(str(found.shortfall))
        how = "the distance from every start"
        if found.starts < len(finite):
            how += f" ({found.starts:,} up to symmetry)"
        if found.shortfall:
            how = f"{'from some starts only' if found.upper is None else how}: {found.shortfall}"
        slowest = mixwell.describe(finite.chain.space, finite.states[found.worst])
        return Result(
            evidence=Evidence.NUMERICAL,
            lower=found.lower,
            upper=found.upper,
            how=how,
            details={"slowest_start": slowest, "distinct_starts": found.starts},
        )
