"""Each row's place in real units, and the way in which its object is heading."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from bgsub_app.measures.counting import CLEARANCE
from bgsub_app.measures.geometry import LEAST_LENGTH, Ground, position
from bgsub_app.measures.meter import BATCH
from bgsub_app.measures.records import Seen, heading_of
from bgsub_app.settings import Settings


def positions(
    observations: Iterable[Seen], settings: Settings, size: tuple[int, int]
) -> Iterator[tuple[Seen, complex, float | None]]:
    """A place is NaN beyond the horizon. A heading is that of the latest clear move, so it holds at rest."""
    ground, rows, least = Ground(settings.calibration, size), iter(observations), LEAST_LENGTH * max(size)
    moves: dict[int, tuple[complex, float | None]] = {}  # where each track's latest ended, and its heading
    while batch := list(islice(rows, BATCH)):
        points = [complex(*position(seen, settings.anchor)) for seen in batch]
        for seen, point, place in zip(batch, points, ground.places(np.array(points)).tolist(), strict=True):
            last, _ = moves.setdefault(seen.track, (point, None))
            if abs(point - last) > CLEARANCE * max(math.hypot(*seen.box[2:]), least):
                moves[seen.track] = point, heading_of(point - last)
            yield seen, place, moves[seen.track][1]
