"""Seals a plain step, by running it on a list whose cells take a value only when they are read."""
