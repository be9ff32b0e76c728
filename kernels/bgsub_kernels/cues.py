"""The cues of the context stage, one value of each for every cell of 2 x 2 pixels.

Arrays of cells are float32 `[y, field, x]`. Several cues set a measure against its usual level in
that cell, so that a difference which means nothing on water can mean much on a wall.
"""

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, log, sigmoid
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, spread, sqrt, where
from bgsub_kernels.planes import NEUTRAL
from bgsub_kernels.rows import load, load_pairs, store, within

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


@inline
def _mean(planes: Array, top: int, low: int, channel: int, x: int) -> Lanes:
    (a, b), (c, d) = load_pairs(planes, (top, channel, 2 * x)), load_pairs(planes, (low, channel, 2 * x))
    return (a + b + c + d) * 0.25


@inline
def _gradients(planes: Array, top: int, low: int, x: int) -> tuple[Lanes, ...]:
    """Luma's steps to the right and downwards from each of a cell's four pixels."""
    (a, b), (c, d) = load_pairs(planes, (top, 0, 2 * x)), load_pairs(planes, (low, 0, 2 * x))
    right_of_b, right_of_d = (
        load_pairs(planes, (top, 0, 2 * x + 1))[1],
        load_pairs(planes, (low, 0, 2 * x + 1))[1],
    )
    below_c, below_d = load_pairs(planes, (min(low + 1, len(planes) - 1), 0, 2 * x))
    return b - a, right_of_b - b, d - c, right_of_d - d, c - a, d - b, below_c - c, below_d - d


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
def _chroma_change(planes: Array, look: Array, top: int, low: int, x: int, gain: Lanes) -> Lanes:
    """Less light fades a colour in proportion, which does not count."""
    old_blue, old_red = _mean(look, top, low, 1, x), _mean(look, top, low, 2, x)
    blue, red = _mean(planes, top, low, 1, x) - old_blue, _mean(planes, top, low, 2, x) - old_red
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

    `crowd` is the share of flagged pixels around each cell, from 0 to 255. Also fills `measures`,
    and `shade` with 255 where a cell looks like background in shadow.
    """
    width = measures.shape[2]
    for y in range(start, stop):
        top, low = 2 * y, min(2 * y + 1, len(planes) - 1)
        for column in range(0, width, WIDTH):
            x = within(column, width)
            seen, known = _mean(planes, top, low, 0, x), _mean(look, top, low, 0, x)
            gain = (seen + 8) / (known + 8)
            chroma = _chroma_change(planes, look, top, low, x, gain)
            difference = abs(seen - known) + 2 * chroma

            new, old = _gradients(planes, top, low, x), _gradients(look, top, low, x)
            new_new, new_old, old_old = (
                _mean_product(new, new),
                _mean_product(new, old),
                _mean_product(old, old),
            )
            texture = sqrt(max(new_new - 2 * gain * new_old + gain * gain * old_old, 0))
            match = 2 * new_old / (new_new + old_old + 30)

            ratios = load_pairs(ratio, (top, 2 * x)), load_pairs(ratio, (low, 2 * x))
            likelihood = _mean_ratio(ratios, LEAST_RATIO, MOST_RATIO)
            surprise = _mean_ratio(ratios, MOST_RATIO, MOST_RATIO + 40) - MOST_RATIO
            flagged = sigmoid(0.5 * likelihood + 1.5)

            brighter, often = log(gain), log(1 + 40 * load(usual, (y, FLAGGED, x)))
            alone = max(2 - load(crowd, (y, x)) * (1 / 32), 0)
            cues = (  # in the order of NAMES, each scaled to a range of a few units
                0.25 * likelihood,
                log(1 + 0.15 * surprise),
                8 * flagged * (1 - flagged),
                max(_unusual(difference, load(usual, (y, DIFFERENCE, x)), noise) - 1, 0) * alone,
                _unusual(chroma, load(usual, (y, CHROMA, x)), noise),
                _unusual(texture, load(usual, (y, TEXTURE, x)), noise),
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

            measured = difference, chroma, texture, flagged, seen, match
            for field in range(MEASURES):
                store(measures, (y, field, x), measured[field])
            dimmed = (seen > 0.15 * known) & (seen < 0.93 * known)
            store(shade, (y, x), where(dimmed & (chroma < 16) & (flagged > 0.05), 255, 0))
