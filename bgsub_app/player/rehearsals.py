"""Importing and compiling the model on the side, so that the video can play meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future, wait

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.player.crew import Crew
from bgsub_app.settings import Settings

_PATIENCE = 0.3  # seconds for which the picture waits for kernels, which is enough if they are cached


class Rehearsals:
    def __init__(self, crew: Crew, wake: Callable[[], None]) -> None:
        self._crew, self._wake = crew, wake
        self._done: dict[object, Future[None]] = {}

    def ready(self, settings: Settings, image: Array) -> bool:
        key = settings.model, settings.refine, bool(settings.color_model), image.ndim, image.dtype
        if key not in self._done:
            self._done[key] = self._crew.start("compiler", lambda: rehearse(settings, image))
            self._done[key].add_done_callback(lambda _: self._wake())
            self._done[key].add_done_callback(
                lambda _: self._crew.start("compiler", lambda: rehearse_surprises(settings, image))
            )
            if len(self._done) > 1:  # the first must also import Numba, which is not worth waiting for
                wait([self._done[key]], _PATIENCE)
        return self._done[key].done()  # if it failed, so will the real thing, and that is reported


def rehearse(settings: Settings, image: Array) -> None:
    """Have the kernels that these settings need for such pictures compiled, or read from the cache."""
    import bgsub_app.player.lane  # noqa: F401 (it takes a second or two)
    from bgsub_app.model.subtractor import Subtractor

    small = cv2.resize(image, (128, 96))
    for scale in (0.5, 1.0):
        with Subtractor(settings, scale=scale, learning_rate=0.01) as subtractor:
            subtractor.warm_start([small] * 3)
            for _ in range(4):
                result = subtractor.apply(small)
            _ = result.mask, result.working_posterior


def rehearse_surprises(settings: Settings, image: Array) -> None:
    """The same for the kernels that only an object, a shake or a change of light calls for."""
    from bgsub_app.model.subtractor import Subtractor

    grain = np.random.default_rng(0).uniform(0.2, 0.8, (24, 32, *image.shape[2:]))
    scene = (cv2.resize(grain, (128, 96)) * np.iinfo(image.dtype).max).astype(image.dtype)
    darker, visited = scene - scene // 4, scene.copy()
    visited[30:60, 50:70] = 0
    with Subtractor(settings, scale=1.0, learning_rate=0.01) as subtractor:
        for picture in [scene] * 4 + [visited] * 4 + [np.roll(scene, 2, axis=1)] + [darker] * 20:
            subtractor.apply(picture)
