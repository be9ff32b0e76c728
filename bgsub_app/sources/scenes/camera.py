"""Perspective: drawings that stand on the ground become sprites, and sprites cast shadows."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.sources.scenes.drawing import Drawing

SUPERSAMPLING = 2
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Sprite:
    """A picture with premultiplied alpha, and its place in the frame."""

    bgra: Array
    left: int
    top: int
    ground_row: float = 0

    def overlap(self, canvas: Array) -> tuple[Array, Array]:
        """Views of the canvas and of the sprite where they meet; both may be empty."""
        height, width = self.bgra.shape[:2]
        under = canvas[
            max(self.top, 0) : max(self.top + height, 0), max(self.left, 0) : max(self.left + width, 0)
        ]
        return under, self.bgra[max(-self.top, 0) :, max(-self.left, 0) :][: len(under), : under.shape[1]]

    def paste(self, canvas: Array) -> None:
        """Lay the sprite over a BGRA canvas."""
        under, over = self.overlap(canvas)
        if under.size:
            clear = cv2.merge([cv2.bitwise_not(cv2.extractChannel(over, 3))] * 4)
            under[:] = cv2.add(over, cv2.multiply(under, clear, scale=1 / 255))

    def cast(self, shadows: Array, slant: complex) -> None:
        """Add the sprite's shadow to a uint8 map. `slant` is where a pole of height 1 puts its tip."""
        right, down = slant.real, slant.imag
        lift = self.ground_row - self.top
        to_ground = np.array([[1, -right, right * lift], [0, -down, down * lift]])
        height, width = self.bgra.shape[:2]
        corners = to_ground @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        low, high = np.floor(corners.min(1)) - 2, np.ceil(corners.max(1)) + 2
        to_ground[:, 2] -= low
        flat = cv2.warpAffine(self.bgra[..., 3], to_ground, (high - low).astype(int).tolist())
        shadow = Sprite(cv2.blur(flat, (3, 3)), self.left + int(low[0]), round(self.ground_row + low[1]))
        under, over = shadow.overlap(shadows)
        np.maximum(under, over, out=under)


@dataclass(frozen=True)
class Camera:
    """Looks level, from `eye` metres up. `horizon` is a share of the height. Depth is in metres."""

    width: int
    height: int
    eye: float
    horizon: float

    def scale(self, depth: float) -> float:
        """Pixels to the metre."""
        return 1.2 * self.height / depth

    def row(self, depth: float) -> float:
        return self.horizon * self.height + self.eye * self.scale(depth)

    def reach(self, depth: float) -> float:
        """Metres from the middle of the picture to its side."""
        return self.width / 2 / self.scale(depth)

    def sprite(self, drawing: Drawing, x: float, depth: float, mirrored: bool = False) -> Sprite:
        points = np.concatenate(drawing.polygons) * self.scale(depth)
        points = -points if mirrored else points.conj()
        points += self.width / 2 + x * self.scale(depth) + 1j * self.row(depth)
        pixels = points.view(float).reshape(-1, 2)
        left, top = np.floor(pixels.min(0)).astype(int).tolist()
        width, height = (np.ceil(pixels.max(0)).astype(int) + 1 - (left, top)).tolist()
        fixed = ((pixels - (left, top)) * (SUPERSAMPLING << _SUBPIXEL_BITS)).astype(np.int32)

        canvas = np.zeros((height * SUPERSAMPLING, width * SUPERSAMPLING, 4), np.uint8)
        spans = pairwise(np.cumsum([0, *map(len, drawing.polygons)]).tolist())
        for (start, stop), paint in zip(spans, np.array(drawing.colors).tolist(), strict=True):
            cv2.fillPoly(canvas, [fixed[start:stop]], (*paint, 255), shift=_SUBPIXEL_BITS)
        bgra = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
        return Sprite(bgra, left, top, self.row(depth))
