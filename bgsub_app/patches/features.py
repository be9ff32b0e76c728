"""Pictures of any size and kind as vectors of one length."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import cv2
import numpy as np

from bgsub_app.errors import ImageError
from bgsub_app.images import Array, checked

Features = Literal["pixels", "gradients"]
FEATURES: tuple[Features, ...] = get_args(Features)

SIDES = {"pixels": 24, "gradients": 36}  # a patch has about the area of such a square; for pixels, at most
MOST_ASPECT = 3.0  # of a patch's sides; longer pictures are squeezed
CELL = 6  # pixels a side, over which gradients are pooled
DIRECTIONS = 8  # of a gradient, over the whole circle: dark on light differs from light on dark
FLAT_GRADIENT = 1 / 255  # about a grey level a pixel; weaker texture is not amplified to full contrast
CHROMA_CELLS = 3  # a side: colour counts, but its exact place hardly does
CHUNK = 512  # patches at a time, which bounds memory
LUMA = np.array([0.114, 0.587, 0.299], np.float32)  # of blue, green and red (BT.601)


@dataclass(frozen=True)
class Extractor:
    """How pictures become vectors: each is resized to a patch, whose `features` come first.

    Its mean brightness and contrast follow, and with `color` a coarse map of blue and red chroma.
    """

    features: Features
    height: int
    width: int
    color: bool

    @classmethod
    def suiting(cls, pictures: Sequence[Array], features: Features) -> Self:
        """An extractor with these pictures' median proportions, and with colour if any picture has some."""
        height, width = np.median([picture.shape[:2] for picture in pictures], axis=0)
        stretch = math.sqrt(np.clip(width / height, 1 / MOST_ASPECT, MOST_ASPECT))
        side, unit = SIDES[features], CELL
        if features == "pixels":
            side, unit = min(round(math.sqrt(width * height)), side), 1
        height, width = (unit * max(round(side * each / unit), 2) for each in (1 / stretch, stretch))
        color = any(picture.ndim == 3 and (picture != picture[..., :1]).any() for picture in pictures)
        return cls(features, height, width, bool(color))

    @property
    def grid(self) -> tuple[int, ...]:
        """The shape of a vector's first part: a picture, or directions x rows x columns of cells."""
        if self.features == "pixels":
            return self.height, self.width
        return DIRECTIONS, self.height // CELL, self.width // CELL

    @property
    def length(self) -> int:
        return math.prod(self.grid) + 2 + self.color * 2 * CHROMA_CELLS**2

    def vectors(self, pictures: Sequence[Array]) -> Array:
        """N x `length`, for pictures as `checked_pictures` gives them."""
        vectors = np.empty((len(pictures), self.length))
        for start in range(0, len(pictures), CHUNK):
            chunk = np.array(
                [patch(each, self.width, self.height) for each in pictures[start : start + CHUNK]]
            )
            grey = chunk @ LUMA
            parts = [equalised(grey) if self.features == "pixels" else gradient_histograms(np.sqrt(grey))]
            parts += [grey.mean((1, 2)), grey.std((1, 2))]
            if self.color:
                chroma = (chunk[..., ::2] - grey[..., None]).transpose(0, 3, 1, 2)
                parts.append(pooled(chroma, CHROMA_CELLS, CHROMA_CELLS))
            vectors[start : start + CHUNK] = np.hstack([part.reshape(len(chunk), -1) for part in parts])
        return vectors


def checked_pictures(images: Iterable[Array]) -> list[Array]:
    """The pictures as grey or BGR, uint8 or uint16. Other types run to 255, or to 1 if all are below 2."""
    if isinstance(images, str | bytes) or not isinstance(images, Iterable):
        raise ImageError(f"pictures must be a list or an array of them, not {type(images).__name__}")
    pictures = [np.asarray(image) for image in images]
    for picture in pictures:
        if picture.dtype.kind not in "buif" or picture.ndim not in (2, 3) or not picture.size:
            raise ImageError(
                "each picture must be height x width (grey) or height x width x 3 (BGR) numbers, not"
                f" {picture.shape} {picture.dtype}; put a single picture in a list"
            )
    others = {index: each for index, each in enumerate(pictures) if each.dtype not in (np.uint8, np.uint16)}
    if not all(np.isfinite(picture).all() for picture in others.values()):
        raise ImageError("a picture has values that are not finite")
    # Noise or resampling may take a picture that runs to 1 a little further.
    white = 1 if all(picture.max() < 2 for picture in others.values()) else 255
    for index, picture in others.items():
        pictures[index] = np.rint(np.clip(picture / white, 0, 1) * 65535).astype(np.uint16)
    return [checked(picture[..., :3] if picture.shape[2:] == (4,) else picture) for picture in pictures]


def patch(picture: Array, width: int, height: int) -> Array:
    """A grey or BGR picture, uint8 or uint16, at this size: float32 BGR from 0 to 1."""
    shrinks = picture.shape[0] * picture.shape[1] > height * width
    levels = picture.astype(np.float32) / np.iinfo(picture.dtype).max
    small = cv2.resize(levels, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)


def equalised(grey: Array) -> Array:
    """N x height x width: each pixel as the share of its patch that is darker, whatever the lighting."""
    levels = np.rint(grey.reshape(len(grey), -1) * 65535) + 65536.0 * np.arange(len(grey))[:, None]
    _, inverse, counts = np.unique(levels.ravel(), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[inverse] / levels.shape[1]
    return np.asarray(ranks % 1).reshape(grey.shape)


def gradient_histograms(grey: Array) -> Array:
    """N x DIRECTIONS x rows x columns of cells, for N x height x width patches.

    After Dalal and Triggs, "Histograms of Oriented Gradients for Human Detection" (2005). Each cell is
    divided by the contrast around it, and the square root makes the values more nearly Gaussian.
    """
    down, across = np.gradient(grey, axis=(1, 2))
    magnitude = np.hypot(across, down)[:, None]
    direction = np.arctan2(down, across)[:, None] * np.float32(DIRECTIONS / math.tau)
    lower = np.floor(direction)
    votes = np.zeros((len(grey), DIRECTIONS, *grey.shape[1:]), np.float32)
    for offset, share in enumerate((1 - (direction - lower), direction - lower)):
        np.put_along_axis(votes, (lower.astype(int) + offset) % DIRECTIONS, magnitude * share, axis=1)
    rows, columns = grey.shape[1] // CELL, grey.shape[2] // CELL
    cells = pooled(votes, rows, columns)
    contrast = pooled(cells.sum(1, keepdims=True), rows, columns, reach=2)
    return np.asarray(np.sqrt(cells / (contrast + FLAT_GRADIENT)))


def pooled(maps: Array, rows: int, columns: int, reach: float = 1) -> Array:
    """Means over the last two axes, in triangular windows that fall to 0 at `reach` cells."""

    def windows(length: int, cells: int) -> Array:
        distance = np.abs((np.arange(length) + 0.5) * cells / length - 0.5 - np.arange(cells)[:, None])
        weights = np.maximum(reach - distance, 1e-9)
        return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)

    return np.asarray(windows(maps.shape[-2], rows) @ (maps @ windows(maps.shape[-1], columns).T))
