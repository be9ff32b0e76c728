"""A video as the tracker gets it, with what is really where."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.tracking.networks import KINDS
from bgsub_app.training.textures import log_uniform, smooth_noise

MOST_OBJECTS = 200
CLUTTER = {kind: MOST_OBJECTS + index for index, kind in enumerate(KINDS)}
UNKNOWN = 255


@dataclass
class Clip:
    """Each array has one entry for each frame.

    Attributes:
        name: That of the real sequence, if it is one. Its identities then hold for one frame only.
        population: The number of objects, if the tracker is told it, or 0.
        planes, posteriors: The model's, the second as uint8.
        codes: For each pixel: the object that shows, from 1; one of CLUTTER; UNKNOWN; or 0.
        boxes: For each code below MOST_OBJECTS: left, top, right and bottom, with what is hidden.
        is_moving: Likewise.
    """

    name: str
    population: int
    times: Array
    planes: Array
    posteriors: Array
    codes: Array
    boxes: Array
    is_moving: Array

    def varied(self, random: Generator) -> Self:
        """Perhaps with half the frames, and with holes in the masks, which stay in place or flicker."""
        step, shape = 1 + (len(self.times) > 100 and random.random() < 0.3), self.codes.shape[1:]
        arrays = {name: value[::step] for name, value in vars(self).items() if np.ndim(value)}
        if random.random() < 0.55:
            grain, level, flicker = log_uniform(random, 4, 30), random.uniform(1, 2.5), random.choice([0, 1])
            holes = smooth_noise(random, (2 * shape[0], shape[1]), grain, log_uniform(random, 0.3, 3))
            gates = [np.clip(level - dip + holes, 0.1, random.uniform(0.75, 1)) for dip in (0, 0, 0, flicker)]
            arrays["posteriors"] = np.array(
                [
                    cv2.multiply(
                        each,
                        gates[random.integers(4)][flicker * random.integers(shape[0]) :][: shape[0]],
                        dtype=cv2.CV_8U,
                    )
                    for each in arrays["posteriors"]
                ]
            )
        return replace(self, **arrays)

    def save(self, path: Path) -> None:
        np.save(path.with_suffix(".npy"), self.planes)
        np.savez_compressed(path, **{name: value for name, value in vars(self).items() if name != "planes"})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            values = {name: file[name][()] for name in file}
        return cls(**values, planes=np.load(path.with_suffix(".npy")))
