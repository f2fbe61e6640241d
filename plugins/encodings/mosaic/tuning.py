"""The numbers that steer mosaic's search. They were tuned on the tasks where it is reported.

A pair is a range that is drawn from on a logarithmic scale, so that steps come in many sizes.
Amplitudes are in units of the largest weight. An axis's reach is half the range of its coordinates.
"""

from enum import IntEnum


class Edit(IntEnum):
    ADD = 0
    DELETE = 1
    AMPLITUDE = 2
    TRADE = 3
    EDGE = 4
    NUDGE = 5
    WAVE = 6
    SOFTNESS = 7
    BOUND = 8
    COPY = 9
    SPLIT = 10


# Breeding.
EDIT_ODDS = {
    Edit.ADD: 6,
    Edit.DELETE: 2,
    Edit.AMPLITUDE: 4,
    Edit.TRADE: 2,
    Edit.EDGE: 4,
    Edit.NUDGE: 3,
    Edit.WAVE: 2,
    Edit.SOFTNESS: 1,
    Edit.BOUND: 1,
    Edit.COPY: 4,
    Edit.SPLIT: 2,
}
CROSSOVER_CHANCE = 0.5
UNEDITED_CROSS_CHANCE = 0.3
FURTHER_EDIT_CHANCE = 0.3
MOST_EDITS = 4

# The first guesses. A texture is a wave over most of a block.
MOST_GUESSES = 1500
GUESSED_PATCHES_PER_BLOCK = 3
GUESSED_AMPLITUDE = (0.4, 1.0)
TEXTURE_CHANCE = 0.3
TEXTURE_SIZE = (0.15, 1.0)
TEXTURE_BOUNDED_SHARE = 0.2

# A new patch. Its size is in reaches; in absolute coordinates small ones are the likelier.
NEW_AMPLITUDE = (0.1, 1.0)
RELATIVE_CHANCE = 0.4
RELATIVE_SIZE = (0.06, 0.5)
SMALLEST_ABSOLUTE_SIZE = 0.03
ABSOLUTE_SIZE_SKEW = 1.5
LOG_RADIUS_SD = 0.2
RELATIVE_PARTLY_BOUNDED_CHANCE = 0.2
ABSOLUTE_PARTLY_BOUNDED_CHANCE = 0.5
MOST_RELATIVE_SCATTER = 2.0  # the sd of its centre, in radii
WAVE_CHANCE = 0.3
PERIODS_PER_RADIUS_SD = 0.25

# Changes of amplitude, as shares of its size plus a floor that lets it leave zero.
AMPLITUDE_STEP = (1e-3, 1.0)
AMPLITUDE_FLOOR = 0.05
TRADE_SAME_WAY_CHANCE = 0.3

# Changes of region, as the sd of a step in radii.
EDGE_STEP = (0.05, 0.5)
NUDGE_STEP = (0.005, 0.5)
SOFTNESS_SD = 0.5
SMALLEST_NEW_BOUND = 0.3  # in reaches; the largest is one more

# Changes of wave, as the sd of a step in periods a radius.
FREQUENCY_STEP = (0.002, 0.2)
PHASE_STEP_SHARE = 0.75
DROP_WAVE_CHANCE = 0.3

# A copy, in proportion to its original.
COPY_AMPLITUDE = (0.1, 2.0)
COPY_AMPLITUDE_FLOOR = 0.02
COPY_ADJOINS_CHANCE = 0.5
COPY_RADIUS = (0.4, 1.2)

# A split.
SPLIT_BOUNDED_AXIS_CHANCE = 0.7
SPLIT_UNBOUNDED_RADIUS = 1.2  # in reaches
SPLIT_MOST_OFF_CENTRE = 0.3  # as a share of the region
SPLIT_AMPLITUDE_STEP = (0.03, 1.0)

# Limits, in reaches, on values that could drift without effect until they overflow.
FURTHEST_CENTRE = 10.0
SMALLEST_RADIUS, LARGEST_RADIUS = 1e-4, 10.0
MOST_PERIODS = 1e4

# Ripples.
FAINTEST_RIPPLE = 0.01
RIPPLE_GROWTH = 1.2
RIPPLE_PERIODS_PER_REACH_SD = 7.0
