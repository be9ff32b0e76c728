"""Random objects on quiet and restless grounds, to find where the network overrules strong evidence.

The objects are drawn by other code than the composites that the network is trained on.
"""

from copy import deepcopy
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app import Subtractor
from tests.model.stage import STILL

SIDE, EMPTY_FRAMES, OBJECT_FRAMES = 96, 60, 10
Y, X = np.indices((SIDE, SIDE), np.float32)
QUIET, RESTLESS = ("pale", "grey", "dark", "scene"), ("ripples", "leaves")
TINTS = {"grey": (1, 1, 1), "warm": (0.3, 1, 1.6), "cool": (1.8, 1, 0.4), "hue alone": (1, -0.6, 0.8)}
# Half the length over half the width, and the exponent of the outline's norm.
SHAPES = {"disc": (1, 2), "oval": (2.5, 2), "box": (1.6, 8), "bar": (8, 8)}


class Case(NamedTuple):
    ground: str
    shape: str
    tint: str
    is_mottled: bool
    width: float
    """In pixels."""
    contrast: float
    """In grey levels, with a sign."""
    speed: float
    """In pixels a frame."""
    heading: float
    angle: float
    """Of the long axis. Both are in degrees."""


def random_case(random):
    def spread(low, high):
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    ground, shape, tint = (str(random.choice(list(each))) for each in (QUIET + RESTLESS, SHAPES, TINTS))
    width, contrast = spread(3, 60 / SHAPES[shape][0]), spread(12, 160) * random.choice([-1, 1])
    heading, angle = random.uniform(0, 360, 2)
    is_mottled, angle = random.random() < 0.4, random.choice([heading, angle])
    return Case(ground, shape, tint, is_mottled, width, contrast, spread(0.4, 8), heading, angle)


def ground_at(name, index):
    if level := {"pale": 200, "grey": 110, "dark": 22}.get(name):
        return np.full((SIDE, SIDE, 3), level, np.float32)
    scene = STILL[40 : 40 + SIDE, 100 : 100 + SIDE].astype(np.float32)
    if name == "ripples":
        waves = np.sin(0.9 * Y + 2 * np.sin(X / 9) - 0.5 * index) + np.sin(0.5 * Y - X / 7 + 0.8 * index)
        return np.float32((140, 115, 90)) + 9 * waves[..., None]
    sway = np.sin(0.4 * index + X / 15) * np.float32(1.5 * (name == "leaves"))
    return cv2.remap(scene, X + sway, Y + 0.5 * sway.T, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def noisy(picture, index):
    noise = 2 * np.random.default_rng(index).standard_normal((SIDE, SIDE, 1), np.float32)
    return np.clip(picture + noise, 0, 255).astype(np.uint8)


def drawn(case, step):
    """The frame, and the pixels that the object covers. In its last frame the object is in the middle."""
    way = case.speed * (step + 1 - OBJECT_FRAMES) * np.exp(1j * np.radians(case.heading))
    own = (X + 1j * Y - (SIDE - 1) / 2 * (1 + 1j) - way) * np.exp(-1j * np.radians(case.angle))
    stretch, power = SHAPES[case.shape]
    distance = (np.abs(own.real / stretch) ** power + np.abs(own.imag) ** power) ** (1 / power)
    cover = np.clip(case.width / 2 - distance + 0.5, 0, 1)[..., None]
    ground = ground_at(case.ground, EMPTY_FRAMES + step)
    mottling = 1 + 0.5 * case.is_mottled * np.sin(0.8 * own.real) * np.sin(0.6 * own.imag + 1)
    coat = ground[40:56, 40:56].mean((0, 1)) + case.contrast * mottling[..., None] * TINTS[case.tint]
    return noisy(ground + cover * (coat.clip(0, 255) - ground), EMPTY_FRAMES + step), cover[..., 0] > 0.7


@cache
def _grown(ground, **settings):
    subtractor = Subtractor(threads=1, **settings)
    for index in range(EMPTY_FRAMES):
        subtractor.apply(noisy(ground_at(ground, index), index))
    return subtractor


def shares(case):
    """The share of the object that a bare Gaussian is sure of, and how much of that is found, at the end."""
    # The Gaussian does not learn the object, so this is all the evidence that there is.
    bare = deepcopy(_grown(case.ground, model="gaussian", refine=False))
    refined = deepcopy(_grown(case.ground))
    for step in range(OBJECT_FRAMES):
        image, inside = drawn(case, step)
        result = refined.apply(image)
    is_sure = inside & (bare.apply(image).posterior > 0.999)
    return is_sure.sum() / inside.sum(), np.count_nonzero(result.mask[is_sure]) / max(is_sure.sum(), 1)


def sweep(seed, count):
    """The random cases in which the Gaussian is sure of half the object, each with the share found."""
    random = np.random.default_rng(seed)
    measured = ((case, *shares(case)) for case in (random_case(random) for _ in range(count)))
    return [(case, found) for case, sure, found in measured if sure >= 0.5]
