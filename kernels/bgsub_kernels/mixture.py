"""A mixture of Gaussians for each pixel; with one component it is the single Gaussian.

Component k has a weight w, a mean (Y, Cb, Cr), and one standard deviation each for luma and chroma:

    N_k(x) = exp(-d2 / 2) / ((2 pi)^(3/2) s_luma s_chroma^2)
    d2     = (Y - mean_Y)^2 / s_luma^2 + ((Cb - mean_Cb)^2 + (Cr - mean_Cr)^2) / s_chroma^2

For grey video the chroma terms drop out. The state is uint16 fixed point `[y, k, field, x]`,
because reading it is what takes the time. It holds 1 / s, which spares scoring any division.
The online form follows Stauffer and Grimson (1999) and Zivkovic (2004), with soft responsibilities.
"""

import math

import numpy as np

from bgsub_kernels.fastmath import LEAST_EXPONENT, clip, exp, log, to_log_odds
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, numbered, some, spread, sqrt, where
from bgsub_kernels.rows import load, prefetch, store, within
from bgsub_kernels.threads import distribute
from bgsub_kernels.tiles import tile_at

WEIGHT, LUMA, BLUE, RED, LUMA_INVERSE_SIGMA, CHROMA_INVERSE_SIGMA = range(6)
FIELDS, SHAPE = 6, 5  # all of them, and those after the weight
WEIGHT_UNIT, MEAN_UNIT, INVERSE_SIGMA_UNIT = 65535, 256, 16000

# A value further than this squared distance from every component starts a new one.
NOVEL = 16
NEW_LUMA_SIGMA, NEW_CHROMA_SIGMA = 12, 5
# Chroma is less noisy than luma, so its least spread is this share of luma's.
CHROMA_NOISE = 0.6

# The uniform foreground density of one channel, 1 / 256, over the Gaussian's 1 / sqrt(2 pi).
_UNIFORM = math.log(math.sqrt(2 * math.pi) / 256)
# A component with less than this responsibility for its weight stays where it is.
_NEGLIGIBLE = 1e-3


@inline
def _offsets(pixel: Lanes, shape: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """`shape` is a component's fields from LUMA on."""
    unit = 1 / MEAN_UNIT
    return pixel[0] - shape[0] * unit, pixel[1] - shape[1] * unit, pixel[2] - shape[2] * unit


@inline
def _fit(pixel: Lanes, shape: Lanes, noise: Scalar, color: bool) -> tuple[Lanes, Lanes]:
    """d2, and the peak of N_k without its powers of 2 pi. No s counts as less than the noise."""
    luma, blue, red = _offsets(pixel, shape)
    inverse_luma = min(shape[3] * (1 / INVERSE_SIGMA_UNIT), 1 / noise)
    inverse_chroma = min(shape[4] * (1 / INVERSE_SIGMA_UNIT), 1 / (CHROMA_NOISE * noise))
    luma, precision = luma * inverse_luma, inverse_chroma * inverse_chroma
    distance = luma * luma + (blue * blue + red * red) * precision
    return distance, inverse_luma * precision if color else inverse_luma


@inline
def _admitted(weight: Lanes, min_weight: Scalar) -> Lanes:
    """The weight of a component that has been seen often enough to be background, else 0."""
    return where(weight >= min_weight * WEIGHT_UNIT, weight, 0)


@inline
def _first_is_alone(state: Array, y: int, next_row: int, x: int, min_weight: Scalar) -> bool:
    """Whether no other component has so much weight, as in most of most scenes."""
    heaviest = spread(0)
    for k in range(1, state.shape[1]):
        prefetch(state, (next_row, k, WEIGHT, x), 1)
        heaviest = max(heaviest, load(state, (y, k, WEIGHT, x)))
    return not some(_admitted(heaviest, min_weight) > 0)


@kernel
def score(
    planes: Array,
    state: Array,
    noise: Scalar,
    min_weight: Scalar,
    color: bool,
    prior_log_odds: Scalar,
    tiles: Array,
    log_odds: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """Bayes' rule: prior_log_odds + log uniform(x) - log (sum w_k N_k(x) / sum w_k), over admitted k.

    Only the active `tiles` are scored.
    """
    stop = distribute(queue, start, stop)
    width, foreground = planes.shape[2], prior_log_odds + _UNIFORM * (3 if color else 1)
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            if not tile_at(tiles, y >> 1, column >> 1):
                continue
            x = within(column, width)
            pixel = load(planes, (y, 0, x), 3)
            if _first_is_alone(state, y, y + 1, x, min_weight):
                prefetch(state, (y + 1, 0, LUMA, x), SHAPE)
                distance, peak = _fit(pixel, load(state, (y, 0, LUMA, x), SHAPE), noise, color)
                background = log(peak) + max(distance * -0.5, LEAST_EXPONENT)
            else:
                density = total = spread(0)
                for k in range(state.shape[1]):
                    weight = _admitted(load(state, (y, k, WEIGHT, x)), min_weight)
                    if some(weight > 0):
                        prefetch(state, (y + 1, k, WEIGHT, x), FIELDS)
                        distance, peak = _fit(pixel, load(state, (y, k, LUMA, x), SHAPE), noise, color)
                        density, total = density + weight * peak * exp(distance * -0.5), total + weight
                background = log(density / total)
            store(log_odds, (y, x), to_log_odds(foreground - background))


@kernel
def learn(
    planes: Array,
    state: Array,
    rates: Array,
    noise: Scalar,
    color: bool,
    dither: Scalar,
    rows: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """One step of online EM on `rows[start:stop]`, with the rate a from `rates[i]`, or from its only row.

    r_k = w_k N_k(x) / sum w N(x)      w_k  += a (r_k - w_k)
    rho = a r_k / w_k                  mean += rho (x - mean)      s^2 += rho ((x - mean)^2 - s^2)

    A novel value instead replaces the lightest component, with weight a.
    """
    stop = distribute(queue, start, stop)
    components, width = state.shape[1], planes.shape[2]
    fits = np.empty((components, 2, WIDTH), np.float32)
    for i in range(start, stop):
        y, next_row = rows[i], rows[min(i + 1, stop - 1)]
        for column in range(0, width, WIDTH):
            x = within(column, width)
            is_overlap = numbered() < column - x  # which must learn only once
            rate = where(is_overlap, 0, load(rates, (min(i, len(rates) - 1), x)))
            if not some(rate > 0):
                continue
            pixel = load(planes, (y, 0, x), 3)
            prefetch(planes, (next_row, 0, x), 3)
            if _first_is_alone(state, y, next_row, x, 0.5 / WEIGHT_UNIT):
                prefetch(state, (next_row, 0, WEIGHT, x), FIELDS)
                shape = load(state, (y, 0, LUMA, x), SHAPE)
                if components == 1 or not some(_fit(pixel, shape, noise, color)[0] > NOVEL):
                    moved = _moved(pixel, shape, rate, rate < 0, dither)
                    store(state, (y, 0, WEIGHT, x), (spread(WEIGHT_UNIT), *moved))
                    continue
            total = mass = lightest = spread(0)
            nearest = least = spread(1e9)
            for k in range(components):
                weight, fit = load(state, (y, k, WEIGHT, x)), spread(0)
                if some(weight > 0):
                    prefetch(state, (next_row, k, LUMA, x), SHAPE)
                    distance, peak = _fit(pixel, load(state, (y, k, LUMA, x), SHAPE), noise, color)
                    fit = weight * peak * exp(distance * -0.5)
                    nearest = min(nearest, where(weight > 0, distance, 1e9))
                store(fits, (k, 0, 0), (weight, fit))
                total, mass = total + fit, mass + weight
                lightest, least = where(weight < least, k, lightest), min(least, weight)
            novel = (nearest > NOVEL) & (rate > 0)
            gain, keep = where(novel, 0, rate) / total, (1 - rate) / (mass - where(novel, least, 0))
            for k in range(components):
                weight, fit = load(fits, (k, 0, 0), 2)
                new, gained = novel & (lightest == k), fit * gain
                weight = where(new, rate, weight * keep + gained)
                store(state, (y, k, WEIGHT, x), _fixed(weight * WEIGHT_UNIT, dither))
                if some(new | (gained > weight * rate * _NEGLIGIBLE)):
                    rho = where(new, 1, clip(gained / (weight + 1e-12), 0, 1))
                    shape = load(state, (y, k, LUMA, x), SHAPE)
                    store(state, (y, k, LUMA, x), _moved(pixel, shape, rho, new, dither))


@inline
def _moved(pixel: Lanes, shape: Lanes, rho: Lanes, new: Lanes, dither: Scalar) -> tuple[Lanes, ...]:
    luma, blue, red = _offsets(pixel, shape)
    inverse_luma = _new_inverse_sigma(shape[3], luma * luma, rho)
    inverse_chroma = _new_inverse_sigma(shape[4], (blue * blue + red * red) * 0.5, rho)
    return (
        _fixed(shape[0] + rho * MEAN_UNIT * luma, dither),
        _fixed(shape[1] + rho * MEAN_UNIT * blue, dither),
        _fixed(shape[2] + rho * MEAN_UNIT * red, dither),
        _fixed(where(new, INVERSE_SIGMA_UNIT / NEW_LUMA_SIGMA, inverse_luma), dither),
        _fixed(where(new, INVERSE_SIGMA_UNIT / NEW_CHROMA_SIGMA, inverse_chroma), dither),
    )


@inline
def _new_inverse_sigma(stored: Lanes, square: Lanes, rho: Lanes) -> Lanes:
    """1 / s after s^2 += rho (square - s^2), in the state's units."""
    inverse_sigma = stored * (1 / INVERSE_SIGMA_UNIT)
    growth = 1 + rho * (square * inverse_sigma * inverse_sigma - 1)
    return max(stored / sqrt(max(growth, 1e-6)), INVERSE_SIGMA_UNIT / 255)


@inline
def _fixed(value: Lanes, dither: Scalar) -> Lanes:
    """To be rounded up or down by turns, so that steps smaller than one unit still add up."""
    return value + dither


@kernel
def summarise(
    background: Array,
    state: Array,
    min_weight: Scalar,
    rows: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """`background[y]`: the admitted components' mean Y, Cb and Cr, and four times their luma spread."""
    stop = distribute(queue, start, stop)
    width = state.shape[3]
    for i in range(start, stop):
        y, next_row = rows[i], rows[min(i + 1, stop - 1)]
        for column in range(0, width, WIDTH):
            x = within(column, width)
            total = luma = blue = red = square = spread(0)
            for k in range(state.shape[1]):
                weight = _admitted(load(state, (y, k, WEIGHT, x)), min_weight)
                prefetch(state, (next_row, k, WEIGHT, x), 1)
                if some(weight > 0):
                    prefetch(state, (next_row, k, LUMA, x), 4)
                    mean, mean_blue, mean_red, inverse_sigma = load(state, (y, k, LUMA, x), 4)
                    sigma = MEAN_UNIT * INVERSE_SIGMA_UNIT / inverse_sigma
                    total, square = total + weight, square + weight * (mean * mean + sigma * sigma)
                    luma, blue, red = luma + weight * mean, blue + weight * mean_blue, red + weight * mean_red
            share = (1 / MEAN_UNIT) / total
            luma, blue, red = luma * share, blue * share, red * share
            sigma = sqrt(max(square * share * (1 / MEAN_UNIT) - luma * luma, 0))
            store(background, (y, 0, x), (luma + 0.5, blue + 0.5, red + 0.5, 4 * sigma + 0.5))
