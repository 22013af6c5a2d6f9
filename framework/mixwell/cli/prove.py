"""`mixwell prove`."""

from __future__ import annotations

from mixwell.budget import PROOF_SECONDS
from mixwell.cli import FAILED, chains
from mixwell.cli.output import Form, write
from mixwell.cli.progress import note
from mixwell.protocols import Chain


class _Proving(chains.ChainGroup):
    def run(self, chain: Chain, values: chains.Options, form: Form) -> int:
        proof = self.call(chain, **values)
        if proof.certificate and form.certificate is not None:
            proof.save(form.certificate)
            note(f"wrote {form.certificate}; check it with mixwell verify")
        if proof.certificate and form.latex is not None:
            from mixwell.report.latex import to_latex

            write(form.latex, to_latex(proof))
        form.deliver(proof)
        return 0 if proof.proved else FAILED


command = _Proving(
    "prove",
    [
        chains.EPS,
        chains.MAX_DEGREE,
        chains.COUPLING,
        chains.METRIC,
        chains.option("--block", "K", "Couple K steps at a time.", type=int, default=1),
        chains.option("--radius", "R", "Search only pairs at most R moves apart.", type=int),
        chains.option("--out certificate", "FILE", "Write the certificate here."),
        chains.option("--latex", "FILE", "Write the theorem and its proof here, for a paper."),
        chains.budget_option(f"{PROOF_SECONDS:g}"),
        chains.HTML,
        chains.JSON,
    ],
)
