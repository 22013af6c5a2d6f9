"""The conformance kit for plugins, and an audit for any sampler."""

from mixwell.testing.audit import Audit, audit_sampler
from mixwell.testing.kit import Conformance, Law, check, conformance, laws
from mixwell.testing.subject import Untested, Violation
from mixwell.testing.zoo import zoo

__all__ = [
    "Audit",
    "Conformance",
    "Law",
    "Untested",
    "Violation",
    "audit_sampler",
    "check",
    "conformance",
    "laws",
    "zoo",
]
