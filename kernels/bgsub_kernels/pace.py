"""Feedback: how fast each cell may learn, given what the context stage made of it."""

from bgsub_kernels.cues import DIFFERENCE, LUMA, MEASURES, USUAL
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.jit import Array, Scalar, kernel
from bgsub_kernels.lanes import WIDTH, some, spread, where
from bgsub_kernels.rows import load, prefetch, store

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
            prefetch(history, (y + 1, 0, x), FIELDS)
            prefetch(measures, (y + 1, 0, x), LUMA)
            prefetch(usual, (y + 1, 0, x), USUAL)
            anchor, former, returns, still, rest, before, unrest = load(history, (y, 0, x), FIELDS)
            measured, usually = load(measures, (y, 0, x), MEASURES), load(usual, (y, 0, x), USUAL)
            luma, now = measured[LUMA], load(held, (y, x))
            changed = abs(luma - anchor) > CHANGE + usually[DIFFERENCE]
            still = where(changed, 0, still + 1)
            returns = where(changed, where(abs(luma - former) < CHANGE, returns + 1, 0), returns)
            blinked = changed & (now > before) & (returns > 3)
            stirred = where(changed, 1, _TINY) + 2 * abs(now - before) + where(blinked, BLINK, 0)
            unrest += clip(rate, 0.02, 0.05) * (stirred - unrest)
            # A rest unwinds eight times as fast as it builds up, so a brief lapse does not restart it.
            rest = max(rest + 9 * now - 8, 0)
            anchor, former = where(changed, luma, anchor), where(changed, anchor, former)
            store(history, (y, 0, x), (anchor, former, returns, still, rest, now, unrest))

            share = spread(1)
            if some(now > 0):
                lifelong, doubt = clip(rest * (3 / frames) - 1, 0, 1), sigmoid(-load(log_odds, (y, x)))
                leak = where(still < SETTLED, max(young_leak * lifelong, LEAK) + DOUBTFUL_LEAK * doubt, 0)
                most = MOST_UNREST - (MOST_UNREST - LASTING_UNREST) * min(rest * (1 / patience), 1)
                share = where(
                    (now == 0) | (rest > rest_frames), 1, max(leak, clip(3 * (unrest - most), 0, 1))
                )
            store(pace, (y, x), share)
            for field in range(USUAL):
                store(
                    usual,
                    (y, field, x),
                    usually[field] + rate * share * (measured[field] + _TINY - usually[field]),
                )


@kernel
def pixel_rates(pace: Array, rows: Array, rate: Scalar, rates: Array) -> None:
    """The learning rate of each pixel in `rows`; `rates` is twice as wide as `pace`."""
    for i in range(len(rows)):
        y = rows[i] // 2
        for x in range(pace.shape[1]):
            rates[i, 2 * x] = rates[i, 2 * x + 1] = rate * pace[y, x]
