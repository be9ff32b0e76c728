"""Changes of light: the frame is regressed on the background, as `bgsub_kernels.illumination` describes."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_kernels import illumination as kernels
from bgsub_kernels.regression import robust_fit

# The regression samples this many points each way.
_GRID = 24
# Keeps at 0 the terms that a scene does not determine, such as colour's in a grey one.
_RIDGE = 0.3 * _GRID**2
# A change with a root mean square of fewer grey levels than this is left to ordinary learning.
_NEGLIGIBLE = 1.5


@dataclass(frozen=True)
class Light:
    """How one frame's light differs from the background's."""

    planes: Array
    coefficients: tuple[f32, ...]
    brightness: float
    """The frame's brightness over the background's."""

    def undone(self, background: Array, bands: Bands) -> Array:
        out = np.empty_like(self.planes)
        bands.run(kernels.undo, len(out), self.planes, background, self.coefficients, out)
        return out

    def follow(self, state: Array, background: Array, foreground: Array, rate: float, bands: Bands) -> None:
        """Move a mixture's `state` a part of the way into this light."""
        hidden = cv2.resize(foreground, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        bands.run(
            kernels.follow, len(state), self.planes, background, self.coefficients, hidden, f32(rate), state
        )


def find_light(planes: Array, background: Array, foreground: Array) -> Light | None:
    """None if the light is the background's. Cells that are `foreground` hardly count."""
    ys, xs = _grid(background.shape[0], background.shape[2])
    terms, changes = np.empty((kernels.LUMA_TERMS, len(ys)), f32), np.empty((3, len(ys)), f32)
    trust, b = np.empty(len(ys), f32), np.zeros(kernels.COEFFICIENTS, f32)
    kernels.sample(planes, background, foreground, ys, xs, terms, changes, trust)
    # A plane of gain comes first, because the curved terms could bend to fit a large object.
    robust_fit(terms[:3], changes[0], trust, _RIDGE / 30, 4, b[:3])
    square = robust_fit(terms, changes[0], trust, _RIDGE, 2, b[:10])
    colors = np.empty_like(changes)
    kernels.chroma_terms(terms, b, colors, changes)
    square += robust_fit(colors, changes[1], trust, _RIDGE, 3, b[10:13])
    square += robust_fit(colors, changes[2], trust, _RIDGE, 3, b[13:])
    if square < _NEGLIGIBLE**2:
        return None
    return Light(planes, tuple(b), float(1 + changes[0] @ trust / ((terms[0] + 4) @ trust)))


@lru_cache(maxsize=8)
def _grid(height: int, width: int) -> tuple[Array, Array]:
    """Its rows are staggered, so that stripes in the scene do not line up with it."""
    row, column = np.divmod(np.arange(_GRID**2), _GRID)
    return (2 * row + 1) * height // (2 * _GRID), (8 * column + 3 * row % 8) * width // (8 * _GRID)
