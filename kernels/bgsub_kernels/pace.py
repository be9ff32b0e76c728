"""Feedback: how fast each cell may learn, given what the context stage made of it."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.cues import DIFFERENCE, KNOWN, MATCH, SEEN, USUAL
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.jit import Array, Scalar, kernel

# A cell's history: the luma that it last settled on, frames since then, frames for which it has been
# held back from learning, whether it is now, and how often it changes.
ANCHOR, STILL, REST, HELD, UNREST = range(5)
FIELDS = 5

# A cell has settled after this many frames without a change.
SETTLED = 5


@kernel
def confirmed(regions: Array, count: int, log_odds: Array, held: Array) -> None:
    """Mark the labelled regions in which some cell is more likely foreground than not."""
    found = np.zeros(count, np.uint8)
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
    tune: Scalar,
    history: Array,
    usual: Array,
    pace: Array,
    start: int,
    stop: int,
) -> None:
    """Update `history` and `usual`, and give each cell its `pace`: the share of the learning rate that it gets.

    A held cell that keeps its look gets none, however long an object rests there, up to `rest_frames`.
    One that keeps changing gets a little, and all if it never calms down, as leaves and screens do not.
    """
    width, one = pace.shape[1], f32(1)
    leak, soft, low, blink = tune
    for y in range(start, stop):
        past = history[y]
        for x in range(width):
            luma, anchor = measures[y, SEEN, x], past[ANCHOR, x]
            changed = abs(luma - anchor) > f32(8) + usual[y, DIFFERENCE, x]
            past[ANCHOR, x] = luma if changed else anchor
            past[STILL, x] = (past[STILL, x] + one) * (f32(0) if changed else one)
        for x in range(width):
            now = f32(held[y, x])
            stirred = f32(past[STILL, x] == 0) + blink * abs(now - past[HELD, x])
            past[UNREST, x] += min(rate, f32(0.04)) * (stirred - past[UNREST, x])
            past[REST, x] = max(past[REST, x] + f32(9) * now - f32(8), f32(0))
            past[HELD, x] = now
        for x in range(width):
            share = (leak + soft * sigmoid(-log_odds[y, x])) * f32(past[STILL, x] < SETTLED)
            share = max(share, clip((past[UNREST, x] - low) * f32(3), 0, 1))
            pace[y, x] = one if (past[HELD, x] == 0) | (past[REST, x] > rest_frames) else share
        for field in range(USUAL):
            for x in range(width):
                usual[y, field, x] += rate * pace[y, x] * (measures[y, field, x] + f32(1e-6) - usual[y, field, x])


@kernel
def pixel_rates(pace: Array, rows: Array, rate: Scalar, rates: Array) -> None:
    """The learning rate of each pixel in `rows`; `rates` is twice as wide as `pace`."""
    for i in range(len(rows)):
        cells = pace[rows[i] // 2]
        for x in range(cells.size):
            rates[i, 2 * x] = rates[i, 2 * x + 1] = rate * cells[x]


@kernel
def outlines(regions: Array, count: int, measures: Array) -> Array:
    """For each region, `[step in the frame, step in the background, length]` summed along its outline."""
    height, width = regions.shape
    sums = np.zeros((count, 3), np.float32)
    for y in range(height):
        for x in range(width):
            region = regions[y, x]
            if region == 0:
                continue
            for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                out_y, out_x, in_y, in_x = y + dy, x + dx, y - 2 * dy, x - 2 * dx
                if not (0 <= out_y < height and 0 <= out_x < width) or regions[out_y, out_x]:
                    continue
                if not (0 <= in_y < height and 0 <= in_x < width and regions[in_y, in_x] == region):
                    in_y, in_x = y, x
                for channel in range(3):
                    for side, first in enumerate((SEEN, KNOWN)):
                        field = first + channel
                        sums[region, side] += abs(measures[in_y, field, in_x] - measures[out_y, field, out_x])
                sums[region, 2] += 1
    return sums
