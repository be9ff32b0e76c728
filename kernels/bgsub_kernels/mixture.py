"""A mixture of Gaussians for each pixel; with one component it is the single Gaussian.

Component k has a weight w, a mean (Y, Cb, Cr), and one standard deviation each for luma and chroma:

    N_k(x) = exp(-d2 / 2) / ((2 pi)^(3/2) s_luma s_chroma^2)
    d2     = (Y - mean_Y)^2 / s_luma^2 + ((Cb - mean_Cb)^2 + (Cr - mean_Cr)^2) / s_chroma^2

For grey video the chroma terms drop out. The state is uint16 fixed point `[y, k, field, x]`,
because reading it is what takes the time. It holds 1 / s, which spares scoring any division.
"""

import math

import numpy as np

from bgsub_kernels.fastmath import clip, exp, log, to_level, to_log_odds
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, numbered, some, spread, sqrt, where
from bgsub_kernels.rows import load, prefetch, store, within

WEIGHT, LUMA, BLUE, RED, LUMA_SHARPNESS, CHROMA_SHARPNESS = range(6)
FIELDS = 6
WEIGHT_UNIT, MEAN_UNIT, SHARPNESS_UNIT = 65535, 256, 16000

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
def _pixel(planes: Array, y: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(planes, (y, 0, x)), load(planes, (y, 1, x)), load(planes, (y, 2, x))


@inline
def _offsets(pixel: Lanes, state: Array, y: int, k: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    return (
        pixel[0] - load(state, (y, k, LUMA, x)) * (1 / MEAN_UNIT),
        pixel[1] - load(state, (y, k, BLUE, x)) * (1 / MEAN_UNIT),
        pixel[2] - load(state, (y, k, RED, x)) * (1 / MEAN_UNIT),
    )


@inline
def _fit(
    pixel: Lanes, state: Array, y: int, k: int, x: int, noise: Scalar, color: bool
) -> tuple[Lanes, Lanes]:
    """d2, and N_k(x) without its powers of 2 pi. No s counts as less than the noise."""
    luma, blue, red = _offsets(pixel, state, y, k, x)
    sharp_luma = min(load(state, (y, k, LUMA_SHARPNESS, x)) * (1 / SHARPNESS_UNIT), 1 / noise)
    sharp_chroma = min(
        load(state, (y, k, CHROMA_SHARPNESS, x)) * (1 / SHARPNESS_UNIT), 1 / (CHROMA_NOISE * noise)
    )
    luma, precision = luma * sharp_luma, sharp_chroma * sharp_chroma
    distance = luma * luma + (blue * blue + red * red) * precision
    return distance, (sharp_luma * precision if color else sharp_luma) * exp(distance * -0.5)


@inline
def _admitted(state: Array, y: int, k: int, x: int, min_weight: Scalar) -> Lanes:
    """The weight of a component that has been seen often enough to be background, else 0."""
    weight = load(state, (y, k, WEIGHT, x))
    return where(weight >= min_weight * WEIGHT_UNIT, weight, 0)


@inline
def _prefetch_component(state: Array, y: int, k: int, x: int) -> None:
    """A large state is far from the cache, and has too many streams for the processor to guess."""
    for field in range(FIELDS):
        prefetch(state, (y, k, field, x))


@kernel
def score(
    planes: Array,
    state: Array,
    noise: Scalar,
    min_weight: Scalar,
    color: bool,
    prior_log_odds: Scalar,
    log_odds: Array,
    start: int,
    stop: int,
) -> None:
    """Bayes' rule: prior_log_odds + log uniform(x) - log (sum w_k N_k(x) / sum w_k), over admitted k."""
    width, foreground = planes.shape[2], prior_log_odds + _UNIFORM * (3 if color else 1)
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            pixel, density, total = _pixel(planes, y, x), spread(0), spread(0)
            for k in range(state.shape[1]):
                weight = _admitted(state, y, k, x, min_weight)
                prefetch(state, (y + 1, k, WEIGHT, x))
                if some(weight > 0):
                    _prefetch_component(state, y + 1, k, x)
                    density += weight * _fit(pixel, state, y, k, x, noise, color)[1]
                    total += weight
            store(log_odds, (y, x), to_log_odds(foreground - log(density / total)))


@kernel
def learn(
    planes: Array,
    state: Array,
    rates: Array,
    noise: Scalar,
    color: bool,
    dither: Scalar,
    rows: Array,
    start: int,
    stop: int,
) -> None:
    """One step of online EM on `rows[start:stop]`, with the rate a from `rates[i]`, or from its only row.

    r_k = w_k N_k(x) / sum w N(x)      w_k  += a (r_k - w_k)
    rho = a r_k / w_k                  mean += rho (x - mean)      s^2 += rho ((x - mean)^2 - s^2)

    A novel value instead replaces the lightest component, with weight a.
    """
    components, width = state.shape[1], planes.shape[2]
    fits = np.empty((components, WIDTH), np.float32)
    for i in range(start, stop):
        y, next_row = rows[i], rows[min(i + 1, stop - 1)]
        for column in range(0, width, WIDTH):
            x = within(column, width)
            rate = where(
                numbered() >= column - x, load(rates, (min(i, len(rates) - 1), x)), 0
            )  # an overlap learns only once
            if not some(rate > 0):
                continue
            pixel, total, mass = _pixel(planes, y, x), spread(0), spread(0)
            nearest, least, lightest = spread(1e9), spread(1e9), spread(0)
            for k in range(components):
                weight, fit = load(state, (y, k, WEIGHT, x)), spread(0)
                _prefetch_component(state, next_row, k, x)
                if components == 1:
                    fit, nearest = weight, spread(0)
                elif some(weight > 0):
                    distance, density = _fit(pixel, state, y, k, x, noise, color)
                    fit, nearest = weight * density, min(nearest, where(weight > 0, distance, 1e9))
                store(fits, (k, 0), fit)
                total, mass = total + fit, mass + weight
                lightest, least = where(weight < least, k, lightest), min(least, weight)
            novel = (nearest > NOVEL) & (rate > 0)
            gain, keep = where(novel, 0, rate) / total, (1 - rate) / (mass - where(novel, least, 0))
            for k in range(components):
                new, gained = novel & (lightest == k), load(fits, (k, 0)) * gain
                weight = where(new, rate, load(state, (y, k, WEIGHT, x)) * keep + gained)
                _store_fixed(state, (y, k, WEIGHT, x), weight * WEIGHT_UNIT, dither)
                if some(new | (gained > weight * rate * _NEGLIGIBLE)):
                    _move(
                        pixel,
                        state,
                        y,
                        k,
                        x,
                        where(new, 1, clip(gained / (weight + 1e-12), 0, 1)),
                        new,
                        dither,
                    )


@inline
def _move(pixel: Lanes, state: Array, y: int, k: int, x: int, rho: Lanes, new: Lanes, dither: Scalar) -> None:
    luma, blue, red = _offsets(pixel, state, y, k, x)
    _store_fixed(state, (y, k, LUMA, x), load(state, (y, k, LUMA, x)) + rho * MEAN_UNIT * luma, dither)
    _store_fixed(state, (y, k, BLUE, x), load(state, (y, k, BLUE, x)) + rho * MEAN_UNIT * blue, dither)
    _store_fixed(state, (y, k, RED, x), load(state, (y, k, RED, x)) + rho * MEAN_UNIT * red, dither)
    sharp_luma = _resharpened(load(state, (y, k, LUMA_SHARPNESS, x)), luma * luma, rho)
    sharp_chroma = _resharpened(
        load(state, (y, k, CHROMA_SHARPNESS, x)), (blue * blue + red * red) * 0.5, rho
    )
    _store_fixed(
        state, (y, k, LUMA_SHARPNESS, x), where(new, SHARPNESS_UNIT / NEW_LUMA_SIGMA, sharp_luma), dither
    )
    _store_fixed(
        state,
        (y, k, CHROMA_SHARPNESS, x),
        where(new, SHARPNESS_UNIT / NEW_CHROMA_SIGMA, sharp_chroma),
        dither,
    )


@inline
def _resharpened(stored: Lanes, square: Lanes, rho: Lanes) -> Lanes:
    """1 / s after s^2 += rho (square - s^2), in the state's units."""
    sharpness = stored * (1 / SHARPNESS_UNIT)
    growth = 1 + rho * (square * sharpness * sharpness - 1)
    return max(stored / sqrt(max(growth, 1e-6)), SHARPNESS_UNIT / 255)


@inline
def _store_fixed(state: Array, index: tuple[int, int, int, int], value: Lanes, dither: Scalar) -> None:
    """Rounded up or down by turns, so that steps smaller than one unit still add up."""
    store(state, index, min(value + dither, 65535))


@kernel
def summarise(look: Array, state: Array, min_weight: Scalar, rows: Array, start: int, stop: int) -> None:
    """Fill `look[y]` with the admitted components' mean Y, Cb and Cr, and four times their luma spread."""
    width = state.shape[3]
    for i in range(start, stop):
        y = rows[i]
        for column in range(0, width, WIDTH):
            x = within(column, width)
            total = luma = blue = red = square = spread(0)
            for k in range(state.shape[1]):
                weight = _admitted(state, y, k, x, min_weight)
                if some(weight > 0):
                    mean = load(state, (y, k, LUMA, x))
                    sigma = MEAN_UNIT * SHARPNESS_UNIT / load(state, (y, k, LUMA_SHARPNESS, x))
                    total, luma, square = (
                        total + weight,
                        luma + weight * mean,
                        square + weight * (mean * mean + sigma * sigma),
                    )
                    blue, red = (
                        blue + weight * load(state, (y, k, BLUE, x)),
                        red + weight * load(state, (y, k, RED, x)),
                    )
            share = (1 / MEAN_UNIT) / total
            luma *= share
            store(look, (y, 0, x), to_level(luma))
            store(look, (y, 1, x), to_level(blue * share))
            store(look, (y, 2, x), to_level(red * share))
            store(look, (y, 3, x), to_level(4 * sqrt(max(square * share * (1 / MEAN_UNIT) - luma * luma, 0))))
