"""How the model's time and memory grow with the picture: python benchmarks/sizes.py

Each size runs in a fresh process, on one thread. Memory is what the model adds at its peak.
"""

import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import cv2

from bgsub_app import Settings, Subtractor
from bgsub_app.model.jit_warmup import compile_all
from bgsub_app.sources.scenes import Scene

SIZES = (854, 480), (1280, 720), (1920, 1080), (3840, 2160)
FRAMES = 150


def measure(size: tuple[int, int], scale: float | None) -> tuple[float, float]:
    """Milliseconds a frame, and megabytes."""
    cv2.setNumThreads(1)
    compile_all(Settings())
    scene, subtractor, times = Scene("foliage", 0, (640, 360)), Subtractor(scale=scale, threads=1), []
    images = [scene.image(index) for index in range(FRAMES)]
    tracemalloc.start()
    for index, image in enumerate(images):
        frame = cv2.resize(image, size)
        began = time.perf_counter()
        _ = subtractor.apply(frame).mask
        times.append(time.perf_counter() - began)
        if index == FRAMES // 2:  # tracing slows the frames, so only the rest are timed
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    return median(times[FRAMES // 2 + 1 :]) * 1e3, peak / 1e6


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for name, scale in ("every pixel", 1.0), ("defaults", None):
            for width, height in SIZES:
                taken, memory = fresh.submit(measure, (width, height), scale).result()
                megapixels = width * height / 1e6
                print(
                    f"{name:12}{width:5}x{height:<5}{taken:7.1f} ms{memory:7.0f} MB;"
                    f" a megapixel:{taken / megapixels:6.1f} ms{memory / megapixels:5.0f} MB",
                    flush=True,
                )
