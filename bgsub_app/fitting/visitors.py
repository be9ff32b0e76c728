"""Made-up objects pasted into footage, so that a fit meets more kinds of thing than people and cars."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.images import Array

_FOREGROUND, _UNSCORED = 255, 170
_LIFE = 90  # frames


class Kind(NamedTuple):
    radii: tuple[float, float]
    every: int
    """Frames between newcomers."""
    least_contrast: float
    """In grey levels. A fainter visitor is not scored."""


SMALL, LARGE = Kind((1.7, 5), 6, 35), Kind((6, 45), 20, 15)


@dataclass
class _Visitor:
    paint: Array
    cover: Array
    place: Array
    step: Array
    walk: int
    """The age at which it stops to rest."""
    age: int = 0


class Visitors:
    """Ellipses, plain or patterned like the scene, that cross it and rest. Only they are foreground."""

    def __init__(self, kind: Kind, random: np.random.Generator) -> None:
        self._kind, self._random = kind, random
        self._present: list[_Visitor] = []
        self._frames = 0

    def paste(self, image: Array, labels: Array) -> tuple[Array, Array]:
        """Copies of a BGR uint8 frame and its labels, with the visitors one frame further on."""
        self._frames += 1
        if self._frames > 30 and self._frames % self._kind.every == 0:
            self._present.append(self._newcomer(image))
        image, labels = image.copy(), np.where(labels == _FOREGROUND, np.uint8(_UNSCORED), labels)
        self._present = [each for each in self._present if self._draw(each, image, labels)]
        return image, labels

    def _newcomer(self, image: Array) -> _Visitor:
        random, shape = self._random, np.array(image.shape[:2])
        radius = np.exp(random.uniform(*np.log(self._kind.radii)))
        side = int(2.5 * radius + 4)
        (top, left), (height, width) = random.integers(0, shape), random.integers(2, 60, 2)
        pattern = cv2.resize(image[top : top + height, left : left + width], (side, side)).astype(float)
        tint = random.uniform(20, 235) + random.normal(0, random.choice([3, 12, 60]), 3)
        paint = tint + (pattern - pattern.mean((0, 1))) * random.uniform(-0.5, 1.2)
        fine = np.zeros((4 * side, 4 * side), np.float32)
        cv2.ellipse(fine, ((2 * side, 2 * side), (7 * radius, 10 * radius), random.uniform(0, 180)), (1,), -1)
        cover = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
        place, step = random.random(2) * (shape - side), random.normal(0, 1 + radius / 15, 2)
        return _Visitor(paint, cover, place, step, int(random.integers(10, 120)))

    def _draw(self, visitor: _Visitor, image: Array, labels: Array) -> bool:
        """False once it has left or its time is up."""
        visitor.age += 1
        visitor.place += visitor.step * (visitor.age < visitor.walk)
        (top, left), side = visitor.place.astype(int), len(visitor.cover)
        area = np.s_[top : top + side, left : left + side]
        if visitor.age > _LIFE or min(top, left) < 0 or labels[area].shape != (side, side):
            return False
        body, change = visitor.cover > 0.6, visitor.paint - image[area]
        visible = np.abs(change[body]).mean() > self._kind.least_contrast
        grain = self._random.normal(0, 1.5, (side, side, 1))
        image[area] = np.clip(image[area] + visitor.cover[..., None] * (change + grain), 0, 255)
        labels[area][visitor.cover > 0.1] = _UNSCORED
        labels[area][body] = _FOREGROUND if visible else _UNSCORED
        return True
