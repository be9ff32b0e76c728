"""What the network's outputs mean for learning, and the running means of each cell."""

from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.features import (
    BASELINES,
    COLOR,
    DRIFT,
    FLICKER,
    HISTORY,
    KNOWN_COLOR,
    RECENT_MOTION,
    SAMPLES,
    motion,
    youth,
)
from bgsub_kernels.jit import Array, Scalar, kernel
from bgsub_kernels.lanes import WIDTH, where
from bgsub_kernels.rows import load, prefetch, store

# Log-odds. Above the first a cell is kept from learning; below the second it learns at the full rate.
NO_LEARNING, FULL_LEARNING = -0.5, -3.5
# A young cell knows too little to be sure, so it learns by this share of its chance of being background.
RESIDUAL_RATE = 0.3
# Time at rest unwinds this many times as fast as it builds up, so that a brief lapse does not restart it.
UNWINDING = 8
# No running mean, and no mixture, moves further towards one frame than this.
LARGEST_STEP = 0.5
# Added to what running means follow, as means of zeros would become denormal numbers, which are slow.
_TINY = 1e-6


@kernel
def update_mask(
    nearby: Array,
    history: Array,
    interval: Scalar,
    rest_seconds: Scalar,
    rest: Array,
    shares: Array,
    start: int,
    stop: int,
) -> None:
    """Advance each cell's seconds at `rest`, and say how far it counts as background, from 0 to 1.

    `nearby` is the greatest log-odds of foreground in and around the cell.
    """
    for y in range(start, stop):
        for x in range(0, shares.shape[1], WIDTH):
            log_odds = load(nearby, (y, x))
            step = where(log_odds > NO_LEARNING, interval, -UNWINDING * interval)
            rested = clip(load(rest, (y, x)) + step, 0, rest_seconds + UNWINDING * interval)
            share = clip((NO_LEARNING - log_odds) * (1 / (NO_LEARNING - FULL_LEARNING)), 0, 1)
            residual = RESIDUAL_RATE * youth(load(history, (y, SAMPLES, x))) * sigmoid(-log_odds)
            store(rest, (y, x), rested)
            store(shares, (y, x), where(rested > rest_seconds, 1, max(share, residual)))


@kernel
def average(
    measures: Array,
    shares: Array,
    ghosts: Array,
    steps: Scalar,
    baselines: Array,
    history: Array,
    rates: Array,
    start: int,
    stop: int,
) -> None:
    """One step of the running means, and each cell's learning rate.

    `steps` has the least learning rate; the rates of recent motion, flicker and drift; and the share of its
    samples that a certain ghost loses. A cell with n samples learns at 1 / (n + 1) while that is faster.
    """
    for y in range(start, stop):
        for x in range(0, rates.shape[1], WIDTH):
            prefetch(history, (y + 1, 0, x), HISTORY)
            prefetch(measures, (y + 1, 0, x), 8)
            prefetch(baselines, (y + 1, 0, x), BASELINES)
            now, usual = load(measures, (y, 0, x), BASELINES), load(baselines, (y, 0, x), BASELINES)
            color, past = load(measures, (y, COLOR, x), 3), load(history, (y, 0, x), HISTORY)
            ghost = max(2 * sigmoid(load(ghosts, (y, x))) - 1, 0)
            share = max(load(shares, (y, x)), ghost)
            samples = min(past[SAMPLES] * (1 - steps[4] * ghost) + share, 1 / steps[0])
            rate = share * clip(1 / (samples + _TINY), steps[0], max(steps[0], LARGEST_STEP))
            store(rates, (y, x), rate)

            step = where(ghost > 0, 0, rate)
            for field in range(BASELINES):
                store(baselines, (y, field, x), usual[field] + step * (now[field] + _TINY - usual[field]))
            moved = motion(color, past) + _TINY
            signed = color[0] - load(measures, (y, KNOWN_COLOR, x)) + _TINY
            recent = past[RECENT_MOTION] + steps[1] * (moved - past[RECENT_MOTION])
            flicker = past[FLICKER] + steps[2] * (moved - past[FLICKER])
            drift = past[DRIFT] + steps[3] * (signed - past[DRIFT])
            store(history, (y, 0, x), (*color, recent, flicker, drift, samples))


@kernel
def pixel_rates(cells: Array, rows: Array, factor: Scalar, most: Scalar, rates: Array) -> None:
    """For each pixel in `rows`, `factor` times its cell's rate, up to `most`."""
    for i in range(len(rows)):
        y = rows[i] // 2
        for x in range(cells.shape[1]):
            rates[i, 2 * x] = rates[i, 2 * x + 1] = min(factor * cells[y, x], most)
