"""What measuring costs with 100 objects in view, in milliseconds of CPU a frame.

python benchmarks/measures.py
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from bgsub_app import Settings
from bgsub_app.measures import LineCounter, measure
from bgsub_app.results.exports.tables import track_line
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.tracking.records import Observation

OBJECTS, FRAMES, FPS, SIZE = 100, 1000, 25, (640, 360)
SETTINGS = Settings(
    zones=[{"name": "centre", "kind": "measure", "points": [(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]}],
    lines=[{"name": "middle", "points": [(0.5, 0), (0.5, 1)]}],
)


def walks() -> list[list[Observation]]:
    """For each frame. The objects wander at about three of their lengths a second."""
    random = np.random.default_rng(0)
    headings = np.cumsum(random.normal(0, 0.1, (FRAMES, OBJECTS)), axis=0) + random.uniform(0, 7, OBJECTS)
    places = np.cumsum(2 * np.exp(1j * headings), axis=0)
    xs, ys = (
        np.abs(part % (2 * side) - side).tolist()
        for part, side in zip((places.real, places.imag), SIZE, strict=True)
    )
    return [
        [
            Observation(frame, frame / FPS, track, (x, y), (int(x) - 6, int(y) - 6, 12, 12), 110, 0.9, ())
            for track, (x, y) in enumerate(zip(xs[frame], ys[frame], strict=True), 1)
        ]
        for frame in range(FRAMES)
    ]


def timed(name: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    work()
    print(f"{name:36}{1000 * (time.process_time() - began) / FRAMES:6.2f}")


if __name__ == "__main__":
    frames, counter = walks(), LineCounter(SETTINGS, SIZE)
    rows = [seen for frame in frames for seen in frame]
    with tempfile.TemporaryDirectory() as folder, closing(StoreWriter(Path(folder))) as store:
        timed("counting as the frames come", lambda: list(map(counter.add, frames)))
        timed("all measures and counts", lambda: measure(rows, SETTINGS, SIZE))
        timed("storing the rows", lambda: (store.add_rows(rows), store.commit()))
        timed("reading them", lambda: sum(1 for _ in store.rows(lambda track, _: track)))
        timed("the lines of tracks.csv", lambda: list(map(track_line, rows)))
