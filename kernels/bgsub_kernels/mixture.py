"""A mixture of Gaussians for each pixel; with one component it is the single Gaussian.

Component k has a weight w, a mean (Y, Cb, Cr), and one standard deviation each for luma and chroma:

    N_k(x) = exp(-d2 / 2) / ((2 pi)^(3/2) s_luma s_chroma^2)
    d2     = (Y - mean_Y)^2 / s_luma^2 + ((Cb - mean_Cb)^2 + (Cr - mean_Cr)^2) / s_chroma^2

For grey video the chroma terms drop out. The state is uint16 fixed point `[y, k, field, x]`,
because reading it is what takes the time. It holds 1 / s, which spares scoring any division.
"""

import math

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import clip, exp, fill, log, to_level, to_log_odds
from bgsub_kernels.jit import Array, Scalar, inline, kernel, widest_vectors

WEIGHT, LUMA, BLUE, RED, LUMA_SHARPNESS, CHROMA_SHARPNESS = range(6)
FIELDS = 6
WEIGHT_UNIT, MEAN_UNIT, SHARPNESS_UNIT = 65535, 256, 16000

# A value further than this squared distance from every component starts a new one.
NOVEL = 16
NEW_LUMA_SIGMA, NEW_CHROMA_SIGMA = 12, 5
# Chroma is less noisy than luma, so its least spread is this share of luma's.
CHROMA_NOISE = 0.6

# Scoring skips a component wherever it is admitted nowhere in a run of this many pixels.
RUN = 128

# For grey video this takes the place of 1 / s_chroma^2, being larger than any, and then cancels.
_GREY = f32(16)
# The uniform foreground density of one channel, 1 / 256, over the Gaussian's 1 / sqrt(2 pi).
_UNIFORM = math.log(math.sqrt(2 * math.pi) / 256)


@inline
def _offsets(planes: Array, state: Array, y: int, k: int, x: int) -> tuple[Scalar, Scalar, Scalar]:
    unit = f32(1 / MEAN_UNIT)
    return (
        f32(planes[y, 0, x]) - f32(state[y, k, LUMA, x]) * unit,
        f32(planes[y, 1, x]) - f32(state[y, k, BLUE, x]) * unit,
        f32(planes[y, 2, x]) - f32(state[y, k, RED, x]) * unit,
    )


@inline
def _sharpness(state: Array, y: int, k: int, x: int, noise: Scalar) -> tuple[Scalar, Scalar]:
    """1 / s for luma and chroma, where no s is below the noise."""
    unit = f32(1 / SHARPNESS_UNIT)
    return (
        min(f32(state[y, k, LUMA_SHARPNESS, x]) * unit, f32(1) / noise),
        min(f32(state[y, k, CHROMA_SHARPNESS, x]) * unit, f32(1 / CHROMA_NOISE) / noise),
    )


@inline
def _fit(planes: Array, state: Array, y: int, k: int, x: int, noise: Scalar, color: bool) -> Scalar:
    """d2, and N_k(x) without its powers of 2 pi."""
    luma, blue, red = _offsets(planes, state, y, k, x)
    sharp_luma, sharp_chroma = _sharpness(state, y, k, x, noise)
    luma *= sharp_luma
    sharp_chroma *= sharp_chroma
    distance = luma * luma + (blue * blue + red * red) * sharp_chroma
    return distance, sharp_luma * max(sharp_chroma, f32(not color) * _GREY) * exp(f32(-0.5) * distance)


@inline
def _admitted(state: Array, y: int, k: int, x: int, min_weight: Scalar) -> Scalar:
    """The weight of a component that has been seen often enough to be background, else 0."""
    weight = f32(state[y, k, WEIGHT, x])
    return weight if weight >= min_weight * f32(WEIGHT_UNIT) else f32(0)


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
    widest_vectors()
    width = planes.shape[2]
    density, total = np.empty(width, np.float32), np.empty(width, np.float32)
    foreground = prior_log_odds + f32(3 * _UNIFORM if color else _UNIFORM + math.log(_GREY))
    for y in range(start, stop):
        fill(density, f32(0))
        fill(total, f32(0))
        for k in range(state.shape[1]):
            for first in range(0, width, RUN):
                run = range(np.uint32(first), np.uint32(min(first + RUN, width)))
                heaviest = np.uint16(0)
                for x in run:
                    heaviest = max(heaviest, state[y, k, WEIGHT, x])
                if heaviest >= min_weight * f32(WEIGHT_UNIT):
                    for x in run:
                        weight = _admitted(state, y, k, x, min_weight)
                        density[x] += weight * _fit(planes, state, y, k, x, noise, color)[1]
                        total[x] += weight
        for x in range(width):
            log_odds[y, x] = to_log_odds(foreground - log(density[x] / total[x]))


@inline
def _fixed(value: Scalar, dither: Scalar) -> Scalar:
    """Rounded up or down by turns, so that steps smaller than one unit still add up."""
    return np.uint16(np.int32(min(value + dither, f32(65535))))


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
    """One step of online EM on `rows[start:stop]`, where `rates[i]` holds the rate a for each pixel of `rows[i]`.

    r_k = w_k N_k(x) / sum w N(x)      w_k  += a (r_k - w_k)
    rho = a r_k / w_k                  mean += rho (x - mean)      s^2 += rho ((x - mean)^2 - s^2)

    A novel value instead replaces the lightest component, which keeps its weight's place in the sum.
    """
    widest_vectors()
    components, width = state.shape[1], planes.shape[2]
    fits = np.empty((components, width), np.float32)
    total, mass = np.empty(width, np.float32), np.empty(width, np.float32)
    nearest, least = np.empty(width, np.float32), np.empty(width, np.float32)
    replaced = np.empty(width, np.float32)
    for i in range(start, stop):
        y, rate = rows[i], rates[i]
        fill(total, f32(0))
        fill(mass, f32(0))
        fill(nearest, f32(1e9))
        fill(least, f32(1e9))
        for k in range(components):
            for x in range(width):
                weight = f32(state[y, k, WEIGHT, x])
                distance, density = _fit(planes, state, y, k, x, noise, color)
                fits[k, x] = weight * density
                total[x] += weight * density
                nearest[x] = min(nearest[x], distance if weight > 0 else f32(1e9))
            for x in range(width):
                weight = f32(state[y, k, WEIGHT, x])
                lightest = replaced[x]
                mass[x] += weight
                replaced[x] = f32(k) if weight < least[x] else lightest
                least[x] = min(least[x], weight)
        for x in range(width):
            novel = (nearest[x] > NOVEL) & (rate[x] > 0) & (components > 1)
            replaced[x] += f32(0) if novel else f32(components)
            total[x] = (f32(0) if novel else rate[x]) / total[x]
            mass[x] = (f32(1) - rate[x]) / (mass[x] - (least[x] if novel else f32(0)))
        for k in range(components):
            _update(planes, state, y, k, fits[k], total, mass, replaced, rate, dither)


@inline
def _update(
    planes: Array,
    state: Array,
    y: int,
    k: int,
    fits: Array,
    gain: Array,
    keep: Array,
    replaced: Array,
    rate: Array,
    dither: Scalar,
) -> None:
    """Move component k, given a r_k = fits * gain and (1 - a) w_k = stored weight * keep."""
    widest_vectors()
    width = planes.shape[2]
    for x in range(width):
        new, gained = replaced[x] == f32(k), fits[x] * gain[x]
        weight = f32(state[y, k, WEIGHT, x]) * keep[x] + gained
        fits[x] = f32(1) if new else clip(gained / (weight + f32(1e-12)), 0, 1)
        state[y, k, WEIGHT, x] = _fixed((rate[x] if new else weight) * f32(WEIGHT_UNIT), dither)
    for x in range(width):
        new, rho = replaced[x] == f32(k), fits[x]
        luma, blue, red = _offsets(planes, state, y, k, x)
        sharp_luma = _resharpened(state[y, k, LUMA_SHARPNESS, x], luma * luma, rho)
        sharp_chroma = _resharpened(
            state[y, k, CHROMA_SHARPNESS, x], f32(0.5) * (blue * blue + red * red), rho
        )
        sharp_luma = f32(SHARPNESS_UNIT / NEW_LUMA_SIGMA) if new else sharp_luma
        sharp_chroma = f32(SHARPNESS_UNIT / NEW_CHROMA_SIGMA) if new else sharp_chroma
        state[y, k, LUMA_SHARPNESS, x] = _fixed(sharp_luma, dither)
        state[y, k, CHROMA_SHARPNESS, x] = _fixed(sharp_chroma, dither)
    for channel in range(3):
        means, values = state[y, k, LUMA + channel], planes[y, channel]
        for x in range(width):
            mean = f32(means[x])
            means[x] = _fixed(mean + fits[x] * (f32(values[x]) * f32(MEAN_UNIT) - mean), dither)


@inline
def _resharpened(stored: Scalar, square: Scalar, rho: Scalar) -> Scalar:
    """1 / s after s^2 += rho (square - s^2), in the state's units."""
    sharpness = f32(stored) * f32(1 / SHARPNESS_UNIT)
    growth = f32(1) + rho * (square * sharpness * sharpness - f32(1))
    return max(f32(stored) / np.sqrt(max(growth, f32(1e-6))), f32(SHARPNESS_UNIT / 255))


@kernel
def summarise(look: Array, state: Array, min_weight: Scalar, rows: Array, start: int, stop: int) -> None:
    """Fill `look[y]` with the admitted components' mean Y, Cb and Cr, and four times their luma spread."""
    widest_vectors()
    width = state.shape[3]
    sums = np.empty((5, width), np.float32)
    for i in range(start, stop):
        y = rows[i]
        fill(sums.ravel(), f32(0))
        for k in range(state.shape[1]):
            for x in range(width):
                weight = _admitted(state, y, k, x, min_weight)
                luma = f32(state[y, k, LUMA, x]) * f32(1 / MEAN_UNIT)
                sigma = f32(SHARPNESS_UNIT) / f32(state[y, k, LUMA_SHARPNESS, x])
                sums[0, x] += weight * luma
                sums[1, x] += weight * f32(state[y, k, BLUE, x]) * f32(1 / MEAN_UNIT)
                sums[2, x] += weight * f32(state[y, k, RED, x]) * f32(1 / MEAN_UNIT)
                sums[3, x] += weight * (luma * luma + sigma * sigma)
                sums[4, x] += weight
        for x in range(width):
            share = f32(1) / sums[4, x]
            luma = sums[0, x] * share
            look[y, 0, x] = to_level(luma)
            look[y, 1, x] = to_level(sums[1, x] * share)
            look[y, 2, x] = to_level(sums[2, x] * share)
            look[y, 3, x] = to_level(f32(4) * np.sqrt(max(sums[3, x] * share - luma * luma, f32(0))))
