"""The cues of the context stage, one value of each for every cell of 2 x 2 pixels.

Arrays of cells are float32 `[y, field, x]`. Several cues set a measure against its usual level in
that cell, so that a difference which means nothing on water can mean much on a wall.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, log, sigmoid
from bgsub_kernels.jit import Array, Scalar, inline, kernel, widest_vectors
from bgsub_kernels.planes import NEUTRAL

# Measures of a cell. The first USUAL of them also have a running mean over the time that it was background.
DIFFERENCE, CHROMA, TEXTURE, FLAGGED, LUMA, MATCH = range(6)
USUAL, MEASURES = 4, 6

NAMES = (
    "likelihood",
    "surprise",
    "doubt",
    "speck",
    "chroma",
    "texture",
    "correlation",
    "darker",
    "unlike_shadow",
    "restless",
    "often",
)
COUNT = len(NAMES)

# A log-likelihood ratio counts within these bounds; what is above them is surprise.
LEAST_RATIO, MOST_RATIO = -12, 6

# Means over a cell. SEEN and KNOWN start the frame's and the background's Y, Cb and Cr.
_SEEN, _KNOWN, _RATIO, _SURPRISE, _SEEN_EDGE, _KNOWN_EDGE, _BOTH_EDGE = 0, 3, 6, 7, 8, 9, 10
_MEANS = 11


@kernel
def describe(
    planes: Array,
    look: Array,
    ratio: Array,
    crowd: Array,
    usual: Array,
    noise: Scalar,
    weights: Array,
    sums: Array,
    measures: Array,
    shade: Array,
    start: int,
    stop: int,
) -> None:
    """From a frame, the background and their log-likelihood ratio: sums[i] = weights[i] . cues.

    `crowd` is the share of flagged pixels around each cell, from 0 to 255. Also fills `measures`, and `shade` with 255 where a cell looks like background in shadow.
    """
    widest_vectors()
    width = measures.shape[2]
    pairs, mean = np.empty((_MEANS, 2 * width), f32), np.empty((_MEANS, width), f32)
    cues = np.empty((COUNT, width), f32)
    for y in range(start, stop):
        _add_two_rows(planes, look, ratio, 2 * y, pairs)
        for field in range(_MEANS):
            for x in range(width):
                mean[field, x] = f32(0.25) * (pairs[field, 2 * x] + pairs[field, 2 * x + 1])
        _measure(mean, measures[y], shade[y])
        _judge(mean, measures[y], crowd[y], usual[y], noise, cues)
        for i in range(len(weights)):
            for x in range(width):
                total = f32(0)
                for cue in range(COUNT):
                    total += weights[i, cue] * cues[cue, x]
                sums[i, y, x] = total


@inline
def _add_two_rows(planes: Array, look: Array, ratio: Array, top: int, pairs: Array) -> None:
    widest_vectors()
    height, _, width = planes.shape
    low, next_ = min(top + 1, height - 1), min(top + 2, height - 1)
    for channel in range(3):
        for x in range(width):
            pairs[_SEEN + channel, x] = f32(planes[top, channel, x]) + f32(planes[low, channel, x])
            pairs[_KNOWN + channel, x] = f32(look[top, channel, x]) + f32(look[low, channel, x])
    for x in range(width):
        upper, lower = (
            f32(ratio[top, x]) * f32(1 / LOG_ODDS_UNIT),
            f32(ratio[low, x]) * f32(1 / LOG_ODDS_UNIT),
        )
        pairs[_RATIO, x] = clip(upper, LEAST_RATIO, MOST_RATIO) + clip(lower, LEAST_RATIO, MOST_RATIO)
        pairs[_SURPRISE, x] = clip(upper - f32(MOST_RATIO), 0, 40) + clip(lower - f32(MOST_RATIO), 0, 40)
    for x in range(width - 1):
        a, b, c, d = _gradients(planes, top, low, next_, x)
        e, f, g, h = _gradients(look, top, low, next_, x)
        pairs[_SEEN_EDGE, x] = a * a + b * b + c * c + d * d
        pairs[_KNOWN_EDGE, x] = e * e + f * f + g * g + h * h
        pairs[_BOTH_EDGE, x] = a * e + b * f + c * g + d * h
    pairs[_SEEN_EDGE, width - 1] = pairs[_KNOWN_EDGE, width - 1] = pairs[_BOTH_EDGE, width - 1] = 0
    for field in range(_MEANS):  # an odd width leaves the last cell with one column
        pairs[field, -1] = pairs[field, width - 1]


@inline
def _gradients(
    planes: Array, top: int, low: int, next_: int, x: int
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    """Luma's steps to the right and downwards, from two pixels of one column."""
    upper, lower = f32(planes[top, 0, x]), f32(planes[low, 0, x])
    rightwards = f32(planes[top, 0, x + 1]) - upper, f32(planes[low, 0, x + 1]) - lower
    return rightwards[0], rightwards[1], lower - upper, f32(planes[next_, 0, x]) - lower


@inline
def _gain(mean: Array, x: int) -> Scalar:
    """How much brighter the cell is than its background."""
    return (mean[_SEEN, x] + f32(8)) / (mean[_KNOWN, x] + f32(8))


@inline
def _measure(mean: Array, measures: Array, shade: Array) -> None:
    widest_vectors()
    width = measures.shape[1]
    for x in range(width):
        blue, red = mean[_SEEN + 1, x] - mean[_KNOWN + 1, x], mean[_SEEN + 2, x] - mean[_KNOWN + 2, x]
        # Less light fades a colour in proportion, which is no change of chroma.
        fade = f32(1) - min(_gain(mean, x), f32(1.5))
        faded_blue = blue + fade * (mean[_KNOWN + 1, x] - f32(NEUTRAL))
        faded_red = red + fade * (mean[_KNOWN + 2, x] - f32(NEUTRAL))
        chroma = min(abs(blue) + abs(red), abs(faded_blue) + abs(faded_red))
        measures[CHROMA, x] = chroma
        measures[DIFFERENCE, x] = abs(mean[_SEEN, x] - mean[_KNOWN, x]) + f32(2) * chroma
    for x in range(width):
        gain, seen, known, both = (
            _gain(mean, x),
            mean[_SEEN_EDGE, x],
            mean[_KNOWN_EDGE, x],
            mean[_BOTH_EDGE, x],
        )
        measures[TEXTURE, x] = np.sqrt(max(seen - f32(2) * gain * both + gain * gain * known, f32(0)))
        measures[MATCH, x] = f32(2) * both / (seen + known + f32(30))
    for x in range(width):
        measures[FLAGGED, x] = sigmoid(f32(0.5) * mean[_RATIO, x] + f32(1.5))
        measures[LUMA, x] = mean[_SEEN, x]
    for x in range(width):
        seen, known = mean[_SEEN, x], mean[_KNOWN, x]
        dimmed = (seen > f32(0.15) * known) & (seen < f32(0.93) * known) & (measures[FLAGGED, x] > f32(0.05))
        shade[x] = np.uint8(255) if dimmed & (measures[CHROMA, x] < f32(16)) else np.uint8(0)


@inline
def _judge(mean: Array, measures: Array, crowd: Array, usual: Array, noise: Scalar, cues: Array) -> None:
    """The cues, in the order of NAMES, each scaled to a range of a few units."""
    widest_vectors()
    width, one = cues.shape[1], f32(1)
    for x in range(width):
        cues[0, x] = f32(0.25) * mean[_RATIO, x]
        cues[1, x] = log(one + f32(0.15) * mean[_SURPRISE, x])
        cues[2, x] = f32(8) * measures[FLAGGED, x] * (one - measures[FLAGGED, x])
    for field in (DIFFERENCE, CHROMA, TEXTURE):
        for x in range(width):
            cues[3 + field, x] = log(one + measures[field, x] / (usual[field, x] + noise))
    for x in range(width):
        cues[3, x] = max(cues[3, x] - one, f32(0)) * max(f32(2) - f32(crowd[x]) * f32(1 / 32), f32(0))
    for x in range(width):
        cues[6, x] = f32(4) * measures[MATCH, x] * measures[FLAGGED, x]
        cues[10, x] = often = log(one + f32(40) * usual[FLAGGED, x])
        cues[9, x] = often * measures[FLAGGED, x]
    for x in range(width):
        brighter = log(_gain(mean, x))
        cues[7, x] = f32(2) * clip(-brighter, 0, 1.2)
        cues[8, x] = f32(3) * (clip(brighter, 0, 0.5) + clip(-brighter - f32(0.7), 0, 0.7))
