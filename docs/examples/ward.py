"""A ward of 12 beds, with a corridor where up to 30 more patients wait. Time is in days."""

import mixwell

BEDS, ROOM = 12, 42

events = [
    ({0: +1}, 2),  # Two patients arrive in a day.
    ({0: -1}, lambda x: min(x[0], BEDS) / 5),  # A stay lasts five days on average.
]
ward = mixwell.chain_from_rates(events, start=[0], states=[range(ROOM + 1)])


def waiting(x):
    return max(0, x[0] - BEDS)
