"""The network's input: how a frame differs from the background, on cells of 2 x 2 pixels.

Arrays of cells are float32 `[y, field, x]`. `measure` compares the two pictures, and `encode` puts that
beside each cell's running means, so that a difference which means nothing on water can mean much on a wall.
"""

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, exp, log, sigmoid
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, sqrt, where
from bgsub_kernels.planes import NEUTRAL
from bgsub_kernels.rows import load, load_pairs, prefetch, store, within

# The measures of a cell. The first BASELINES also have a running mean over the time that it was background.
DIFFERENCE, CHROMA, TEXTURE, FLAGGED = range(4)
COLOR, KNOWN_COLOR = 4, 7  # Y, Cb and Cr each: the frame's, and the background's
MATCH, GRADIENT, KNOWN_GRADIENT, COLOR_EDGE, LIKELIHOOD, SURPRISE, SPREAD, NOVELTY = range(10, 18)
BASELINES, MEASURES = 4, 18

# A cell's history: its last Y, Cb and Cr; its change from frame to frame, averaged briefly and for long;
# its signed difference from the background, averaged briefly, in which noise cancels; and the number of
# frames that its background rests on.
LAST_COLOR, RECENT_MOTION, FLICKER, DRIFT, SAMPLES = 0, 3, 4, 5, 6
HISTORY = 7

NAMES = (
    *("likelihood", "surprise", "gain", "signed difference"),
    *("difference", "chroma", "texture", "gradient match"),
    *("gradient", "background gradient", "colour edge", "spread"),
    *("baseline difference", "baseline chroma", "baseline texture", "baseline flagged"),
    *("motion", "recent motion", "flicker", "drift"),
    *("background luma", "background saturation", "youth", "novelty"),
)
FEATURES = len(NAMES)

# Nats. A log-likelihood ratio counts within these bounds; the next MOST_SURPRISE above them are surprise.
LEAST_RATIO, MOST_RATIO, MOST_SURPRISE = -12, 6, 40
# Grey levels added before a ratio of two lumas is taken, since the darkest are mostly noise.
BLACK = 8
# Squared grey levels. Gradients with less energy than this are noise, and match nothing.
FLAT = 30
# Frames. A background that rests on no more than about this many is young, and may well be wrong.
YOUNG = 12


@inline
def _cell(planes: Array, top: int, low: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    """The mean Y, Cb and Cr; luma's steps right and down from each of the four pixels; and chroma's edge."""
    prefetch(planes, (top + 2, 1, 2 * x), 2)
    prefetch(planes, (low + 2, 0, 2 * x), 3)
    prefetch(planes, (low + 3, 0, 2 * x), 3)
    upper, lower = load_pairs(planes, (top, 0, 2 * x), 3), load_pairs(planes, (low, 0, 2 * x), 3)
    right = load_pairs(planes, (top, 0, 2 * x + 1), 3)
    below = load_pairs(planes, (min(low + 1, len(planes) - 1), 0, 2 * x), 3)
    a, b, c, d = upper[0], upper[1], lower[0], lower[1]
    blue, red = upper[2] + upper[3] + lower[2] + lower[3], upper[4] + upper[5] + lower[4] + lower[5]
    right_of_d = load_pairs(planes, (low, 0, 2 * x + 1))[1]
    steps = b - a, right[1] - b, d - c, right_of_d - d, c - a, d - b, below[0] - c, below[1] - d
    edge = abs(right[3] - upper[2]) + abs(right[5] - upper[4])
    edge += abs(below[2] - upper[2]) + abs(below[4] - upper[4])
    return ((a + b + c + d) * 0.25, blue * 0.25, red * 0.25), steps, edge


@inline
def _mean_product(a: Lanes, b: Lanes) -> Lanes:
    across = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    return (across + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] + a[7] * b[7]) * 0.25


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
def _beyond(value: Lanes, least: Lanes, most: Lanes) -> Lanes:
    return max(max(least - value, value - most), 0)


@kernel
def measure(
    planes: Array,
    background: Array,
    least: Array,
    most: Array,
    ratio: Array,
    measures: Array,
    start: int,
    stop: int,
) -> None:
    """Fill `measures` from a frame, the background, and their int16 log-likelihood ratio.

    `least` and `most` are the background's extremes around each pixel. A colour beyond them is novel: no
    swaying or shaking has brought it from nearby.
    """
    width = measures.shape[2]
    for y in range(start, stop):
        top, low = 2 * y, min(2 * y + 1, len(planes) - 1)
        for column in range(0, width, WIDTH):
            x = within(column, width)
            color, new, edge = _cell(planes, top, low, x)
            known, old, known_edge = _cell(background, top, low, x)
            gain = (color[0] + BLACK) / (known[0] + BLACK)
            chroma = _chroma_change(color, known, gain)
            difference = abs(color[0] - known[0]) + 2 * chroma

            new_new, old_old = _mean_product(new, new), _mean_product(old, old)
            new_old = _mean_product(new, old)
            texture = sqrt(max(new_new - 2 * gain * new_old + gain * gain * old_old, 0))
            match = 2 * new_old / (new_new + old_old + FLAT)

            prefetch(measures, (y + 1, 0, x), MEASURES)
            prefetch(ratio, (top + 2, 2 * x), 2)
            ratios = load_pairs(ratio, (top, 2 * x)), load_pairs(ratio, (low, 2 * x))
            likelihood = _mean_ratio(ratios, LEAST_RATIO, MOST_RATIO)
            surprise = _mean_ratio(ratios, MOST_RATIO, MOST_RATIO + MOST_SURPRISE) - MOST_RATIO
            flagged = sigmoid(0.5 * likelihood + 1.5)
            sigma = load_pairs(background, (top, 3, 2 * x))[0] * 0.25

            below, above = load_pairs(least, (top, 0, 2 * x), 3), load_pairs(most, (top, 0, 2 * x), 3)
            novelty = _beyond(color[0], below[0], above[0]) + _beyond(color[1], below[2], above[2])
            novelty += _beyond(color[2], below[4], above[4])

            store(measures, (y, 0, x), (difference, chroma, texture, flagged, *color, *known))
            edges = match, sqrt(new_new), sqrt(old_old), _level(edge) - _level(known_edge)
            store(measures, (y, MATCH, x), (*edges, likelihood, surprise, sigma, novelty))


@inline
def _level(value: Lanes) -> Lanes:
    """Grey levels on a logarithmic scale, on which a ratio of two is a difference."""
    return log(1 + value)


@inline
def motion(color: Lanes, last: Lanes) -> Lanes:
    """How much a cell has changed since the last frame, in grey levels."""
    return abs(color[0] - last[0]) + abs(color[1] - last[1]) + abs(color[2] - last[2])


@inline
def youth(samples: Lanes) -> Lanes:
    return exp(max(samples * (-1 / YOUNG), -20))


@kernel
def encode(measures: Array, baselines: Array, history: Array, features: Array, start: int, stop: int) -> None:
    """Fill `features` in the order of NAMES, each within a few units. None is the frame's own colour."""
    width = measures.shape[2]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(measures, (y + 1, 0, x), MEASURES)
            prefetch(baselines, (y + 1, 0, x), BASELINES)
            prefetch(history, (y + 1, 0, x), HISTORY)
            prefetch(features, (y + 1, 0, x), FEATURES)
            # Four at a time, which is as many as the registers hold.
            color, known = load(measures, (y, COLOR, x), 3), load(measures, (y, KNOWN_COLOR, x), 3)
            likelihood, surprise, sigma, novelty = load(measures, (y, LIKELIHOOD, x), 4)
            gain, signed = log((color[0] + BLACK) / (known[0] + BLACK)), color[0] - known[0]
            signed = where(signed < 0, -1, 1) * _level(0.5 * abs(signed))
            store(features, (y, 0, x), (0.25 * likelihood, _level(0.15 * surprise), 2 * gain, signed))
            difference, chroma, texture = load(measures, (y, 0, x), 3)
            match, gradient, known_gradient, edge = load(measures, (y, MATCH, x), 4)
            store(features, (y, 4, x), (_level(difference), _level(chroma), _level(texture), 2 * match))
            store(features, (y, 8, x), (_level(gradient), _level(known_gradient), edge, _level(sigma)))
            a, b, c, d = load(baselines, (y, 0, x), BASELINES)
            store(features, (y, 12, x), (_level(a), _level(b), _level(c), _level(40 * d)))
            moved = motion(color, load(history, (y, LAST_COLOR, x), 3))
            recent, flicker, drift, samples = load(history, (y, RECENT_MOTION, x), 4)
            store(features, (y, 16, x), (_level(moved), _level(recent), _level(flicker), _level(abs(drift))))
            saturation = _level(abs(known[1] - NEUTRAL) + abs(known[2] - NEUTRAL))
            store(
                features, (y, 20, x), (known[0] * (1 / 64), saturation, 2 * youth(samples), _level(novelty))
            )
