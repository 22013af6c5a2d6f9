"""A fitted chain's data, and what they do and do not support."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mixwell import rates
from mixwell.budget import Budget
from mixwell.compose.tables import matrix_behind
from mixwell.engine.lazy import split_laziness
from mixwell.errors import Declined
from mixwell.finite.observed.memory import LEVEL, count_matrix, markov_p_value, passing_lag
from mixwell.finite.observed.mixing import is_thorough, mixing_interval
from mixwell.finite.observed.plausible import PlausibleMatrices
from mixwell.graph import Array, counted
from mixwell.io.files import quoted
from mixwell.io.matrices.labels import some
from mixwell.io.matrices.stochastic import TransitionMatrix
from mixwell.protocols import Chain
from mixwell.results import OBSERVATIONS, Evidence, Finding

CONFIDENCE = 0.99


@attrs.frozen(eq=False)
class Observations:
    """The moves that `table` is fitted to, for a chain that follows it with the chance `moving`."""

    table: TransitionMatrix
    moving: float
    budget: Budget

    @classmethod
    def behind(cls, chain: Chain, budget: Budget) -> Observations:
        """Declines unless the chain is a fitted matrix, lazy or not."""
        base, moving = split_laziness(chain)
        if (table := matrix_behind(base.step)) is None or table.departures is None:
            raise Declined("intervals are made only for a fitted matrix itself, lazy or not")
        return cls(table, float(moving), budget)

    @cached_property
    def _tails(self) -> Array:
        return np.repeat(np.arange(len(self.table.labels)), np.diff(self.table.indptr))

    @cached_property
    def counts(self) -> Array:
        """Of moves that do not overlap."""
        table, size = self.table, len(self.table.labels)
        seconds, memory = 10 * size**3 * rates.EIGENVALUES, 1_000 * size**2
        self.budget.require(seconds, "allowing for the data", memory=memory)
        if table.runs is not None:
            return count_matrix(table.runs.thinned(table.runs.lag))
        assert table.departures is not None
        counts = np.zeros((size, size), np.int64)
        counts[self._tails, table.indices] = np.rint(table.floats * table.departures[self._tails])
        return counts

    @cached_property
    def p_value(self) -> float | None:
        """Of the Markov property."""
        runs = self.table.runs
        return markov_p_value(runs.thinned(runs.lag), self.counts) if runs else None

    def plausible(self, confidence: float = CONFIDENCE) -> PlausibleMatrices:
        """Declines if the runs are not those of a Markov chain."""
        counts, runs, possible = self.counts, self.table.runs, self.table.possible
        if runs is not None and self.p_value is not None and self.p_value <= LEVEL:
            lag = passing_lag(runs)
            advice = f"try --lag {lag}" if lag else "no longer --lag passes, so use finer states"
            raise Declined(
                "the runs are not those of a Markov chain, as moves several steps apart do not "
                f"follow the powers of the fit (p ≤ {max(self.p_value, 1e-15):.1g}); {advice}",
                {"markov_p_value": self.p_value, "suggested_lag": lag},
            )
        possible = np.ones(counts.shape, bool) if possible is None else possible
        return PlausibleMatrices(counts, possible, 1 - confidence, self.moving)

    @property
    def assumption(self) -> str:
        untested = ", which these data cannot test," if self.p_value is None else ""
        parts = [
            f"the moves come from one Markov chain{untested} with no states but these "
            f"{len(self.table.labels):,}"
        ]
        if self.table.possible is not None:
            parts.append("only the declared moves can happen")
        if self.table.runs is None:
            parts.append("each move was counted once, and none overlap")
        elif (self.table.runs.states < 0).any():
            parts.append("whether an observation is missing does not depend on its state")
        return ", and that ".join(parts)

    @cached_property
    def separation(self) -> str | None:
        """That the runs never meet, if so."""
        table = self.table
        shape = (len(table.labels),) * 2
        links = csr_array((np.ones(len(table.indices)), table.indices, table.indptr), shape)
        count, groups = connected_components(links, connection="weak")
        if count == 1:
            return None
        members = (np.flatnonzero(groups == k).tolist() for k in (0, 1))
        one, other = (some([table.labels[x] for x in states]) for states in members)
        return (
            f"the runs never meet: their states fall into {count:,} groups, with no move between "
            f"{{{one}}} and {{{other}}}"
        )

    def seldom_left(self) -> dict[str, int]:
        """The three states with the fewest moves to others, and how many those were."""
        exits = self.counts.sum(axis=1) - self.counts.diagonal()
        rarest = np.argsort(exits, kind="stable")[:3].tolist()
        return {quoted(self.table.labels[k]): int(exits[k]) for k in rarest}


def mixing_row(chain: Chain, eps: float, budget: Budget) -> Finding:
    """An interval for τ of the chain that was observed, or why there is none."""
    details: dict[str, object] = {}
    try:
        data = Observations.behind(chain, budget)
        details |= {
            "separation": data.separation,
            "lag": data.table.runs.lag if data.table.runs else 1,
        }
        with budget.clock("allowing for the data"):
            lower, upper = mixing_interval(plausible := data.plausible(), eps, budget)
    except Declined as reason:
        return Finding(
            name=OBSERVATIONS, declined=str(reason), details=details | {**reason.details}
        )
    total = int(data.counts.sum())
    details |= {"transitions": total, "assumption": data.assumption, "markov_p_value": data.p_value}
    if upper is None or upper * data.moving > total:
        details["cut_short"] = not is_thorough(plausible, budget)
        details["seldom_left"] = data.seldom_left()
    return Finding(
        name=OBSERVATIONS,
        evidence=Evidence.STATISTICAL,
        lower=lower,
        upper=upper,
        confidence=CONFIDENCE,
        how=f"for every matrix that is plausible after {counted(total, 'observed move')}",
        details=details,
    )
