"""Sky, hills and ground, painted in perspective."""

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes.camera import Camera
from bgsub_app.sources.scenes.drawing import color

_TILE = 256  # texels along a side of the repeating texture


def fractal(rng: Generator, smoothness: float) -> Array:
    """A square of noise with unit spread that repeats without a seam."""
    frequency = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE))
    spectrum = np.fft.rfft2(rng.standard_normal((_TILE, _TILE))) / (frequency + 0.01) ** smoothness
    noise = np.fft.irfft2(spectrum)
    return np.asarray((noise - noise.mean()) / noise.std(), np.float32)


def sample(tile: Array, x: Array, y: Array) -> Array:
    columns, rows = (np.ascontiguousarray(each, np.float32) for each in np.broadcast_arrays(x, y))
    return cv2.remap(tile, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def mix(first: Array, second: Array, share: Array) -> Array:
    return np.asarray(first + (second - first) * np.clip(share, 0, 1)[..., None], np.float32)


class Terrain:
    """A float BGR picture. Ground is painted in strips, each from a depth up to the camera."""

    def __init__(self, camera: Camera, rng: Generator) -> None:
        self.image = np.zeros((camera.height, camera.width, 3), np.float32)
        self._camera, self._rng = camera, rng
        self._blotches, self._grain = fractal(rng, 1.7), fractal(rng, 0.5)
        self._across = (np.arange(camera.width, dtype=np.float32) - camera.width / 2) / camera.height
        self._up = (
            camera.horizon - (np.arange(camera.height, dtype=np.float32)[:, None] + 0.5) / camera.height
        )

    def sky(self, zenith: Array, haze: Array, cloudiness: float) -> None:
        up = self._up[: round(self._camera.horizon * self._camera.height) + 1]
        distance = 1 / (np.abs(up) + 0.35)
        x, y = 55 * self._across * distance, 110 * distance
        tile = fractal(self._rng, 2.0)
        density = sample(tile, x, y)
        cloud = mix(color("fffdf8"), color("c9d2e0"), 0.25 + 0.7 * (sample(tile, x, y - 4) - density))
        clear = mix(haze, zenith, (np.abs(up) / self._camera.horizon) ** 0.7)
        self.image[: len(up)] = mix(clear, cloud, (density - 1 + 2 * cloudiness) * np.minimum(6 * up, 0.9))

    def hills(self, paint: Array, height: float) -> None:
        """A ridge whose mean height is a share of the picture's."""
        line = sample(fractal(self._rng, 2.3), 70 * self._across, np.zeros((1, 1)))
        ridge = height * (1 + 0.3 * line)
        rows = (self._up[:, 0] < ridge.max()) & (self._up[:, 0] > -0.01)
        up = self._up[rows]
        if up.size:
            woods = 1 + 0.035 * sample(self._blotches, 300 * self._across, 900 * up)
            self.image[rows] = mix(
                self.image[rows], paint * woods[..., None], (ridge - up) * self._camera.height
            )

    def ground(self, paint: Array, patches: Array, far: float, roughness: float) -> None:
        """Grass, gravel or asphalt."""
        strip, x, depth = self._strip(far)
        if strip.size:
            base = mix(paint, patches, 0.5 + 0.25 * sample(self._blotches, 14 * x, 14 * depth))
            strip[:] = base * (1 + roughness * sample(self._grain, 60 * x, 35 * depth))[..., None]

    def paving(self, paint: Array, far: float, slab: float) -> None:
        strip, x, depth = self._strip(far)
        if strip.size:
            course, along = np.divmod((far - depth) / slab, 1)
            column, across = np.divmod(x / (1.5 * slab) + course / 2, 1)
            joints = np.maximum(1 - np.abs(along - 0.5) / 0.16, 1 - np.abs(across - 0.5) / 0.05).clip(0)
            stones = sample(self._grain, 7 * np.round(column + across), 7 * np.round(course + along))
            wear = sample(self._blotches, 12 * x, 12 * depth) + sample(self._grain, 50 * x, 50 * depth)
            strip[:] = paint * (1 + 0.04 * stones + 0.025 * wear - 0.2 * joints)[..., None]

    def stripe(self, paint: Array, far: float, near: float, dash: float = np.inf) -> None:
        """A kerb or a painted line."""
        strip, x, depth = self._strip(far, near)
        if strip.size:
            worn = paint * (1 + 0.04 * sample(self._grain, 30 * x, 30 * depth))[..., None]
            strip[:] = mix(strip, worn, 20 * np.cos(np.pi * x / dash))

    def _strip(self, far: float, near: float = 0.01) -> tuple[Array, Array, Array]:
        """The rows between two depths, and where on the ground each of their pixels lies."""
        rows = slice(round(self._camera.row(far)), round(self._camera.row(near)))
        metres_a_height = self._camera.eye / np.maximum(-self._up[rows], 0.01)
        depth = metres_a_height * np.float32(self._camera.scale(1) / self._camera.height)
        return self.image[rows], self._across * metres_a_height, depth
