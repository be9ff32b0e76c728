"""What the network's outputs mean for learning, and the running means of each cell."""

from bgsub_kernels import pairs
from bgsub_kernels.cells import (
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
from bgsub_kernels.fastmath import clip, sigmoid
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, some, spread, where
from bgsub_kernels.rows import load, prefetch, store, within
from bgsub_kernels.threads import distribute
from bgsub_kernels.tiles import DUE, QUIET, tile_at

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
# Added to log-odds, so that a border of zeros is below them all.
_RAISED = 64


@kernel
def discount(baselines: Array, outputs: Array, out: Array, queue: int, start: int, stop: int) -> None:
    """`out[1 + y, 1 + x]`: the network's log-odds + _RAISED, less the doubt that a restless cell needs."""
    stop = distribute(queue, start, stop)
    width = baselines.shape[2]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(baselines, (y + 1, DIFFERENCE, x), 1)
            doubt = DOUBT * clip(load(baselines, (y, DIFFERENCE, x)) * (1 / RESTLESS) - 1, 0, 1)
            log_odds = pairs.unpacked(outputs, y, 0, x)[0]
            store(out, (1 + y, 1 + x), log_odds - doubt + _RAISED)


@inline
def _greatest(discounted: Array, y: int, x: int) -> Lanes:
    """The log-odds in and around each cell."""
    most = spread(0)
    for dx in range(3):
        above, middle, below = load(discounted, (y, x + dx), 3)
        most = max(max(most, above), max(middle, below))
    return most - _RAISED


@kernel
def average(
    measures: Array,
    discounted: Array,
    outputs: Array,
    interval: Scalar,
    rest_seconds: Scalar,
    steps: Scalar,
    tiles: Array,
    turns: Scalar,
    foreground: Array,
    rest: Array,
    baselines: Array,
    history: Array,
    rates: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """One step of each cell's seconds at `rest` and of its running means, and its learning rate.

    The greatest log-odds in and around the cell decide. `steps` has the least learning rate; the rates of
    recent motion, flicker and drift; and the share of its samples that a certain ghost loses. A cell with n
    samples learns at 1 / (n + 1) while that is faster. In the baselines of a quiet tile, the frame at which
    it is due counts for all `turns` frames.
    """
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        for x in range(0, rates.shape[1], WIDTH):
            prefetch(history, (y + 1, 0, x), HISTORY)
            prefetch(measures, (y + 1, COLOR, x), 4)
            log_odds, past = _greatest(discounted, y, x), load(history, (y, 0, x), HISTORY)
            store(foreground, (y, x), where(log_odds > NO_LEARNING, 1, 0))
            passed = where(log_odds > NO_LEARNING, interval, -UNWINDING * interval)
            rested = clip(load(rest, (y, x)) + passed, 0, rest_seconds + UNWINDING * interval)
            store(rest, (y, x), rested)

            share = spread(1)
            ghost = pairs.unpacked(outputs, y, 0, x)[1]
            if some((log_odds > FULL_LEARNING) | (ghost > 0)):
                share = clip((NO_LEARNING - log_odds) * (1 / (NO_LEARNING - FULL_LEARNING)), 0, 1)
                residual = RESIDUAL_RATE * youth(past[SAMPLES]) * sigmoid(-log_odds)
                ghost = max(2 * sigmoid(ghost) - 1, 0)
                share = where(rested > rest_seconds, 1, max(max(share, residual), ghost))
            ghost = max(ghost, 0)
            samples = min(past[SAMPLES] * (1 - steps[4] * ghost) + share, 1 / steps[0])
            rate = share * clip(1 / (samples + _TINY), steps[0], max(steps[0], LARGEST_STEP))
            store(rates, (y, x), rate)

            if tile_at(tiles, y, x) != QUIET:
                frames = turns if tile_at(tiles, y, x) == DUE else 1
                step = where(ghost > 0, 0, min(rate * frames, max(steps[0], LARGEST_STEP)))
                now, usual = load(measures, (y, 0, x), BASELINES), load(baselines, (y, 0, x), BASELINES)
                for field in range(BASELINES):
                    store(baselines, (y, field, x), usual[field] + step * (now[field] + _TINY - usual[field]))
            color = load(measures, (y, COLOR, x), 3)
            moved = motion(color, past) + _TINY
            signed = color[0] - load(measures, (y, KNOWN_COLOR, x)) + _TINY
            recent = past[RECENT_MOTION] + steps[1] * (moved - past[RECENT_MOTION])
            flicker = past[FLICKER] + steps[2] * (moved - past[FLICKER])
            drift = past[DRIFT] + steps[3] * (signed - past[DRIFT])
            store(history, (y, 0, x), (*color, recent, flicker, drift, samples))


@kernel
def pixel_rates(
    rates: Array, cells: Array, rows: Array, factor: Scalar, most: Scalar, queue: int, start: int, stop: int
) -> None:
    """For each pixel in `rows`, `factor` times its cell's rate, up to `most`."""
    stop = distribute(queue, start, stop)
    for i in range(start, stop):
        source, target = cells[rows[i] // 2], rates[i]
        for x in range(len(source)):
            target[2 * x] = target[2 * x + 1] = min(factor * source[x], most)
