"""Feedback: how fast each cell may learn, given what the context stage made of it."""

import numpy as np

from bgsub_kernels.cues import DIFFERENCE, LUMA, USUAL
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.jit import Array, Scalar, kernel
from bgsub_kernels.lanes import WIDTH, where
from bgsub_kernels.rows import load, store

# A cell's history: the luma that it last changed to and the one before; how many changes in a row went
# back to that one; the frames since a change; the frames for which it has been held back from learning;
# whether it is held now; and how often it stirs.
ANCHOR, FORMER, RETURNS, STILL, REST, HELD, UNREST = range(7)
FIELDS = 7

# A cell has settled after this many frames in which its luma changed by less than CHANGE over the usual.
SETTLED, CHANGE = 5, 8
# The pace of a held cell that has not settled: this much, and more where the foreground is in doubt.
# One held for most of a young model's `frames` was never known, and gets YOUNG_LEAK / frames.
LEAK, DOUBTFUL_LEAK, YOUNG_LEAK = 0.04, 0.15, 10
# The unrest above which a cell is taken for leaves or a screen. A change counts 1 and a change of hold 2.
# Being held anew while going to and fro between two looks, as a blinking light is, counts BLINK.
# The longer a cell has been held, the less it takes.
MOST_UNREST, LASTING_UNREST, BLINK = 1.3, 0.25, 30
# The frames of holding after which it takes least: the model's age, within these bounds.
PATIENCE = 40, 150
# Keeps running means of zeros out of the denormal numbers, which are slow.
_TINY = 1e-6


@kernel
def confirm(regions: Array, log_odds: Array, found: Array, held: Array) -> None:
    """Set `held` in each region where some log-odds are positive. `found` has a zero for each region."""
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
    frames: Scalar,
    history: Array,
    usual: Array,
    pace: Array,
    start: int,
    stop: int,
) -> None:
    """Update `history` and `usual`, and give each cell its `pace`: its share of the learning rate.

    A held cell that keeps its look gets none, until an object has rested there for `rest_frames`.
    One that keeps changing gets a little, and all if it does not calm down.
    """
    patience, young_leak = clip(frames, *PATIENCE), min(YOUNG_LEAK / frames, 0.8)
    for y in range(start, stop):
        for x in range(0, pace.shape[1], WIDTH):
            luma, anchor, former = (
                load(measures, (y, LUMA, x)),
                load(history, (y, ANCHOR, x)),
                load(history, (y, FORMER, x)),
            )
            changed = abs(luma - anchor) > CHANGE + load(usual, (y, DIFFERENCE, x))
            still = where(changed, 0, load(history, (y, STILL, x)) + 1)
            now, before = load(held, (y, x)), load(history, (y, HELD, x))
            returns = load(history, (y, RETURNS, x))
            returns = where(changed, where(abs(luma - former) < CHANGE, returns + 1, 0), returns)
            blinked = changed & (now > before) & (returns > 3)
            stirred = where(changed, 1, _TINY) + 2 * abs(now - before) + where(blinked, BLINK, 0)
            unrest = load(history, (y, UNREST, x))
            unrest += clip(rate, 0.02, 0.05) * (stirred - unrest)
            # A rest unwinds eight times as fast as it builds up, so a brief lapse does not restart it.
            rest = max(load(history, (y, REST, x)) + 9 * now - 8, 0)
            remembered = (
                where(changed, luma, anchor),
                where(changed, anchor, former),
                returns,
                still,
                rest,
                now,
                unrest,
            )
            for field in range(FIELDS):
                store(history, (y, field, x), remembered[field])

            lifelong = clip(rest * (3 / frames) - 1, 0, 1)
            leak = where(
                still < SETTLED,
                max(young_leak * lifelong, LEAK) + DOUBTFUL_LEAK * sigmoid(-load(log_odds, (y, x))),
                0,
            )
            most = MOST_UNREST - (MOST_UNREST - LASTING_UNREST) * min(rest * (1 / patience), 1)
            share = where((now == 0) | (rest > rest_frames), 1, max(leak, clip(3 * (unrest - most), 0, 1)))
            store(pace, (y, x), share)
            for field in range(USUAL):
                mean = load(usual, (y, field, x))
                store(
                    usual, (y, field, x), mean + rate * share * (load(measures, (y, field, x)) + _TINY - mean)
                )


@kernel
def pixel_rates(pace: Array, rows: Array, rate: Scalar, rates: Array) -> None:
    """The learning rate of each pixel in `rows`; `rates` is twice as wide as `pace`."""
    for i in range(len(rows)):
        y = rows[i] // 2
        for x in range(pace.shape[1]):
            rates[i, 2 * x] = rates[i, 2 * x + 1] = rate * pace[y, x]
