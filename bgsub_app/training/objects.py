"""Copy-paste augmentation: what objects look like, and how one is drawn with its shadow and reflection."""

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training import textures
from bgsub_app.training.textures import Shape, log_uniform

FOREGROUND, LIGHT = 255, 50


class PastedObject:
    """A sprite with its centre in each frame, which is NaN before it comes, and its turn and sway there."""

    def __init__(self, sprite: Array, path: Array, turns: Array, sways: Array) -> None:
        self._sprite, self._cover, self._path = sprite, sprite[..., 3].copy(), path
        cos, sin, zeros = np.cos(turns), np.sin(turns), np.zeros(len(path))
        turning, swaying = (
            np.array([[cos, -sin], [sin, cos]]),
            np.array([[1 + sways, sways], [zeros, zeros + 1]]),
        )
        self._poses = np.einsum("ijt,jkt->tik", turning, swaying)
        rows = np.flatnonzero(self._cover.max(1) > 0.3 * self._cover.max())
        self._foot = 0.9 * (rows[-1] + 1 - len(sprite) / 2)

    def shade(
        self, index: int, image: Array, labels: Array, sun: Array, dimming: Array, softness: float
    ) -> None:
        """Darken `image` by this object's shadow. `sun` is the 2 x 3 map from its outline to the shadow."""
        if placed := self._placed(index, self._cover, image.shape[:2], sun):
            area, cover = placed
            cover = cv2.GaussianBlur(cover, (0, 0), softness)
            image[area] *= cv2.merge([1 - cover * each for each in dimming])
            labels[area][(cover > 0.4) & (labels[area] == 0)] = LIGHT

    def reflect(self, index: int, image: Array, gloss: float) -> None:
        """Show the object faintly in a wet or polished floor."""
        if placed := self._placed(index, self._sprite, image.shape[:2], np.array([[1, 0, 0], [0, -1, 0]])):
            area, sprite = placed
            _blend(image[area], cv2.blur(sprite, (3, 7)), gloss)

    def draw(self, index: int, image: Array, labels: Array) -> None:
        if placed := self._placed(index, self._sprite, image.shape[:2], np.eye(2, 3)):
            area, sprite = placed
            _blend(image[area], sprite, 1)
            labels[area][sprite[..., 3] > 0.5] = FOREGROUND

    def _placed(
        self, index: int, sprite: Array, shape: Shape, projection: Array
    ) -> tuple[tuple[slice, slice], Array] | None:
        """`projection` turns about the object's foot, and its last column is a shift in half heights."""
        if np.isnan(self._path[index, 0]):
            return None
        linear, half = projection[:, :2] @ self._poses[index], np.array(sprite.shape[1::-1]) / 2
        centre = self._path[index] + self._foot * ((0, 1) - projection[:, 1] + projection[:, 2])
        reach = np.abs(linear) @ half + 4
        (left, top), (right, bottom) = np.clip([centre - reach, centre + reach], 0, shape[::-1]).astype(int)
        if left == right or top == bottom:
            return None
        move = np.column_stack([linear, centre - linear @ half - (left, top)])
        warped = cv2.warpAffine(sprite, move, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE)
        return np.s_[top:bottom, left:right], warped


def _blend(image: Array, sprite: Array, opacity: float) -> None:
    cover = sprite[..., 3] * np.float32(opacity)
    image[...] = cv2.blendLinear(cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR), image, cover, 1 - cover)


def random_sprite(random: Generator, radius: float, cutouts: list[Array]) -> Array:
    """Float32 BGR, and a cover from 0 to 1 that is 0 along the border."""
    if cutouts and radius > 3 and random.random() < 0.6:
        sprite: Array = cutouts[random.integers(len(cutouts))].astype(np.float32)
        sprite = np.dstack(
            [sprite[..., random.permutation(3)] * random.uniform(0.6, 1.3), sprite[..., 3] / 255]
        )
        sprite = np.rot90(sprite, random.choice([0, 0, 0, 1]))
    else:
        side = int(np.clip(4 * radius, 32, 128))
        sprite = np.dstack([_coat(random, (side, side)), _outline(random, side)])
    return _sized(random, sprite, radius)


def slender_sprite(random: Generator, radius: float) -> Array:
    """A fish, a worm or a bar, which lies level."""
    along, width = np.linspace(-1, 1, 24), max(log_uniform(random, 0.04, 0.22), 0.8 / radius)
    spine = random.choice([0, 0.1, 0.25]) * np.sin(along * random.uniform(1, 5) + random.uniform(0, 6))
    girth = width * np.interp(
        along, (-1, 0.6, 1), [(1, 1, 1), (0.15, 1, 0.4), (0.5, 1, 0.5)][random.integers(3)]
    )
    outline = np.r_[np.c_[along, spine + girth], np.c_[along, spine - girth][::-1]]
    cover = cv2.fillPoly(np.zeros((64, 128), np.uint8), [(63 * outline + (64, 32)).astype(np.int32)], (255,))
    return _sized(random, np.dstack([_coat(random, (64, 128)), cover / np.float32(255)]), radius)


def vehicle_sprite(random: Generator, radius: float) -> Array:
    """A car, a van or a lorry in plain paint, with windows and wheels, which lies level."""
    height = round(192 * log_uniform(random, 0.2, 0.7))
    sprite, dark = np.zeros((height, 192, 4), np.float32), random.uniform(10, 70)

    def box(paint: Array | float, left: float, right: float, top: float, bottom: float) -> None:
        part = sprite[round(top * height) : round(bottom * height), round(left * 192) : round(right * 192)]
        part[..., :3], part[..., 3] = paint, 1

    paint, waist = textures.color(random), random.choice([0, random.uniform(0.25, 0.5)])
    left, right = random.uniform(0, 0.3), random.uniform(0.7, 1)
    box(paint, 0, 1, waist, random.choice([0.88, 1]))
    box(paint if random.random() < 0.6 else textures.color(random), left, right, 0, 0.7)
    for start in random.uniform(left, right - 0.1, random.integers(4)):
        box(dark + 20, start, min(start + random.uniform(0.08, 0.4), right), 0.08, random.uniform(0.35, 0.9))
    for x in (35, 157) if random.random() < 0.6 else ():
        cv2.circle(sprite, (x, height * 6 // 7), height // 7, (dark, dark, dark, 1), -1)
    sprite[..., :3] *= (
        1 + random.choice([0, 0.04, 0.15]) * textures.smooth_noise(random, (height, 192), 9, 4)[..., None]
    )
    return _sized(random, _bled(sprite), radius)


def person_sprite(random: Generator, radius: float) -> Array:
    """An upright figure whose head, top and trousers each have a coat of their own."""
    parts, girth = np.zeros((160, 80), np.uint8), int(random.integers(18, 32))
    for side in -1, 1:
        foot, hand = 40 + side * int(random.integers(4, 26)), 40 + side * int(random.integers(12, 35))
        cv2.line(parts, (40 + side * girth // 4, 85), (foot, 152), (1,), girth // 2)
        cv2.line(parts, (40 + side * girth // 2, 34), (hand, int(random.integers(60, 90))), (2,), girth // 3)
    cv2.line(parts, (40, 26 + girth // 2), (40, 75), (2,), girth)
    cv2.ellipse(parts, ((40, 15), (19, 27), 0), (3,), -1)
    sprite = np.zeros((160, 80, 4), np.float32)
    for part in 1, 2, 3:
        folds = 1 + random.choice([0, 0.05, 0.2]) * textures.smooth_noise(random, (160, 80), 9, 0.5)
        sprite[parts == part] = np.dstack([_coat(random, (160, 80)) * folds[..., None], parts > 0])[
            parts == part
        ]
    return _sized(random, _bled(sprite), radius)


def _bled(sprite: Array) -> Array:
    """With the colours carried past the outline, where resampling would else mix black in."""
    near = cv2.blur(sprite, (15, 15))
    sprite[..., :3] += (1 - sprite[..., 3:]) * near[..., :3] / (near[..., 3:] + 1e-4)
    return sprite


def _sized(random: Generator, sprite: Array, radius: float) -> Array:
    zoom = 2.6 * radius / max(sprite.shape[:2])
    size = [max(round(zoom * side), 2) for side in sprite.shape[1::-1]]
    sprite = cv2.resize(sprite, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    padded = np.pad(sprite, [(3, 3), (3, 3), (0, 0)], "edge")
    padded[..., 3] = np.pad(sprite[..., 3], 3)
    blur = random.choice([0.3, 0.5, 0.8, 1.2 if radius > 6 else 0.5])
    return cv2.GaussianBlur(padded.clip(0, 255).astype(np.float32), (3, 3), blur)


def _outline(random: Generator, side: int) -> Array:
    cover, middle = np.zeros((side, side), np.uint8), side // 2
    if random.random() < 0.3:
        cv2.fillPoly(cover, [textures.polygon(random, np.full(2, middle), 0.5 * side)], (255,))
    axes = side * random.uniform(0.55, 0.9), side * random.uniform(0.25, 0.9)
    cv2.ellipse(
        cover, ((middle, middle), axes, random.choice([0, 90, 90, random.uniform(0, 180)])), (255,), -1
    )
    for _ in range(random.choice([0, 0, 2, 5])):  # limbs
        start, end = (middle + random.uniform(-reach, reach, 2) * side for reach in (0.2, 0.45))
        thickness = max(round(side * random.uniform(0.04, 0.2)), 1)
        cv2.line(cover, start.astype(int).tolist(), end.astype(int).tolist(), (255,), thickness)
    return cover / np.float32(255)


def _coat(random: Generator, shape: Shape) -> Array:
    kind = random.random()
    if kind < 0.55:
        fur = random.choice([0, 0, 5, 20]) * textures.smooth_noise(random, shape, log_uniform(random, 2, 12))
        return np.asarray(textures.color(random) + fur[..., None], np.float32)
    return textures.dead_leaves(random, shape) if kind < 0.85 else textures.still(random, shape, [])
