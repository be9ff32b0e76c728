"""The network's input: how a frame differs from the background, on cells of 2 x 2 pixels.

The features are `pairs`. Each difference comes with its running mean, so that a difference can mean nothing
on water and much on a wall. No feature has a direction: mirroring or turning the frames only mirrors or
turns the map of each feature.
"""

import numpy as np

from bgsub_kernels import pairs
from bgsub_kernels.cells import (
    BASELINES,
    CHROMA,
    DIFFERENCE,
    DRIFT,
    FLAGGED,
    FLICKER,
    HISTORY,
    MEASURES,
    RECENT_MOTION,
    SAMPLES,
    TEXTURE,
    motion,
    youth,
)
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, log, sigmoid
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, following, preceding, sqrt, where
from bgsub_kernels.planes import NEUTRAL
from bgsub_kernels.rows import load, load_pairs, load_sums, prefetch, store, within
from bgsub_kernels.threads import distribute
from bgsub_kernels.tiles import any_active, tile_at

NAMES = (
    *("likelihood", "surprise", "gain", "signed difference"),
    *("difference", "chroma", "texture", "gradient match"),
    *("gradient", "background gradient", "colour edge", "spread"),
    *("baseline difference", "baseline chroma", "baseline texture", "baseline flagged"),
    *("motion", "recent motion", "flicker", "drift"),
    *("background luma", "background saturation", "youth", "novelty"),
)
FEATURES = len(NAMES)
_PAIRS = FEATURES // 2

# Nats. A log-likelihood ratio counts within these bounds; the next MOST_SURPRISE above them are surprise.
LEAST_RATIO, MOST_RATIO, MOST_SURPRISE = -12, 6, 40
# Grey levels added before a ratio of two lumas is taken, since the darkest are mostly noise.
BLACK = 8
# Squared grey levels. Gradients with less energy than this are noise, and match nothing.
FLAT = 30
# Pixels. A leaf or a shaken edge may have come from this far outside a cell.
REACH = 3


@inline
def _beside(planes: Array, top: int, low: int, channel: int, x: int, left: Lanes, right: Lanes) -> Lanes:
    """From the sums of each cell's `left` and `right` columns, the sums of the columns just outside it."""
    before, after = np.uint64(max(2 * x - 1, 0)), np.uint64(min(2 * (x + WIDTH), planes.shape[2] - 1))
    upper, lower = np.uint64(top), np.uint64(low)
    return (
        preceding(right, np.int32(planes[upper, channel, before] + planes[lower, channel, before])),
        following(left, np.int32(planes[upper, channel, after] + planes[lower, channel, after])),
    )


@inline
def _cell(planes: Array, top: int, low: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    """The mean Y, Cb and Cr; luma's four steps within the cell and four across its sides; chroma's edge."""
    prefetch(planes, (top + 2, 1, 2 * x), 2)
    prefetch(planes, (low + 2, 0, 2 * x), 3)
    prefetch(planes, (low + 3, 0, 2 * x), 3)
    upper, lower = load_pairs(planes, (top, 0, 2 * x), 3), load_pairs(planes, (low, 0, 2 * x), 3)
    above = load_sums(planes, (max(top - 1, 0), 0, 2 * x), 3)
    below = load_sums(planes, (min(low + 1, len(planes) - 1), 0, 2 * x), 3)
    a, b, c, d = upper[0], upper[1], lower[0], lower[1]
    left, right = _beside(planes, top, low, 0, x, a + c, b + d)
    across = (a + c - left) * 0.5, (b + d - right) * 0.5, (a + b - above[0]) * 0.5, (c + d - below[0]) * 0.5
    blues, reds = (upper[2] + lower[2], upper[3] + lower[3]), (upper[4] + lower[4], upper[5] + lower[5])
    left, right = _beside(planes, top, low, 1, x, blues[0], blues[1])
    edge = abs(right - left) + abs(below[1] - above[1])
    left, right = _beside(planes, top, low, 2, x, reds[0], reds[1])
    edge += abs(right - left) + abs(below[2] - above[2])
    color = (a + c + (b + d)) * 0.25, (blues[0] + blues[1]) * 0.25, (reds[0] + reds[1]) * 0.25
    return color, (b - a, d - c, c - a, d - b, *across), edge * 0.5


@inline
def _mean_product(a: Lanes, b: Lanes) -> Lanes:
    inside = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    return (inside + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] + a[7] * b[7]) * 0.25


@inline
def _mean_ratio(ratios: Lanes, low: int, high: int) -> Lanes:
    """The cell's mean log-likelihood ratio in nats, each pixel's clipped."""
    (a, b), (c, d) = ratios
    low, high = low * LOG_ODDS_UNIT, high * LOG_ODDS_UNIT
    return (clip(a, low, high) + clip(b, low, high) + clip(c, low, high) + clip(d, low, high)) * (
        0.25 / LOG_ODDS_UNIT
    )


@inline
def _chroma_change(color: Lanes, known: Lanes, gain: Lanes) -> Lanes:
    """Less light fades a colour in proportion, which does not count."""
    _, known_blue, known_red = known
    blue, red = color[1] - known_blue, color[2] - known_red
    fade = 1 - min(gain, 1.5)
    return min(
        abs(blue) + abs(red),
        abs(blue + fade * (known_blue - NEUTRAL)) + abs(red + fade * (known_red - NEUTRAL)),
    )


@inline
def _extremes(background: Array, y: int, down: Array, out: Array) -> None:
    """Each channel's least and most within REACH of the 2 x 2 pixels from (y, x) on. `down` is scratch."""
    height, width = len(background), np.uint64(background.shape[2])
    for channel in range(3):
        rows = background[:, channel]
        for x in range(width):
            least = most = rows[y, x]
            for dy in range(-REACH, REACH + 2):
                value = rows[np.uint64(min(max(y + dy, 0), height - 1)), x]
                least, most = min(least, value), max(most, value)
            down[0, x + np.uint64(REACH)], down[1, x + np.uint64(REACH)] = least, most
        for x in range(REACH + 1):
            for side in range(2):
                down[side, x], down[side, -1 - x] = down[side, REACH], down[side, -2 - REACH]
        for x in range(width):
            least, most = down[0, x], down[1, x]
            for dx in range(1, 2 * REACH + 2):
                least, most = min(least, down[0, x + np.uint64(dx)]), max(most, down[1, x + np.uint64(dx)])
            out[0, channel, x], out[1, channel, x] = least, most


@inline
def _novelty(color: Lanes, extremes: Array, x: int) -> Lanes:
    """How far a colour lies beyond all of the background nearby, so that no swaying has brought it."""
    least, most = load_pairs(extremes, (0, 0, 2 * x), 3), load_pairs(extremes, (1, 0, 2 * x), 3)
    luma = max(max(least[0] - color[0], color[0] - most[0]), 0)
    blue = max(max(least[2] - color[1], color[1] - most[2]), 0)
    return luma + blue + max(max(least[4] - color[2], color[2] - most[4]), 0)


@inline
def _level(value: Lanes) -> Lanes:
    """Grey levels on a logarithmic scale, on which a ratio of two is a difference."""
    return log(1 + value)


@inline
def _put(features: Array, y: int, pair: int, x: int, first: Lanes, second: Lanes) -> None:
    pairs.store(features, pairs.offset(features, y, pair, x), pairs.packed(first, second))


@kernel
def describe(
    planes: Array,
    background: Array,
    blurred: Array,
    ratio: Array,
    baselines: Array,
    history: Array,
    tiles: Array,
    measures: Array,
    features: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """In active tiles, fill `measures`, and `features` in the order of NAMES.

    `blurred` is the background as blurred as the frame, and `ratio` the int16 log-likelihood ratio.
    """
    stop = distribute(queue, start, stop)
    width, pixels = measures.shape[2], planes.shape[2]
    down, extremes = np.empty((2, pixels + 2 * REACH + 1), np.uint8), np.empty((2, 3, pixels), np.uint8)
    for y in range(start, stop):
        top, low = 2 * y, min(2 * y + 1, len(planes) - 1)
        if not any_active(tiles, y):
            continue
        _extremes(background, top, down, extremes)
        for column in range(0, width, WIDTH):
            if not tile_at(tiles, y, column):
                continue
            x = within(column, width)
            prefetch(measures, (y + 1, 0, x), MEASURES)
            prefetch(features, (y + 1, 0, x), _PAIRS)
            color, new, edge = _cell(planes, top, low, x)
            known, old, known_edge = _cell(blurred, top, low, x)
            new_new, old_old, new_old = (
                _mean_product(new, new),
                _mean_product(old, old),
                _mean_product(new, old),
            )
            gain, signed = (color[0] + BLACK) / (known[0] + BLACK), color[0] - known[0]
            texture = sqrt(max(new_new - 2 * gain * new_old + gain * gain * old_old, 0))
            _put(features, y, 3, x, _level(texture), 4 * new_old / (new_new + old_old + FLAT))
            _put(features, y, 4, x, _level(sqrt(new_new)), _level(sqrt(old_old)))
            sigma = (load_sums(blurred, (top, 3, 2 * x)) + load_sums(blurred, (low, 3, 2 * x))) * (1 / 16)
            _put(features, y, 5, x, _level(edge) - _level(known_edge), _level(sigma))

            chroma = _chroma_change(color, known, gain)
            difference = abs(signed) + 2 * chroma
            _put(features, y, 1, x, 2 * log(gain), where(signed < 0, -1, 1) * _level(0.5 * abs(signed)))
            _put(features, y, 2, x, _level(difference), _level(chroma))
            saturation = _level(abs(known[1] - NEUTRAL) + abs(known[2] - NEUTRAL))
            _put(features, y, 10, x, known[0] * (1 / 64), saturation)

            prefetch(ratio, (top + 2, 2 * x), 2)
            ratios = load_pairs(ratio, (top, 2 * x)), load_pairs(ratio, (low, 2 * x))
            likelihood = _mean_ratio(ratios, LEAST_RATIO, MOST_RATIO)
            surprise = _mean_ratio(ratios, MOST_RATIO, MOST_RATIO + MOST_SURPRISE) - MOST_RATIO
            _put(features, y, 0, x, 0.25 * likelihood, _level(0.15 * surprise))
            flagged = sigmoid(0.5 * likelihood + 1.5)
            store(measures, (y, 0, x), (difference, chroma, texture, flagged, *color, *known))

            prefetch(history, (y + 1, 0, x), HISTORY)
            past = load(history, (y, 0, x), HISTORY)
            _put(features, y, 8, x, _level(motion(color, past)), _level(past[RECENT_MOTION]))
            _put(features, y, 9, x, _level(past[FLICKER]), _level(abs(past[DRIFT])))
            _put(features, y, 11, x, 2 * youth(past[SAMPLES]), _level(_novelty(color, extremes, x)))

            prefetch(baselines, (y + 1, 0, x), BASELINES)
            usual = load(baselines, (y, 0, x), BASELINES)
            _put(features, y, 6, x, _level(usual[DIFFERENCE]), _level(usual[CHROMA]))
            _put(features, y, 7, x, _level(usual[TEXTURE]), _level(40 * usual[FLAGGED]))
