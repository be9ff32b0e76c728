"""A still scene on which things are staged."""

import cv2
import numpy as np

from bgsub_app.sources.scenes import Scene

SIZE = (320, 180)
STILL = Scene("plain", 3, SIZE).image(0)
PURPLE = (170, 40, 150)


def film(change, frames, still=STILL):
    """Noisy uint8 frames of `change(float picture, index)`."""
    random = np.random.default_rng(0)
    noises = random.normal(0, 2, (11, *still.shape)).astype(np.float32)
    for index in range(frames):
        yield np.clip(change(still.astype(np.float32), index) + noises[random.integers(11)], 0, 255).astype(
            np.uint8
        )


def disc(x, y=120, radius=16, size=SIZE):
    return cv2.circle(np.zeros(size[::-1], np.uint8), (x, y), radius, 1, -1) > 0


def painted(picture, where, color=PURPLE):
    picture[where] = color
    return picture


def unchanged(picture, _):
    return picture


def masks(subtractor, frames):
    return [subtractor.apply(frame).mask > 0 for frame in frames]
