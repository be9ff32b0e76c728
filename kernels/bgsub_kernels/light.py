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
from bgsub_kernels.jit import Array, Scalar, inline, kernel, widest_vectors
from bgsub_kernels.mixture import LUMA, MEAN_UNIT
from bgsub_kernels.planes import NEUTRAL

LUMA_TERMS, COEFFICIENTS = 10, 16
MOST_SHARE, MOST_BOOST = 1.4, 1.6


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
def sample(
    planes: Array, look: Array, held: Array, ys: Array, xs: Array, terms: Array, changes: Array, trust: Array
) -> None:
    """At some pixels: the terms of b0 to b9, frame minus background, and how far to trust them.

    Trust is low where the camera clips, where the background is restless, and in cells that are `held`.
    """
    for i in range(len(ys)):
        y, x = ys[i], xs[i]
        seen, known = _pixel(planes, y, x), _pixel(look, y, x)
        luma, u, v = known[0], _position(x, look.shape[2]), _position(y, look.shape[0])
        terms[0, i], terms[1, i], terms[2, i] = luma, luma * u, luma * v
        terms[3, i], terms[4, i], terms[5, i] = luma * u * u, luma * v * v, luma * u * v
        terms[6, i], terms[7, i], terms[8, i], terms[9, i] = (
            128,
            luma * luma * f32(1 / 256),
            known[1],
            known[2],
        )
        changes[0, i], changes[1, i], changes[2, i] = seen[0] - luma, seen[1] - known[1], seen[2] - known[2]
        clipped, spread = max(_brightest(seen), _brightest(known)) > 250, f32(look[y, 3, x]) * f32(1 / 48)
        trust[i] = f32(0.001 if clipped else 0.05 if held[y >> 1, x >> 1] else 1) / (f32(1) + spread * spread)


@inline
def _brightest(color: Scalar) -> Scalar:
    luma, blue, red = color
    return luma + max(max(f32(1.773) * blue, f32(1.403) * red), f32(-0.344) * blue - f32(0.714) * red)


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
    """The frame in the background's light, with the contrast that dimming took from objects. `b` is a tuple."""
    widest_vectors()
    for y in range(start, stop):
        for x in range(planes.shape[2]):
            luma, blue, red, share = _change(planes, look, b, y, x)
            known, seen = _pixel(look, y, x), _pixel(planes, y, x)
            boost = clip((known[0] + f32(8)) / (known[0] + luma + f32(8)), 1, MOST_BOOST)
            out[y, 0, x] = to_level(known[0] + boost * (seen[0] - known[0] - share * luma))
            out[y, 1, x] = to_level(known[1] + boost * (seen[1] - known[1] - share * blue) + f32(NEUTRAL))
            out[y, 2, x] = to_level(known[2] + boost * (seen[2] - known[2] - share * red) + f32(NEUTRAL))


@kernel
def follow(
    planes: Array, look: Array, b: Scalar, held: Array, rate: Scalar, state: Array, start: int, stop: int
) -> None:
    """Move all means a part of the way into the present light, also those that an object hides."""
    width = planes.shape[2]
    steps = np.empty((3, width), np.float32)
    for y in range(start, stop):
        for x in range(width):
            luma, blue, red, share = _change(planes, look, b, y, x)
            share = (f32(1) if held[y, x] else share) * rate * f32(MEAN_UNIT)
            steps[0, x], steps[1, x], steps[2, x] = share * luma, share * blue, share * red
        for k in range(state.shape[1]):
            for channel in range(3):
                means = state[y, k, LUMA + channel]
                for x in range(width):
                    means[x] = np.int32(clip(f32(means[x]) + steps[channel, x], 0, 255 * MEAN_UNIT))
