"""The cues of the context stage, one value of each for every cell of 2 x 2 pixels.

Arrays of cells are float32 `[y, field, x]`. Most cues set a measure against its usual level in that
cell, so that a difference which means nothing on water can mean much on a wall.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, log, sigmoid, to_level
from bgsub_kernels.jit import Array, Scalar, inline, kernel, widest_vectors

# Measures. The first USUAL of them also have a running mean over the frames in which the cell was background.
DIFFERENCE, CHROMA, TEXTURE, MOTION, FLAGGED, SEEN, KNOWN, MATCH = 0, 1, 2, 3, 4, 5, 8, 11
USUAL, MEASURES = 5, 12

NAMES = (
    "likelihood",
    "surprise",
    "difference",
    "chroma",
    "texture",
    "correlation",
    "edges",
    "unlike_shadow",
    "dark",
    "motion",
    "spread",
    "usual_motion",
    "restless",
    "pncc",
    "closed",
)
COUNT = len(NAMES)

# Means over a cell: the frame's and the background's Y, Cb and Cr, then sums that `_add_row` explains.
_SEEN, _KNOWN, _RATIO, _SURPRISE, _SPREAD, _MOTION, _SEEN_EDGE, _KNOWN_EDGE, _BOTH_EDGE = 0, 3, *range(6, 13)
_SUMS = 13


@inline
def _sum_rows(planes: Array, previous: Array, look: Array, ratio: Array, top: int, sums: Array) -> None:
    """Add up two rows of pixels. Gradients are the differences to the right and downwards."""
    height, _, width = planes.shape
    low, next_ = min(top + 1, height - 1), min(top + 2, height - 1)
    for channel in range(3):
        for x in range(width):
            sums[_SEEN + channel, x] = f32(np.int32(planes[top, channel, x] + planes[low, channel, x]))
        for x in range(width):
            sums[_KNOWN + channel, x] = f32(np.int32(look[top, channel, x] + look[low, channel, x]))
    for x in range(width):
        upper, lower = f32(ratio[top, x]) * f32(1 / LOG_ODDS_UNIT), f32(ratio[low, x]) * f32(1 / LOG_ODDS_UNIT)
        sums[_RATIO, x] = clip(upper, -12, 6) + clip(lower, -12, 6)
        sums[_SURPRISE, x] = clip(upper - f32(6), 0, 40) + clip(lower - f32(6), 0, 40)
    for x in range(width):
        sums[_SPREAD, x] = f32(np.int32(look[top, 3, x] + look[low, 3, x])) * f32(0.25)
        moved = abs(f32(planes[top, 0, x]) - f32(previous[top, 0, x]))
        sums[_MOTION, x] = moved + abs(f32(planes[low, 0, x]) - f32(previous[low, 0, x]))
    for x in range(width - 1):
        a, b, c, d = _gradients(planes, top, low, next_, x)
        e, f, g, h = _gradients(look, top, low, next_, x)
        sums[_SEEN_EDGE, x] = a * a + b * b + c * c + d * d
        sums[_KNOWN_EDGE, x] = e * e + f * f + g * g + h * h
        sums[_BOTH_EDGE, x] = a * e + b * f + c * g + d * h
    if width % 2:
        sums[:, width] = sums[:, width - 1]


@inline
def _gradients(planes: Array, top: int, low: int, next_: int, x: int) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    upper, lower = f32(planes[top, 0, x]), f32(planes[low, 0, x])
    return (
        f32(planes[top, 0, x + 1]) - upper,
        f32(planes[low, 0, x + 1]) - lower,
        lower - upper,
        f32(planes[next_, 0, x]) - lower,
    )


@inline
def _measure(mean: Array, out: Array, shade: Array) -> None:
    for x in range(out.shape[1]):
        gain = (mean[_SEEN, x] + f32(8)) / (mean[_KNOWN, x] + f32(8))
        blue, red = mean[_SEEN + 1, x] - mean[_KNOWN + 1, x], mean[_SEEN + 2, x] - mean[_KNOWN + 2, x]
        fade = f32(1) - min(gain, f32(1.5))
        relit = abs(blue + fade * (mean[_KNOWN + 1, x] - f32(128))) + abs(red + fade * (mean[_KNOWN + 2, x] - f32(128)))
        chroma = min(abs(blue) + abs(red), relit)
        flagged = sigmoid(f32(0.5) * mean[_RATIO, x] + f32(1.5))
        out[CHROMA, x], out[FLAGGED, x] = chroma, flagged
        out[DIFFERENCE, x] = abs(mean[_SEEN, x] - mean[_KNOWN, x]) + f32(2) * chroma
        shaded = (gain > 0.2) & (gain < 0.93) & (chroma < 12) & (flagged > 0.05)
        shade[x] = np.uint8(255) if shaded else np.uint8(0)
    for x in range(out.shape[1]):
        gain = (mean[_SEEN, x] + f32(8)) / (mean[_KNOWN, x] + f32(8))
        seen, known, both = mean[_SEEN_EDGE, x], mean[_KNOWN_EDGE, x], mean[_BOTH_EDGE, x]
        out[TEXTURE, x] = np.sqrt(max(seen - f32(2) * gain * both + gain * gain * known, f32(0)))
        out[MATCH, x] = f32(2) * both / (seen + known + f32(30))
        out[MOTION, x] = mean[_MOTION, x]
    for field in range(6):
        for x in range(out.shape[1]):
            out[SEEN + field, x] = mean[_SEEN + field, x]


@inline
def _judge(mean: Array, measures: Array, usual: Array, noise: Scalar, cues: Array) -> None:
    width, one = cues.shape[1], f32(1)
    for x in range(width):
        cues[0, x] = f32(0.25) * mean[_RATIO, x]
        cues[1, x] = log(one + f32(0.15) * mean[_SURPRISE, x])
        cues[10, x] = log(mean[_SPREAD, x] + f32(2))
    for x in range(width):
        cues[2, x] = log(one + measures[DIFFERENCE, x] / (usual[DIFFERENCE, x] + f32(1.5) * noise))
        cues[3, x] = log(one + measures[CHROMA, x] / (usual[CHROMA, x] + noise))
    for x in range(width):
        cues[4, x] = log(one + measures[TEXTURE, x] / (usual[TEXTURE, x] + noise))
        cues[5, x] = f32(3) * measures[MATCH, x]
    for x in range(width):
        edges = log((mean[_SEEN_EDGE, x] + f32(16)) / (mean[_KNOWN_EDGE, x] + f32(16)))
        cues[6, x] = f32(0.5) * edges * measures[FLAGGED, x]
        cues[13, x] = f32(4) * measures[MATCH, x] * measures[FLAGGED, x]
    for x in range(width):
        brighter = log((mean[_SEEN, x] + f32(8)) / (mean[_KNOWN, x] + f32(8)))
        cues[7, x] = f32(3) * (clip(brighter, 0, 0.5) + clip(-brighter - f32(0.7), 0, 0.7))
        cues[8, x] = f32(2) * clip(-brighter, 0, 1.2)
    for x in range(width):
        cues[9, x] = log(one + measures[MOTION, x] / (usual[MOTION, x] + noise))
        cues[11, x] = log(usual[MOTION, x] + f32(2))
        cues[12, x] = log(one + f32(40) * usual[FLAGGED, x]) * measures[FLAGGED, x]


@kernel
def describe(
    planes: Array,
    previous: Array,
    look: Array,
    ratio: Array,
    usual: Array,
    noise: Scalar,
    measures: Array,
    cues: Array,
    shade: Array,
    start: int,
    stop: int,
) -> None:
    """Fill `measures`, `cues` and `shade` from a frame, the one before, the background and their log-ratio."""
    widest_vectors()
    width = cues.shape[2]
    sums, mean = np.zeros((_SUMS, 2 * width), np.float32), np.empty((_SUMS, width), np.float32)
    for y in range(start, stop):
        _sum_rows(planes, previous, look, ratio, 2 * y, sums)
        for field in range(_SUMS):
            for x in range(width):
                mean[field, x] = f32(0.25) * (sums[field, 2 * x] + sums[field, 2 * x + 1])
        _measure(mean, measures[y], shade[y])
        _judge(mean, measures[y], usual[y], noise, cues[y])
