"""Reads a certificate, and hands it to the checker with its chain."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from mixwell.commands.proof import Proof, Verdict, formula_of
from mixwell.commands.proofs_in_time import under_clock, with_checked_clock
from mixwell.components import describe_instance
from mixwell.compose.conditions import condition_of, joined
from mixwell.errors import InputError, MixwellError
from mixwell.io.files import check_bytes, decode, library_reader, naming, read_bytes
from mixwell.protocols import Chain
from mixwell.registry import Registry, installed

CERTIFICATE_BYTES = 2**29


def verify(
    certificate: str | os.PathLike[str] | Mapping[str, object] | Proof,
    *,
    chain: Chain | str | None = None,
    graph: object = None,
    registry: Registry | None = None,
) -> Verdict:
    """Check a certificate in exact arithmetic. It is data: nothing in it is run or opened.

    If the chain is installed, or is passed as `chain`, the certificate must be about it, and likewise
    for a `graph`. Otherwise the verdict is `sealed_only`: it is about the tables in the certificate.

    Args:
        certificate: A file's name, the JSON object in it, or a proof.
        chain: The chain that it should be about, or `file.py:name`.
        graph: The graph that it should be about.
        registry: The components to choose from. By default, those that are installed.

    Returns:
        A verdict, which is `proved` if the certificate holds.

    Examples:
        >>> import mixwell
        >>> verify(mixwell.prove(mixwell.create("hypercube", dimension=100))).steps
        597
    """
    from mixwell.checker.claims import Rejected
    from mixwell.io import as_graph
    from mixwell.proofs.certificates.format import well_formed
    from mixwell.proofs.certificates.subjects import Unavailable, subject_of
    from mixwell.proofs.certificates.verifying import check_certificate

    document, registry = _document(certificate), registry or installed()
    given, instance = None if graph is None else as_graph(graph), None
    subject: Chain | None = None
    try:
        claim, chain = well_formed(document), under_clock(document, chain, registry)
        try:
            subject, notes = subject_of(claim, chain, given, registry)
        except Unavailable:
            if claim["format_version"] < 3 or chain is not None or given is not None:
                raise
        else:
            instance = describe_instance(subject, registry)
            instance["notes"] = notes or instance["notes"]
        facts = check_certificate(claim, subject)
        condition = joined(
            facts.get("condition"), None if subject is None else condition_of(subject)
        )
        verdict = Verdict(
            instance=instance,
            eps=Fraction(claim["eps"]),
            proved=not condition,
            condition=condition,
            steps=claim["steps"],
            block=claim["block"],
            contraction=Fraction(claim["contraction"]),
            facts=facts,
            formula=formula_of(facts),
            certificate=document,
            sealed_only=subject is None,
        )
        return with_checked_clock(verdict, subject, registry) if "clock" in document else verdict
    except Unavailable as error:
        raise InputError(str(error)) from None
    except MixwellError as error:
        details = error.details if isinstance(error, Rejected) else {}
        return Verdict(
            instance=instance,
            eps=None,
            proved=False,
            block=None,
            reason=str(error),
            counterexample=details.get("counterexample"),
        )
    except Exception as error:
        # The certificate's form was found to be right, so this is no verdict on it.
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(
            f"the check could not be finished ({cause}); the fault may lie in the chain's code "
            "or in an installed library"
        ) from error


def _document(
    source: str | os.PathLike[str] | Mapping[str, object] | Proof,
) -> Mapping[str, object]:
    if isinstance(source, Proof):
        if source.certificate is None:
            raise InputError(f"there is no proof to verify: {source.reason}")
        return source.certificate
    if isinstance(source, Mapping):
        return _known_format(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"verify takes a certificate, its file or a proof, not {type(source).__name__}; "
            "a proof that failed has no certificate"
        )
    with naming(path := Path(source).expanduser()):
        if path.is_file():
            check_bytes(path.stat().st_size, CERTIFICATE_BYTES)
        check_bytes(len(data := read_bytes(path, replaceable=True)), CERTIFICATE_BYTES)
        text = decode(data)
        with library_reader("JSON"):
            return _known_format(json.loads(text, object_pairs_hook=_without_repeats))


def _without_repeats(items: list[tuple[str, object]]) -> dict[str, object]:
    """A reader might see the first of two claims, while the checker saw the last."""
    if len(found := dict(items)) < len(items):
        raise InputError("a key appears twice in one object")
    return found


def _known_format(document: object) -> Mapping[str, object]:
    from mixwell.proofs.certificates.format import FORMAT, FORMAT_VERSION

    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError("this is not a certificate; mixwell prove --out FILE writes one")
    if (version := document.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"this certificate has format version {str(version)[:20]}, and this mixwell reads up "
            f"to {FORMAT_VERSION}; upgrade mixwell"
        )
    return document
