"""Having kernels compiled, or read from the cache, before a camera or a stopwatch is waiting for them."""

import gc
import os
import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

import cv2
import numpy as np

from bgsub_app.images import Array, Planar
from bgsub_app.model.bands import SERIAL
from bgsub_app.model.preprocessing import to_planes
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.model.tiles import LEAST_FRAMES
from bgsub_app.settings import Settings
from bgsub_app.tracking.warmup import compile_tracking
from bgsub_kernels import threads
from bgsub_kernels.jit import CACHE

_SIZE = 128, 96
_FILLED = CACHE / "filled"


def compile_common(settings: Settings, like: Array) -> None:
    """The kernels that these settings need for every picture of this kind."""
    small = cv2.resize(like, _SIZE)
    for scale, frames in (0.5, LEAST_FRAMES), (1.0, 4):
        with Subtractor(settings, scale=scale, learning_rate=0.01) as subtractor:
            subtractor.warm_start([small] * 3)
            for _ in range(frames):
                result = subtractor.apply(small)
            _ = result.mask, result.working_posterior
    to_planes(_decoded(), (2, 2), SERIAL)


def _decoded() -> Planar:
    """A frame as a large video's decoder gives it."""
    plane = np.frombuffer(bytes(4), np.uint8).reshape(2, 2)
    return Planar((plane,) * 3, (2, 2), (1, 1), np.zeros((3, 4), np.float32), plane.copy)


def compile_rare(settings: Settings, like: Array) -> None:
    """The kernels that only an object, a shake or a change of light calls for."""
    grain = np.random.default_rng(0).uniform(0.2, 0.8, (24, 32, *like.shape[2:]))
    scene = (cv2.resize(grain, _SIZE) * np.iinfo(like.dtype).max).astype(like.dtype)
    darker, visited = scene - scene // 4, scene.copy()
    visited[30:60, 50:70] = 0
    with Subtractor(settings, scale=1.0, learning_rate=0.01) as subtractor:
        for picture in [scene] * 4 + [visited] * 4 + [np.roll(scene, 2, axis=1)] + [darker] * 20:
            subtractor.apply(picture)
    compile_tracking()
    threads.serve(threads.new_queue().ctypes.data, 0)
    import_module("scipy.optimize")  # for the first two objects that meet


def compile_all(settings: Settings) -> None:
    color = np.zeros((1, 1, 3), np.uint8)
    compile_common(settings, color)
    compile_rare(settings, color)


def filling_cache() -> AbstractContextManager[object]:
    """On the very first start, another process compiles during the block, which waits for it at its end.

    A thread takes half as long again, as it shares the GIL with playback.
    """
    if _FILLED.exists() or not os.access(CACHE, os.W_OK):
        return nullcontext()
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


if __name__ == "__main__":
    gc.disable()
    compile_common(Settings(), np.zeros((1, 1, 3), np.uint8))
    _FILLED.touch()
    os._exit(0)  # clearing up after the compiler takes a second
