"""The updates and steps that follow from a seal."""
