"""Pictures as lists of coloured polygons. A point is a complex number: metres right + 1j * metres up."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array

T = TypeVar("T")

CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_HALF_CIRCLE = np.exp(1j * np.pi * np.linspace(-0.5, 0.5, 7))
_LEAF = np.array([-1, -0.4 + 0.5j, 0.3 + 0.45j, 1.1, 0.3 - 0.45j, -0.4 - 0.5j])


def color(code: str) -> Array:
    """BGR levels from a web colour such as "ff8800"."""
    return np.array(list(bytes.fromhex(code)[::-1]), np.float32)


def palette(codes: str) -> list[Array]:
    return [color(code) for code in codes.split()]


def pick(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def rounded(*corners: complex) -> Array:
    """The polygon with its corners cut off twice."""
    points = np.array(corners)
    for share in (0.12, 0.25):
        edges = np.roll(points, -1) - points
        points = np.column_stack([points + share * edges, points + (1 - share) * edges]).ravel()
    return points


class Drawing:
    """Later shapes cover earlier ones. The origin is where the thing stands on the ground."""

    def __init__(self) -> None:
        self.polygons: list[Array] = []
        self.colors: list[Array] = []

    def polygon(self, paint: Array, points: Array | Sequence[complex]) -> None:
        self.polygons.append(np.asarray(points, complex))
        self.colors.append(paint)

    def box(self, paint: Array, corner: complex, width: float, height: float) -> None:
        """A rectangle, from its lower left corner."""
        self.polygon(paint, [corner, corner + width, corner + width + 1j * height, corner + 1j * height])

    def oval(self, paint: Array, centre: complex, radius: float, tall: float = 1) -> None:
        self.polygon(paint, centre + radius * (CIRCLE.real + 1j * tall * CIRCLE.imag))

    def limb(self, paint: Array, start: complex, end: complex, radius: float, taper: float = 1) -> None:
        """A stroke with round ends."""
        cap = _HALF_CIRCLE * (radius * (end - start) / abs(end - start))
        self.polygon(paint, np.concatenate([start - cap, end + taper * cap]))

    def leaves(self, paints: Array, centres: Array, tips: Array) -> None:
        """Many leaves, each pointing from its centre to centre + tip."""
        self.polygons.extend(centres[:, None] + tips[:, None] * _LEAF)
        self.colors.extend(paints)
