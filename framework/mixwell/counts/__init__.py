"""The number of states, or the sum of their weights."""

from mixwell.counts.counting import Count, count

__all__ = ["Count", "count"]
