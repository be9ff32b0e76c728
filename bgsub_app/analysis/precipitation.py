"""Snow and slow rain: each flake travels as an object does, and only their number gives them away."""

import math
from collections import deque

import numpy as np

from bgsub_app.analysis.regions import Point
from bgsub_app.analysis.working import WorkingFrame

FLAKE_AREA = 0.003  # share of the frame: the largest
FALL_ANGLE = math.radians(65)  # from straight down: as far as wind drives snow
FALL_SPEED = 0.05  # frame heights a second: the slowest
MEMORY = 10.0  # seconds
LEAST_FLAKES = 5  # within the memory
FALLING_SHARE = 0.75  # of the small things that travel; traffic and animals also go other ways
LEAST_SPREAD = 0.15  # frame widths, as a standard deviation; a road is narrower
SIZE_RATIO = 4.0  # to the mean flake: the largest clump of flakes
WAIT = 4.0  # seconds for which a small, falling thing waits to see whether more follow


class Precipitation:
    """`flake_area` is the largest area, in pixels, that is taken for a flake: 0 in dry weather."""

    def __init__(self) -> None:
        self.flake_area = 0.0
        self._travellers: deque[tuple[float, bool, float, float]] = deque()

    def add(self, fell: bool, x: float, area: float, frame: WorkingFrame) -> None:
        """Count a thing that has just been found to travel, at the share `x` of the frame's width."""
        if area <= FLAKE_AREA * frame.area:
            self._travellers.append((frame.time, fell, x, area))

    def update(self, time: float) -> None:
        while self._travellers and abs(time - self._travellers[0][0]) > MEMORY:
            self._travellers.popleft()
        flakes = [(x, area) for _, fell, x, area in self._travellers if fell]
        self.flake_area = 0.0
        if len(flakes) >= max(LEAST_FLAKES, FALLING_SHARE * len(self._travellers)):
            places, areas = np.array(flakes).T
            self.flake_area = SIZE_RATIO * float(areas.mean()) if places.std() >= LEAST_SPREAD else 0.0


def falls(displacement: Point, seconds: float, area: float, frame: WorkingFrame) -> bool:
    """Whether a thing is small and has gone downwards, as a flake would."""
    across, down = displacement
    is_downwards = abs(math.atan2(across, down)) <= FALL_ANGLE
    is_quick = down > FALL_SPEED * frame.size[1] * seconds
    return area <= FLAKE_AREA * frame.area and is_downwards and is_quick
