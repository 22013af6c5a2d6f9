"""What `prove` and `verify` return."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import attrs

from mixwell.errors import Declined
from mixwell.protocols import Chain
from mixwell.results import Displayed


@attrs.frozen(kw_only=True)
class Proof(Displayed):
    """What `prove` returns. If it is `proved`, then τ(ε) ≤ `steps`, as a distance shrinks by
    `contraction` in each `block` of steps.

    `facts` are what the checker established. If there is no proof, `reason` says why, and
    `counterexample` and `contraction` describe the best attempt. An argument that holds only under
    a `condition` has its `steps` and a certificate, but is not `proved`. A theorem for all graphs
    has a `formula` in place of `steps`.
    """

    instance: Mapping[str, Any] | None
    eps: Fraction | None
    proved: bool
    steps: int | None = None
    time: float | None = None
    """In continuous time, it stands in place of `steps`."""
    block: int | None = 1
    contraction: Fraction | None = None
    how: str = ""
    formula: str | None = None
    condition: str | None = None
    facts: Mapping[str, Any] = attrs.field(factory=dict)
    reason: str | None = None
    counterexample: Mapping[str, Any] | None = None
    certificate: Mapping[str, Any] | None = attrs.field(default=None, repr=False)
    chain: Chain | None = attrs.field(default=None, repr=False, eq=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate."""
        from mixwell.io.writing import replacing

        if self.certificate is None:
            raise Declined(f"there is no proof to save: {self.reason}")
        # The claim comes first, a line for each part, so that `head` shows it.
        lines = (
            f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"
            for key, value in self.certificate.items()
        )
        with replacing(path) as stream:
            stream.write(("{" + ",\n".join(lines) + "}\n").encode())


@attrs.frozen(kw_only=True)
class Verdict(Proof):
    """What `verify` returns: a `Proof` that was read from a certificate, `proved` if that holds.

    If it is `sealed_only`, it is about the certificate's tables, which were compared with no code.
    """

    sealed_only: bool = False


def formula_of(facts: Mapping[str, Any]) -> str | None:
    """The bound on d(t), if the proof is for every number of vertices n."""
    if facts["kind"] != "degrees":
        return None
    gain = Fraction(facts["gain"])
    if gain.denominator > 10**6:
        share = f"{Context(6, ROUND_FLOOR).divide(gain.numerator, gain.denominator)}/n"
    elif gain.denominator > 1:
        share = f"{gain.numerator}/({gain.denominator}n)"
    else:
        share = f"{gain}/n"
    return f"d(t) ≤ n (1 − {share})^t"
