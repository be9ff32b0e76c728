"""A video as the tracker gets it, with what is really where."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bgsub_app.images import Array
from bgsub_app.tracking.networks import KINDS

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
        is_moving: Likewise. In a real sequence, False is unknown.
        members: Likewise: 1 for one object; and in a real sequence 2 for several, or 0 if that is unknown.
    """

    name: str
    population: int
    times: Array
    planes: Array
    posteriors: Array
    codes: Array
    boxes: Array
    is_moving: Array
    members: Array

    def save(self, path: Path) -> None:
        np.save(path.with_suffix(".npy"), self.planes)
        np.savez_compressed(path, **{name: value for name, value in vars(self).items() if name != "planes"})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            values = {name: file[name][()] for name in file}
        return cls(**values, planes=np.load(path.with_suffix(".npy")))
