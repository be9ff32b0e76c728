"""Random pictures to stand in for scenes and coats. All are float32 BGR."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes import SCENES, Scene

Shape = tuple[int, int]


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: Generator, shape: Shape, grain: float, stretch: float = 1) -> Array:
    """One channel of about unit variance, with blobs `grain` pixels high and `stretch` times as wide."""
    coarse = int(shape[0] / grain) + 2, int(shape[1] / grain / stretch) + 2
    return cv2.resize(random.standard_normal(coarse, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def color(random: Generator) -> Array:
    tint = random.normal(0, random.choice([0, 4, 12, 25, 60]), 3)
    return np.asarray(np.clip(random.uniform(5, 245) + tint, 0, 255), np.float32)


def polygon(random: Generator, centre: Array, radius: float) -> Array:
    """The int32 corners of a random shape: a box, a bar or a blob."""
    corners = int(random.choice([4, 4, 3, 6, 14]))
    angles = (np.arange(corners) + 0.5 + random.normal(0, 0.08, corners)) * 2 * np.pi / corners
    points = radius * np.c_[np.cos(angles), np.sin(angles) * log_uniform(random, 0.15, 1)]
    turn = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
    turned: Array = points @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] + centre
    return turned.astype(np.int32)


def dead_leaves(random: Generator, shape: Shape) -> Array:
    """Shapes of all sizes that hide each other, which gives the edges of natural pictures."""
    base, variety = color(random), log_uniform(random, 0.15, 1)
    picture = np.full((*shape, 3), base, np.uint8)
    for radius in np.sort(np.exp(random.uniform(1, 5, int(log_uniform(random, 3, 250)))))[::-1]:
        paint = base + variety * (color(random) - base)
        cv2.fillPoly(
            picture, [polygon(random, random.random(2) * shape[::-1], radius)], paint.tolist(), cv2.LINE_AA
        )
    return _grained(random, picture.astype(np.float32))


def floor(random: Generator, shape: Shape) -> Array:
    """Nearly or wholly featureless, or striped."""
    picture = np.full((*shape, 3), color(random))
    if random.random() < 0.2:
        across = np.indices(shape).T @ random.normal(0, 0.15, 2)
        picture += np.float32(random.uniform(-60, 60)) * (random.uniform(0.1, 0.5) > across.T % 1)[..., None]
    return _grained(random, picture) if random.random() < 0.5 else picture


def arena(random: Generator, shape: Shape) -> Array:
    """A laboratory's floor, which may have the rims of wells or dishes."""
    picture, pitch = floor(random, shape), int(log_uniform(random, 30, 150))
    rims = np.zeros(shape, np.uint8)
    for y, x in np.ndindex(6, 7) if random.random() < 0.4 else ():
        cv2.circle(rims, (x * pitch, y * pitch), pitch * 9 // 20, (255,), 2, cv2.LINE_AA)
    walled: Array = picture * (1 + np.float32(random.uniform(-0.6, 0.3) / 255) * rims[..., None])
    return walled


def still(random: Generator, shape: Shape, photographs: list[Array]) -> Array:
    """A picture of any of these kinds, or a part of a photograph or of a generated scene."""
    kind = random.random()
    if kind < 0.06:
        return floor(random, shape).clip(0, 255)
    if kind < (0.3 if photographs else 0.65):
        return dead_leaves(random, shape).clip(0, 255)
    pictures = photographs if photographs and kind > 0.38 else _scenes()
    picture = pictures[random.integers(len(pictures))]
    zoom = max(log_uniform(random, 0.6, 2), shape[0] / picture.shape[0], shape[1] / picture.shape[1])
    height, width = (max(int(side / zoom), 1) for side in shape)
    top, left = (
        random.integers(have - need + 1) for have, need in zip(picture.shape, (height, width), strict=False)
    )
    part = cv2.resize(
        picture[top : top + height, left : left + width], shape[::-1], interpolation=cv2.INTER_AREA
    )
    return part[..., random.permutation(3)].astype(np.float32, order="C")


def _grained(random: Generator, picture: Array) -> Array:
    shape, strength = picture.shape[:2], log_uniform(random, 0.005, 0.12)
    where = np.clip(1 + smooth_noise(random, shape, 50), 0, 2)
    grain = sum(smooth_noise(random, shape, size) * random.random() for size in (1, 2.5, 6, 20))
    shaded: Array = (
        picture * (1 + strength * grain * where + 0.08 * smooth_noise(random, shape, 120))[..., None]
    )
    return shaded.astype(np.float32)


@cache
def _scenes() -> list[Array]:
    return [Scene(name, seed, (480, 270)).image(0) for name in SCENES for seed in range(100, 104)]
