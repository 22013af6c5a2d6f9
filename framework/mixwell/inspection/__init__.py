"""Everything about an enumerated chain, short of bounds."""

from mixwell.inspection.chain import Inspection, inspect

__all__ = ["Inspection", "inspect"]
