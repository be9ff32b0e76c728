"""What the network's outputs mean for learning, and the running means of each cell."""

from bgsub_kernels import pairs
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.features import (
    BASELINES,
    COLOR,
    DIFFERENCE,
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
# Where the baseline difference is above this many grey levels, as in leaves, it takes up to this much more in
# log-odds to keep a cell from learning. Else a gust that was taken for an object would never be learned.
RESTLESS, DOUBT = 12, 4
# Added to what running means follow, as means of zeros would become denormal numbers, which are slow.
_TINY = 1e-6


@kernel
def discount(outputs: Array, baselines: Array, log_odds: Array) -> None:
    """The network's log-odds of foreground, less the doubt that a restless cell calls for."""
    for y in range(len(log_odds)):
        for x in range(0, log_odds.shape[1], WIDTH):
            doubt = DOUBT * clip(load(baselines, (y, DIFFERENCE, x)) * (1 / RESTLESS) - 1, 0, 1)
            store(
                log_odds,
                (y, x),
                pairs.unpacked(pairs.load(outputs, pairs.offset(outputs, y, 0, x)))[0] - doubt,
            )


@kernel
def average(
    measures: Array,
    nearby: Array,
    outputs: Array,
    interval: Scalar,
    rest_seconds: Scalar,
    steps: Scalar,
    rest: Array,
    baselines: Array,
    history: Array,
    rates: Array,
    start: int,
    stop: int,
) -> None:
    """One step of each cell's seconds at `rest` and of its running means, and its learning rate.

    `nearby` is the greatest log-odds of foreground in and around the cell. `steps` has the least learning
    rate; the rates of recent motion, flicker and drift; and the share of its samples that a certain ghost
    loses. A cell with n samples learns at 1 / (n + 1) while that is faster.
    """
    for y in range(start, stop):
        for x in range(0, rates.shape[1], WIDTH):
            prefetch(history, (y + 1, 0, x), HISTORY)
            prefetch(measures, (y + 1, 0, x), 8)
            prefetch(baselines, (y + 1, 0, x), BASELINES)
            log_odds, past = load(nearby, (y, x)), load(history, (y, 0, x), HISTORY)
            passed = where(log_odds > NO_LEARNING, interval, -UNWINDING * interval)
            rested = clip(load(rest, (y, x)) + passed, 0, rest_seconds + UNWINDING * interval)
            store(rest, (y, x), rested)

            share = clip((NO_LEARNING - log_odds) * (1 / (NO_LEARNING - FULL_LEARNING)), 0, 1)
            residual = RESIDUAL_RATE * youth(past[SAMPLES]) * sigmoid(-log_odds)
            ghost = pairs.unpacked(pairs.load(outputs, pairs.offset(outputs, y, 0, x)))[1]
            ghost = max(2 * sigmoid(ghost) - 1, 0)
            share = where(rested > rest_seconds, 1, max(max(share, residual), ghost))
            samples = min(past[SAMPLES] * (1 - steps[4] * ghost) + share, 1 / steps[0])
            rate = share * clip(1 / (samples + _TINY), steps[0], max(steps[0], LARGEST_STEP))
            store(rates, (y, x), rate)

            step, color = where(ghost > 0, 0, rate), load(measures, (y, COLOR, x), 3)
            now, usual = load(measures, (y, 0, x), BASELINES), load(baselines, (y, 0, x), BASELINES)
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
