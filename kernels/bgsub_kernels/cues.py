"""The cues of the context stage, one value of each for every cell of 2 x 2 pixels.

Arrays of cells are float32 `[y, field, x]`. Several cues set a measure against its usual level in
that cell, so that a difference which means nothing on water can mean much on a wall.
"""

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, log, sigmoid
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, spread, sqrt, where
from bgsub_kernels.planes import NEUTRAL
from bgsub_kernels.rows import load, load_pairs, prefetch, store, within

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
# A speck counts only if few are flagged in this many cells squared around it.
CROWD = 15


@inline
def _cell(planes: Array, top: int, low: int, x: int) -> tuple[Lanes, Lanes]:
    """The mean Y, Cb and Cr; and luma's steps to the right and downwards from each of the four pixels."""
    prefetch(planes, (top + 2, 1, 2 * x), 2)
    prefetch(planes, (low + 2, 0, 2 * x), 3)
    prefetch(planes, (low + 3, 0, 2 * x), 1)
    upper, lower = load_pairs(planes, (top, 0, 2 * x), 3), load_pairs(planes, (low, 0, 2 * x), 3)
    a, b, c, d = upper[0], upper[1], lower[0], lower[1]
    blue, red = upper[2] + upper[3] + lower[2] + lower[3], upper[4] + upper[5] + lower[4] + lower[5]
    right_of_b = load_pairs(planes, (top, 0, 2 * x + 1))[1]
    right_of_d = load_pairs(planes, (low, 0, 2 * x + 1))[1]
    below_c, below_d = load_pairs(planes, (min(low + 1, len(planes) - 1), 0, 2 * x))
    steps = b - a, right_of_b - b, d - c, right_of_d - d, c - a, d - b, below_c - c, below_d - d
    return ((a + b + c + d) * 0.25, blue * 0.25, red * 0.25), steps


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
def _chroma_change(color: Lanes, old_color: Lanes, gain: Lanes) -> Lanes:
    """Less light fades a colour in proportion, which does not count."""
    _, old_blue, old_red = old_color
    blue, red = color[1] - old_blue, color[2] - old_red
    fade = 1 - min(gain, 1.5)
    return min(
        abs(blue) + abs(red), abs(blue + fade * (old_blue - NEUTRAL)) + abs(red + fade * (old_red - NEUTRAL))
    )


@inline
def _unusual(measure: Lanes, usual: Lanes, noise: Scalar) -> Lanes:
    return log(1 + measure / (usual + noise))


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

    `crowd` is the number of flagged cells among the CROWD x CROWD around each. Also fills `measures`,
    and `shade` with 255 where a cell looks like background in shadow.
    """
    width = measures.shape[2]
    for y in range(start, stop):
        top, low = 2 * y, min(2 * y + 1, len(planes) - 1)
        for column in range(0, width, WIDTH):
            x = within(column, width)
            (color, new), (old_color, old) = _cell(planes, top, low, x), _cell(look, top, low, x)
            seen, known = color[0], old_color[0]
            gain = (seen + 8) / (known + 8)
            chroma = _chroma_change(color, old_color, gain)
            difference = abs(seen - known) + 2 * chroma

            new_new, old_old = _mean_product(new, new), _mean_product(old, old)
            new_old = _mean_product(new, old)
            texture = sqrt(max(new_new - 2 * gain * new_old + gain * gain * old_old, 0))
            match = 2 * new_old / (new_new + old_old + 30)

            prefetch(ratio, (top + 2, 2 * x), 2)
            ratios = load_pairs(ratio, (top, 2 * x)), load_pairs(ratio, (low, 2 * x))
            likelihood = _mean_ratio(ratios, LEAST_RATIO, MOST_RATIO)
            surprise = _mean_ratio(ratios, MOST_RATIO, MOST_RATIO + 40) - MOST_RATIO
            flagged = sigmoid(0.5 * likelihood + 1.5)

            prefetch(usual, (y + 1, 0, x), USUAL)
            prefetch(measures, (y + 1, 0, x), MEASURES)
            usually = load(usual, (y, 0, x), USUAL)
            brighter, often = log(gain), log(1 + 40 * usually[FLAGGED])
            alone = max(2 - load(crowd, (y, x)) * (8 / CROWD**2), 0)
            cues = (  # in the order of NAMES, each scaled to a range of a few units
                0.25 * likelihood,
                log(1 + 0.15 * surprise),
                8 * flagged * (1 - flagged),
                max(_unusual(difference, usually[DIFFERENCE], noise) - 1, 0) * alone,
                _unusual(chroma, usually[CHROMA], noise),
                _unusual(texture, usually[TEXTURE], noise),
                4 * match * flagged,
                2 * clip(-brighter, 0, 1.2),
                3 * (clip(brighter, 0, 0.5) + clip(-brighter - 0.7, 0, 0.7)),
                often * flagged,
                often,
            )
            for i in range(len(weights)):
                total = spread(0)
                for cue in range(COUNT):
                    total += weights[i, cue] * cues[cue]
                store(sums, (i, y, x), total)

            store(measures, (y, 0, x), (difference, chroma, texture, flagged, seen, match))
            dimmed = (seen > 0.15 * known) & (seen < 0.93 * known)
            changed = (flagged > 0.05) & (difference > 3 * usually[DIFFERENCE])  # more than a leaf does
            store(shade, (y, x), where(dimmed & changed & (chroma < 16), 255, 0))
