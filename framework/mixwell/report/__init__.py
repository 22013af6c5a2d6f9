"""Results on their way out: as sentences, tables and JSON."""

from mixwell.report.documents import to_json

__all__ = ["to_json"]
