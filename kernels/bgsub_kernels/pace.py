"""Feedback: how fast each cell may learn, given what the context stage made of it."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.cues import DIFFERENCE, LUMA, USUAL
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.jit import Array, Scalar, kernel, widest_vectors

# A cell's history: the luma that it last changed to, the frames since then, the frames for which it
# has been held back from learning, whether it is held now, and how often it stirs.
ANCHOR, STILL, REST, HELD, UNREST = range(5)
FIELDS = 5

# A cell has settled after this many frames in which its luma changed by less than CHANGE over the usual.
SETTLED, CHANGE = 5, 8
# The pace of a held cell that has not settled: this much, and more where the foreground is in doubt.
LEAK, DOUBTFUL_LEAK = 0.04, 0.15
# The unrest above which a cell is taken for leaves or a screen. A change counts 1, and a change of hold 2.
# The longer a cell has been held, the less it takes.
MOST_UNREST, LASTING_UNREST = 0.9, 0.25
# Keeps running means of zeros out of the denormal numbers, which are slow.
_TINY = f32(1e-6)


@kernel
def confirm(regions: Array, log_odds: Array, found: Array, held: Array) -> None:
    """Set `held` in each labelled region where some log-odds are positive. `found` has a zero for each label."""
    for y in range(len(regions)):
        for x in range(regions.shape[1]):
            if log_odds[y, x] > 0:
                found[np.uint32(regions[y, x])] = 1
    for y in range(len(regions)):
        for x in range(regions.shape[1]):
            held[y, x] = found[np.uint32(regions[y, x])]


@kernel
def advance(
    measures: Array,
    log_odds: Array,
    held: Array,
    rate: Scalar,
    rest_frames: Scalar,
    patience: Scalar,
    history: Array,
    usual: Array,
    pace: Array,
    start: int,
    stop: int,
) -> None:
    """Update `history` and `usual`, and give each cell its `pace`: its share of the learning rate.

    A held cell that keeps its look gets none, until an object has rested there for `rest_frames`.
    One that keeps changing gets a little, and all if it does not calm down within `patience` frames.
    """
    widest_vectors()
    width, one = pace.shape[1], f32(1)
    for y in range(start, stop):
        for x in range(width):
            luma, anchor = measures[y, LUMA, x], history[y, ANCHOR, x]
            changed = abs(luma - anchor) > f32(CHANGE) + usual[y, DIFFERENCE, x]
            history[y, ANCHOR, x] = luma if changed else anchor
            history[y, STILL, x] = (history[y, STILL, x] + one) * (f32(0) if changed else one)
        for x in range(width):
            now = f32(held[y, x])
            stirred = f32(history[y, STILL, x] == 0) + f32(2) * abs(now - history[y, HELD, x]) + _TINY
            history[y, UNREST, x] += clip(rate, 0.02, 0.05) * (stirred - history[y, UNREST, x])
            # A rest is unwound eight times as fast as it builds up, so a brief lapse does not restart it.
            history[y, REST, x] = max(history[y, REST, x] + f32(9) * now - f32(8), f32(0))
            history[y, HELD, x] = now
        for x in range(width):
            leak = (f32(LEAK) + f32(DOUBTFUL_LEAK) * sigmoid(-log_odds[y, x])) * f32(
                history[y, STILL, x] < SETTLED
            )
            most = f32(MOST_UNREST) - f32(MOST_UNREST - LASTING_UNREST) * min(
                history[y, REST, x] / patience, one
            )
            share = max(leak, clip((history[y, UNREST, x] - most) * f32(3), 0, 1))
            free = (history[y, HELD, x] == 0) | (history[y, REST, x] > rest_frames)
            pace[y, x] = one if free else share
        for field in range(USUAL):
            for x in range(width):
                usual[y, field, x] += rate * pace[y, x] * (measures[y, field, x] + _TINY - usual[y, field, x])


@kernel
def pixel_rates(pace: Array, rows: Array, rate: Scalar, rates: Array) -> None:
    """The learning rate of each pixel in `rows`; `rates` is twice as wide as `pace`."""
    for i in range(len(rows)):
        y = rows[i] // 2
        for x in range(pace.shape[1]):
            rates[i, 2 * x] = rates[i, 2 * x + 1] = rate * pace[y, x]
