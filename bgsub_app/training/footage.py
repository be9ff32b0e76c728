"""A labelled sequence in memory, and what composites take from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.analysis.scoring import classes
from bgsub_app.images import Array, to_bgr8
from bgsub_app.labelled import Sequence
from bgsub_app.training.objects import FOREGROUND
from bgsub_app.training.textures import Shape, log_uniform


@dataclass(frozen=True, eq=False)
class LoadedSequence:
    name: str
    fps: float
    images: Array
    labels: Array
    labelled: Array
    """The numbers of the frames that have labels."""
    still: Array
    """The median of the images."""

    @classmethod
    def read(cls, sequence: Sequence) -> Self:
        with sequence.open() as source:
            fps = source.fps
        images, labels = map(
            np.array, zip(*((to_bgr8(image), truth) for image, truth in sequence), strict=True)
        )
        labelled = np.flatnonzero([any(each.any() for each in classes(truth)) for truth in labels])
        still = np.median(images[:: len(images) // 15 + 1], axis=0).astype(np.uint8)
        return cls(sequence.name, fps, images, labels, labelled, still)

    @cached_property
    def cutouts(self) -> list[Array]:
        """Some of the sequence's objects, as uint8 BGR and cover."""
        some = self.labelled[:: len(self.labelled) // 25 + 1]
        return [each for index in some for each in _cutouts(self.images[index], self.labels[index])]

    @property
    def weight(self) -> float:
        """How often to draw from the sequence. A sequence with few labels would only be memorised."""
        return float(np.clip(np.sqrt(len(self.labelled) / 100), 0.25, 1))

    def stretch(self, random: Generator, frames: int) -> range:
        """Up to so many frames, forwards or backwards and at any pace, that end on a labelled one."""
        candidates = random.choice(self.labelled, 3)
        last = next((each for each in candidates if (self.labels[each] == FOREGROUND).any()), candidates[0])
        step = int(random.choice([1, 1, 1, 2, 3])) * (
            1 if random.random() * len(self.images) < last + 1 else -1
        )
        room = (last if step > 0 else len(self.images) - 1 - last) // abs(step)
        return range(last - step * min(frames - 1, room), last + step, step)

    def view(self, random: Generator, stretch: range, shape: Shape) -> Iterator[tuple[Array, Array]]:
        """Float32 frames and their labels: one part of the picture, at any scale and in other colours."""
        height, width = self.labels[0].shape
        zoom = max(log_uniform(random, 0.6, 1.5), shape[0] / height, shape[1] / width)
        size = np.minimum(np.divide(shape, zoom).round().astype(int), (height, width))
        inside = np.argwhere(self.labels[stretch[-1]] == FOREGROUND)
        centre = (
            random.choice(inside)
            if len(inside) and random.random() < 0.7
            else random.random(2) * (height, width)
        )
        top, left = np.clip(centre - size * random.uniform(0.2, 0.8, 2), 0, (height, width) - size).astype(
            int
        )
        area, order = np.s_[top : top + size[0], left : left + size[1]], random.permutation(3)
        tones = 255 * np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(log_uniform(random, 0.7, 1.4))
        for index in stretch:
            image = cv2.resize(self.images[index][area], shape[::-1], interpolation=cv2.INTER_LINEAR)
            labels = cv2.resize(self.labels[index][area], shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            yield cv2.LUT(cv2.transform(image, np.eye(3)[order]), tones), labels


def _cutouts(image: Array, labels: Array) -> Iterator[Array]:
    count, regions, boxes, _ = cv2.connectedComponentsWithStats((labels == FOREGROUND).view(np.uint8))
    for number, (x, y, width, height, area) in zip(range(1, count), boxes[1:], strict=True):
        if area > 250:
            box = np.s_[y : y + height, x : x + width]
            yield np.dstack([image[box], (regions[box] == number) * np.uint8(255)])
