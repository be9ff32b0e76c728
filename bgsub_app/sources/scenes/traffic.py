"""Who crosses the picture, and when. The timetable has no end, and any moment can be asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, floor

import numpy as np
from numpy.random import Generator

from bgsub_app.sources.scenes.camera import Camera, Sprite
from bgsub_app.sources.scenes.figures import Figure


@dataclass(frozen=True)
class Lane:
    """A way across the scene, on which a new figure sets out about every `period` seconds."""

    maker: Callable[[Generator], Figure]
    depth: float
    speed: float  # metres a second; negative is leftwards
    first: float
    period: float
    margin: float = 0.6  # metres outside the picture at which a figure is wholly hidden

    def sprites(self, camera: Camera, time: float, seed: tuple[int, ...]) -> Iterator[tuple[int, Sprite]]:
        """Each figure that is on its way at `time`, with its number in this lane."""
        half = camera.reach(self.depth) + self.margin
        crossing = 2 * half / abs(self.speed)
        latest = floor((time - self.first) / self.period)
        for number in range(max(latest - ceil(crossing / self.period) - 1, 0), latest + 1):
            rng = np.random.default_rng([*seed, number])
            delay = rng.uniform(0, self.period / 3) if number else 0
            travelled = (time - self.first - number * self.period - delay) * abs(self.speed)
            if 0 <= travelled <= 2 * half:
                x = (travelled - half) * np.sign(self.speed)
                yield number, camera.sprite(self.maker(rng)(travelled), x, self.depth, self.speed < 0)
