"""Changes of light: a robust regression of the frame on the background, and its undoing.

With Y, Cb and Cr the background's (chroma centred on 0) and (u, v) the position in [-1, 1]:

    gain = 1 + b0 + b1 u + b2 v + b3 u^2 + b4 v^2 + b5 u v
    Y'   = gain Y + 128 b6 + b7 Y^2 / 256 + b8 Cb + b9 Cr   exposure, lamps, tone curve, infrared
    Cb'  = gain (Cb + b10 Cb + b11 Cr + b12 Y)            white balance, loss of colour
    Cr'  = gain (Cr + b13 Cb + b14 Cr + b15 Y)

All sixteen coefficients are 0 when the light has not changed.
"""

from numpy import float32 as f32

from bgsub_kernels.fastmath import clip
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, numbered, where
from bgsub_kernels.mixture import LUMA, MEAN_UNIT
from bgsub_kernels.planes import NEUTRAL, load_color, store_color, ycbcr
from bgsub_kernels.rows import load, store, within
from bgsub_kernels.threads import distribute

LUMA_TERMS, COEFFICIENTS = 10, 16
# A pixel may show up to this multiple of the fitted change, which is an average over unlike surfaces.
MOST_SHARE = 1.4
# Contrast lost to dimming is restored by up to this factor, beyond which noise would be.
MOST_BOOST = 1.6
# The level from which a camera's channel has clipped, and tells nothing of the light.
CLIPPED = 250
# How far a sample is trusted where it has clipped, and where it is foreground.
CLIPPED_TRUST, FOREGROUND_TRUST = 0.001, 0.01
# Grey levels. A background pixel with this spread is trusted half as far as a steady one.
RESTLESS_SIGMA = 12


@inline
def _position(index: Scalar, length: int) -> Scalar:
    return (index + 0.5) * (2 / length) - 1


@inline
def _bgr(luma: Scalar, blue: Scalar, red: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    return luma + 1.773 * blue, luma - 0.344 * blue - 0.714 * red, luma + 1.403 * red


@inline
def _one_color(planes: Array, y: int, x: int) -> tuple[Scalar, Scalar, Scalar]:
    return f32(planes[y, 0, x]), f32(planes[y, 1, x]) - f32(NEUTRAL), f32(planes[y, 2, x]) - f32(NEUTRAL)


@inline
def _is_clipped(color: Scalar) -> bool:
    blue, green, red = _bgr(color[0], color[1], color[2])
    return bool((blue > CLIPPED) | (green > CLIPPED) | (red > CLIPPED))


@kernel
def sample(
    planes: Array,
    background: Array,
    foreground: Array,
    ys: Array,
    xs: Array,
    terms: Array,
    changes: Array,
    trust: Array,
) -> None:
    """At some pixels: the terms of b0 to b9, frame minus background, and how far to trust them.

    Trust is low where the camera clips, where the background is restless, and in cells that are `foreground`.
    """
    for i in range(len(ys)):
        y, x = ys[i], xs[i]
        seen, known = _one_color(planes, y, x), _one_color(background, y, x)
        luma, u, v = known[0], _position(x, background.shape[2]), _position(y, background.shape[0])
        terms[0, i], terms[1, i], terms[2, i] = luma, luma * u, luma * v
        terms[3, i], terms[4, i], terms[5, i] = luma * u * u, luma * v * v, luma * u * v
        terms[6, i], terms[7, i], terms[8, i], terms[9, i] = (
            128,
            luma * luma * f32(1 / 256),
            known[1],
            known[2],
        )
        changes[0, i], changes[1, i], changes[2, i] = seen[0] - luma, seen[1] - known[1], seen[2] - known[2]
        clipped, spread = (
            _is_clipped(seen) | _is_clipped(known),
            f32(background[y, 3, x]) * f32(0.25 / RESTLESS_SIGMA),
        )
        kind = CLIPPED_TRUST if clipped else FOREGROUND_TRUST if foreground[y >> 1, x >> 1] else 1
        trust[i] = f32(kind) / (f32(1) + spread * spread)


@kernel
def chroma_terms(terms: Array, b: Array, out: Array, changes: Array) -> None:
    """Given b0 to b5: the terms of b10 to b12 (and of b13 to b15). Takes the gain's part out of `changes`."""
    for i in range(terms.shape[1]):
        luma, blue, red, brighter = terms[0, i], terms[8, i], terms[9, i], f32(0)
        for j in range(6):
            brighter += b[j] * terms[j, i]
        brighter /= luma + f32(1e-3)
        out[0, i], out[1, i], out[2, i] = blue + brighter * blue, red + brighter * red, luma + brighter * luma
        changes[1, i] -= brighter * blue
        changes[2, i] -= brighter * red


@inline
def _change(seen: Lanes, known: Lanes, b: Scalar, u: Lanes, v: Scalar) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """What the regression adds to a pixel's background, and the share of that which the frame shows.

    The share is free between none and a little over all: the sky stays as it is when a cloud dims the lawn.
    """
    luma, blue, red = known
    gain = 1 + b[0] + v * (b[2] + b[4] * v) + u * (b[1] + b[5] * v + b[3] * u)
    lit = _bgr(
        (gain + b[7] / 256 * luma) * luma + 128 * b[6] + b[8] * blue + b[9] * red,
        gain * (blue + b[10] * blue + b[11] * red + b[12] * luma),
        gain * (red + b[13] * blue + b[14] * red + b[15] * luma),
    )
    lit = ycbcr(clip(lit[0], 0, 255), clip(lit[1], 0, 255), clip(lit[2], 0, 255))  # as a camera clips
    luma, blue, red = lit[0] - luma, lit[1] - blue, lit[2] - red
    along = luma * (seen[0] - known[0]) + blue * (seen[1] - known[1]) + red * (seen[2] - known[2])
    return luma, blue, red, clip(along / (luma * luma + blue * blue + red * red + 0.01), 0, MOST_SHARE)


@kernel
def undo(planes: Array, background: Array, b: Scalar, out: Array, queue: int, start: int, stop: int) -> None:
    """The frame in the background's light, with the contrast back that dimming took. `b` is a tuple."""
    stop = distribute(queue, start, stop)
    height, _, width = planes.shape
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            seen, known = load_color(planes, y, x), load_color(background, y, x)
            luma, blue, red, share = _change(
                seen, known, b, _position(numbered() + x, width), _position(y, height)
            )
            boost = clip((known[0] + 8) / (known[0] + luma + 8), 1, MOST_BOOST)
            color = (
                known[0] + boost * (seen[0] - known[0] - share * luma),
                known[1] + boost * (seen[1] - known[1] - share * blue),
                known[2] + boost * (seen[2] - known[2] - share * red),
            )
            store_color(out, y, x, color)


@kernel
def follow(
    planes: Array,
    background: Array,
    b: Scalar,
    foreground: Array,
    rate: Scalar,
    state: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """Move all means a part of the way into the present light, also those that an object hides."""
    stop = distribute(queue, start, stop)
    height, _, width = planes.shape
    for y in range(start, stop):
        for x in range(0, width, WIDTH):
            seen, known = load_color(planes, y, x), load_color(background, y, x)
            change = _change(seen, known, b, _position(numbered() + x, width), _position(y, height))
            step = where(load(foreground, (y, x)) > 0, 1, change[3]) * (rate * MEAN_UNIT)
            for k in range(state.shape[1]):
                for channel in range(3):
                    mean = load(state, (y, k, LUMA + channel, x)) + step * change[channel]
                    store(state, (y, k, LUMA + channel, x), clip(mean + 0.5, 0, 255 * MEAN_UNIT))
