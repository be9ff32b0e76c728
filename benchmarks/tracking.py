"""Processor time a frame, on one thread: the model, and the tracking and measuring that follow it.

python benchmarks/tracking.py [VIDEO ...]

The generated scenes are 640x360, with no object and with 108 that wander and meet, so that about 100 show.
Two lines and a zone are measured. The first three seconds, in which objects are confirmed, are left out.
"""

import sys
import time
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from bgsub_app import Frame, Pipeline, Settings, Subtractor, open_source
from bgsub_app.initialisation import initialise
from bgsub_app.measures.live import LiveMeasures
from bgsub_app.model.jit_warmup import compile_all

SIZE, FPS, SECONDS, LEFT_OUT = np.array([640, 360]), 25, 20, 3
SETTINGS = Settings(
    threads=1,
    lines=[{"name": "a", "points": [(0, 0.5), (1, 0.5)]}, {"name": "b", "points": [(0.5, 0), (0.5, 1)]}],
    zones=[{"name": "centre", "kind": "measure", "points": [(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]}],
)


class TimedSubtractor(Subtractor):
    seconds = 0.0

    def apply(self, *arguments, **options):
        began = time.thread_time()
        result = super().apply(*arguments, **options)
        _ = result.working_mask
        self.seconds = time.thread_time() - began
        return result


def crowd(count: int) -> Iterator[Frame]:
    """An empty second, and then animals of 14 by 8 pixels that walk two lengths a second."""
    random = np.random.default_rng(0)
    ground = cv2.resize(random.integers(110, 150, (45, 80, 3), np.uint8), SIZE)
    noise = random.integers(0, 4, (7, *ground.shape), np.uint8)
    places, angles = random.uniform(0, SIZE, (count, 2)), random.uniform(0, 2 * np.pi, count)
    coats = ((random.integers(180, 320, (count, 3))) % 256).tolist()
    for index in range(SECONDS * FPS):
        image = ground.copy()
        angles += random.normal(0, 0.08, count)
        places += 28 / FPS * np.stack([np.cos(angles), np.sin(angles)], 1)
        inside = 10 + np.abs((places + SIZE - 20) % (2 * SIZE - 40) - SIZE + 20)
        for place, angle, coat in zip(inside, angles, coats, strict=True) if index >= FPS else ():
            cv2.ellipse(image, (place, (14, 8), np.degrees(angle)), coat, cv2.FILLED)
        yield Frame(cv2.add(image, noise[index % 7]), index, index / FPS)


def measure(name: str, subtractor: TimedSubtractor, frames: Iterable[Frame]) -> None:
    rows = []
    with Pipeline(subtractor=subtractor, analysers=[LiveMeasures()]) as pipeline:
        for frame in frames:
            began = time.thread_time()
            step = pipeline.process(frame)
            rest = time.thread_time() - began - subtractor.seconds
            if frame.time >= LEFT_OUT:
                rows.append((len(step.objects), 1000 * subtractor.seconds, 1000 * rest))
    objects, model, rest = np.mean(rows, 0)
    print(f"{name}: {objects:.0f} objects, model {model:.2f} ms, tracking and measuring {rest:.2f} ms")


def main() -> None:
    cv2.setNumThreads(1)
    compile_all(SETTINGS)
    for count in (0, 108):
        measure("generated", TimedSubtractor(SETTINGS), crowd(count))
    for video in sys.argv[1:]:
        with open_source(video, threads=1) as source:
            initialise(subtractor := TimedSubtractor(SETTINGS), source)
            measure(video, subtractor, source)


if __name__ == "__main__":
    main()
