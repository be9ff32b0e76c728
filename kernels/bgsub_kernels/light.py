"""Changes of light: a robust regression of the frame on the background, and its undoing.

With Y, Cb and Cr the background's (chroma centred on 0) and (u, v) the position in [-1, 1]:

    gain = 1 + b0 + b1 u + b2 v + b3 u^2 + b4 v^2 + b5 u v
    Y'   = gain Y + b6 + b7 Y^2 + b8 Cb + b9 Cr          exposure, lamps, tone curve, infrared
    Cb'  = gain (Cb + c0 Cb + c1 Cr + c2 Y), as is Cr'   white balance, loss of colour

All sixteen coefficients are 0 when the light has not changed.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import clip, to_level
from bgsub_kernels.jit import Array, Scalar, inline, kernel, summing, widest_vectors
from bgsub_kernels.mixture import LUMA, MEAN_UNIT
from bgsub_kernels.planes import NEUTRAL

COEFFICIENTS = 16
GRID = 28
MOST_SHARE = 1.4
_LUMA_TERMS, _CHROMA_TERMS = 10, 3


@inline
def _position(index: Scalar, length: int) -> Scalar:
    return (f32(index) + f32(0.5)) * (f32(2) / f32(length)) - f32(1)


@inline
def _pixel(planes: Array, y: int, x: int) -> tuple[Scalar, Scalar, Scalar]:
    return f32(planes[y, 0, x]), f32(planes[y, 1, x]) - f32(NEUTRAL), f32(planes[y, 2, x]) - f32(NEUTRAL)


@inline
def _gain(b: Scalar, u: Scalar, v: Scalar) -> Scalar:
    return f32(1) + b[0] + v * (b[2] + b[4] * v) + u * (b[1] + b[5] * v + b[3] * u)


@inline
def _relit(b: Scalar, gain: Scalar, luma: Scalar, blue: Scalar, red: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """A background colour in the present light, clipped as a camera clips blue, green and red."""
    luma, blue, red = (
        gain * luma + b[6] * f32(128) + b[7] * luma * luma * f32(1 / 256) + b[8] * blue + b[9] * red,
        gain * (blue + b[10] * blue + b[11] * red + b[12] * luma),
        gain * (red + b[13] * blue + b[14] * red + b[15] * luma),
    )
    green = clip(luma - f32(0.344) * blue - f32(0.714) * red, 0, 255)
    blue, red = clip(luma + f32(1.773) * blue, 0, 255), clip(luma + f32(1.403) * red, 0, 255)
    luma = f32(0.114) * blue + f32(0.587) * green + f32(0.299) * red
    return luma, f32(0.564) * (blue - luma), f32(0.713) * (red - luma)


@kernel
def _regress(terms: Array, target: Array, trust: Array, fit: Array, rounds: int) -> None:
    """Improve `fit` by reweighted ridge regression with Tukey's biweight, which ignores objects."""
    size, count = terms.shape
    normal = np.empty((size, size + 1))
    residual, weight, weighted = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    for _ in range(rounds):
        residual[:] = target
        for j in range(size):
            _add_scaled(residual, terms[j], -fit[j])
        reach = f32(1) / (f32(5) * _typical(residual, trust) + f32(3))
        for i in range(count):
            inside = max(f32(1) - (residual[i] * reach) ** 2, f32(0))
            weight[i] = trust[i] * inside * inside
        for j in range(size):
            for i in range(count):
                weighted[i] = weight[i] * terms[j, i]
            for k in range(j, size):
                normal[j, k] = normal[k, j] = _dot(weighted, terms[k])
            normal[j, size] = _dot(weighted, target)
            normal[j, j] += count * (0.01 if j == 0 else 0.3)
        for j in range(size):  # Gauss-Jordan: Numba's solver would import all of SciPy's LAPACK
            for k in range(size):
                if k != j:
                    factor = normal[k, j] / normal[j, j]
                    for column in range(size + 1):
                        normal[k, column] -= factor * normal[j, column]
        for j in range(size):
            fit[j] = normal[j, size] / normal[j, j]


@inline
def _add_scaled(total: Array, terms: Array, factor: Scalar) -> None:
    for i in range(total.size):
        total[i] += factor * terms[i]


@summing
def _dot(first: Array, second: Array) -> Scalar:
    total = f32(0)
    for i in range(first.size):
        total += first[i] * second[i]
    return total


@inline
def _typical(values: Array, trust: Array) -> Scalar:
    """The weighted median of the absolute values, to half a grey level."""
    counts = np.zeros(256, np.float32)
    for i in range(values.size):
        counts[np.uint32(min(abs(values[i]) * f32(2), f32(255)))] += trust[i]
    half, level = counts.sum() / 2, 0
    while half > counts[level] and level < 255:
        half -= counts[level]
        level += 1
    return f32((level + 0.5) / 2)


@kernel
def estimate(planes: Array, look: Array, busy: Array, b: Array) -> float:
    """Fit the coefficients `b` on a grid of pixels, trusting those less where the map `busy` is set.

    Returns the largest change that they make to a sampled colour, in grey levels.
    """
    height, _, width = planes.shape
    count = GRID * GRID
    terms, seen, known = np.empty((_LUMA_TERMS, count), f32), np.empty((3, count), f32), np.empty((3, count), f32)
    trust, u, v = np.empty(count, f32), np.empty(count, f32), np.empty(count, f32)
    ratios = np.empty(count, f32)
    for i in range(count):
        # Each row of the grid is staggered, so that stripes in the scene do not line up with it.
        y, x = (2 * (i // GRID) + 1) * height // (2 * GRID), (8 * (i % GRID) + i // GRID * 3 % 8) * width // (8 * GRID)
        seen[0, i], seen[1, i], seen[2, i] = _pixel(planes, y, x)
        known[0, i], known[1, i], known[2, i] = _pixel(look, y, x)
        u[i], v[i] = _position(x, width), _position(y, height)
        clipped = max(_brightest(seen, i), _brightest(known, i)) > 250
        hidden = busy[y * busy.shape[0] // height, x * busy.shape[1] // width] > 0
        trust[i] = (0.001 if clipped else 0.05 if hidden else 1.0) / (1 + (look[y, 3, x] / 48) ** 2)
        ratios[i] = 64 * (seen[0, i] + 4) / (known[0, i] + 4)
    luma = known[0]
    terms[0], terms[1], terms[2] = luma, luma * u, luma * v
    terms[3], terms[4], terms[5] = terms[1] * u, terms[2] * v, terms[1] * v
    terms[6], terms[7], terms[8], terms[9] = 128, luma * luma / 256, known[1], known[2]
    b[:] = 0
    b[0] = _typical(ratios, trust) / 64 - 1
    change = seen[0] - luma
    _regress(terms[:3], change, trust, b[:3], 2)
    _regress(terms, change, trust, b[:_LUMA_TERMS], 2)
    gain = np.empty(count, f32)
    for i in range(count):
        gain[i] = _gain(b, u[i], v[i])
    terms[0], terms[1], terms[2] = gain * known[1], gain * known[2], gain * luma
    for channel in (1, 2):
        first = _LUMA_TERMS + (channel - 1) * _CHROMA_TERMS
        _regress(terms[:3], seen[channel] - gain * known[channel], trust, b[first : first + _CHROMA_TERMS], 3)
    largest = 0.0
    for i in range(0, count, 3):
        new = _relit(b, gain[i], known[0, i], known[1, i], known[2, i])
        largest = max(largest, abs(new[0] - known[0, i]), abs(new[1] - known[1, i]), abs(new[2] - known[2, i]))
    return largest


@inline
def _brightest(colors: Array, i: int) -> Scalar:
    return colors[0, i] + max(1.773 * colors[1, i], 1.403 * colors[2, i], -0.344 * colors[1, i] - 0.714 * colors[2, i])


@inline
def _change(planes: Array, look: Array, b: Scalar, y: int, x: int) -> Scalar:
    """What the regression adds to a pixel's background, and the share of that which the frame shows.

    The share is free between none and a little over all: the sky stays as it is when a cloud dims the lawn.
    """
    known, seen = _pixel(look, y, x), _pixel(planes, y, x)
    gain = _gain(b, _position(np.int32(x), look.shape[2]), _position(y, look.shape[0]))
    luma, blue, red = _relit(b, gain, known[0], known[1], known[2])
    luma, blue, red = luma - known[0], blue - known[1], red - known[2]
    along = luma * (seen[0] - known[0]) + blue * (seen[1] - known[1]) + red * (seen[2] - known[2])
    share = clip(along / (luma * luma + blue * blue + red * red + f32(0.01)), 0, MOST_SHARE)
    return luma, blue, red, share


@kernel
def undo(planes: Array, look: Array, b: Scalar, out: Array, start: int, stop: int) -> None:
    """The frame in the background's light. `b` is a tuple."""
    widest_vectors()
    for y in range(start, stop):
        for x in range(planes.shape[2]):
            luma, blue, red, share = _change(planes, look, b, y, x)
            seen = f32(planes[y, 0, x]), f32(planes[y, 1, x]), f32(planes[y, 2, x])
            out[y, 0, x] = to_level(seen[0] - share * luma)
            out[y, 1, x] = to_level(seen[1] - share * blue)
            out[y, 2, x] = to_level(seen[2] - share * red)


@kernel
def follow(
    planes: Array, look: Array, b: Scalar, busy: Array, rate: Scalar, state: Array, start: int, stop: int
) -> None:
    """Move all means a part of the way into the present light, also where `busy` says that they are hidden."""
    width = planes.shape[2]
    steps = np.empty((3, width), np.float32)
    for y in range(start, stop):
        for x in range(width):
            luma, blue, red, share = _change(planes, look, b, y, x)
            share = (f32(1) if busy[y, x] else share) * rate * f32(MEAN_UNIT)
            steps[0, x], steps[1, x], steps[2, x] = share * luma, share * blue, share * red
        for k in range(state.shape[1]):
            for channel in range(3):
                means = state[y, k, LUMA + channel]
                for x in range(width):
                    means[x] = np.int32(clip(f32(means[x]) + steps[channel, x], 0, 255 * MEAN_UNIT))
