"""Wind in the trees and passing clouds, each a function of time alone."""

from math import sin, tau

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes.camera import Camera, Sprite

_GRID = (18, 32)  # rows and columns at which wind and clouds are computed


class Wind:
    """Sways a layer of trees by about a leaf's length, so that a pixel sees leaf and sky in turn."""

    def __init__(self, camera: Camera, trees: list[Sprite], rng: Generator) -> None:
        layer = np.zeros((camera.height, camera.width, 4), np.uint8)
        for tree in trees:
            tree.paste(layer)
        # Crisp edges leave a pixel two looks, with no blends between them.
        self._layer = cv2.cvtColor(layer, cv2.COLOR_mRGBA2RGBA)
        self._layer[..., 3] = 255
        self._layer[layer[..., 3] < 128] = 0
        self._at_rest = np.indices(layer.shape[:2], np.float32)
        above_ground = camera.horizon + 0.06 - np.linspace(0, 1, _GRID[0])[:, None]
        self._reach = camera.height * np.clip(above_ground / 0.1, 0, 1)
        self._hertz = rng.uniform(0.8, 1)
        self._phase = cv2.resize(rng.uniform(0, tau, (5, 8)), _GRID[::-1], interpolation=cv2.INTER_CUBIC)
        self._dip = cv2.resize(rng.uniform(-0.7, 0.7, (9, 16)), _GRID[::-1])

    def trees(self, time: float) -> Sprite:
        gust = 0.009 * (1 + 0.12 * sin(0.9 * time))
        swing = gust * self._reach * np.sin(tau * self._hertz * time + self._phase)
        sway = np.array([self._dip * swing, swing])
        rows, columns = (
            cv2.add(cv2.resize(shift, rest.shape[::-1]), rest)
            for shift, rest in zip(sway.astype(np.float32), self._at_rest, strict=True)
        )
        bent = cv2.remap(self._layer, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return Sprite(bent, 0, 0)


class Clouds:
    """Banks of cloud whose soft-edged shadows sweep over the land every ten seconds or so."""

    def __init__(self, camera: Camera, rng: Generator) -> None:
        self._size = camera.width, camera.height
        self._period = rng.uniform(10, 13)
        down, across = np.indices(_GRID) / np.reshape(_GRID, (2, 1, 1))
        ragged = cv2.resize(rng.normal(0, 0.2, (5, 5)), _GRID[::-1], interpolation=cv2.INTER_CUBIC)
        self._phase = rng.choice((-1.2, 1.2)) * (across - 0.5) + 0.8 * (down - 0.7) + ragged
        self._land = np.clip(0.7 + 4 * (down - camera.horizon), 0.35, 1)

    def cover(self, time: float) -> Array:
        """How much of the sun each pixel has lost, 0 to 255."""
        wave = -np.cos(tau * time / self._period + self._phase)
        cover: Array = 200 * self._land * np.clip(1.3 * wave - 0.15, 0, 1)
        return cv2.resize(cover.astype(np.uint8), self._size)

    def daylight(self, time: float) -> tuple[float, float, float, float]:
        """BGRA gains: the light slowly turns warm and dim, and back."""
        evening = sin(time / (1.5 * self._period)) ** 2
        return 1 - 0.2 * evening, 1 - 0.1 * evening, 1 - 0.02 * evening, 1
