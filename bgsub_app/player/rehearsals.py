"""Importing and compiling the model on the side, so that the video can play meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future, wait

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
                lambda _: self._crew.start("compiler", lambda: _rehearse_surprises(settings, image))
            )
            if len(self._done) > 1:  # the first must also import Numba, which is not worth waiting for
                wait([self._done[key]], _PATIENCE)
        return self._done[key].done()  # if it failed, so will the real thing, and that is reported


def rehearse(settings: Settings, image: Array) -> None:
    from bgsub_app.model import jit_warmup

    with jit_warmup.filling_cache() as compiler:
        if compiler:  # which then finds the bare model's kernels done
            jit_warmup.compile_common(settings.replace(refine=False), image)
        import bgsub_app.player.lane  # noqa: F401 (it takes a second)
    jit_warmup.compile_common(settings, image)


def _rehearse_surprises(settings: Settings, image: Array) -> None:
    from bgsub_app.model import jit_warmup

    jit_warmup.compile_rare(settings, image)
