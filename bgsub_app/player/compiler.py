"""The JIT warm-up: importing and compiling the model on a side thread, so that the video plays meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Lock

from bgsub_app.images import Array
from bgsub_app.player.threads import ThreadGroup
from bgsub_app.settings import Settings

_CACHED_SECONDS = 0.3  # for which the picture waits for kernels, which is enough if they are cached
_FILLING = Lock()  # or each camera of a grid would start a process of its own to fill the cache


class Compiler:
    """Knows which kernels are ready. `wake` is called, on a side thread, when more are."""

    def __init__(self, threads: ThreadGroup, wake: Callable[[], None]) -> None:
        self._threads, self._wake = threads, wake
        self._done: dict[object, Future[None]] = {}

    def ready(self, settings: Settings, image: Array) -> bool:
        """Whether a model can score such an image without delay. If not, compiling has begun."""
        key = settings.model, settings.refine, bool(settings.color_model), image.ndim, image.dtype
        if key not in self._done:
            self._done[key] = self._threads.start("compiler", lambda: compile_common(settings, image))
            self._done[key].add_done_callback(lambda _: self._wake())
            self._done[key].add_done_callback(
                lambda _: self._threads.start("compiler", lambda: _compile_rare(settings, image))
            )
            if len(self._done) > 1:  # the first must also import Numba, which is not worth waiting for
                wait([self._done[key]], _CACHED_SECONDS)
        # A failure here comes again when the frame is scored, and is reported then.
        return self._has_classifier(settings) and self._done[key].done()

    def _has_classifier(self, settings: Settings) -> bool:
        """Whether the classifier is loaded. If not, a side thread loads it, which can take minutes."""
        if not (settings.detector or settings.labels):
            return True
        key = settings.detector, settings.detector_model, settings.labels
        if key not in self._done:
            self._done[key] = self._threads.start("classifier", lambda: _load_classifier(settings))
            self._done[key].add_done_callback(lambda _: self._wake())
            wait([self._done[key]], _CACHED_SECONDS)
        return self._done[key].done()


def compile_common(settings: Settings, image: Array) -> None:
    from bgsub_app.model import jit_warmup

    with _FILLING, jit_warmup.filling_cache() as compiler:
        if compiler:  # which then finds the bare model's kernels done
            jit_warmup.compile_common(settings.replace(refine=False), image)
        import bgsub_app.player.runner  # noqa: F401 (it takes a second)
    jit_warmup.compile_common(settings, image)


def _load_classifier(settings: Settings) -> None:
    from bgsub_app.analysis.classification import classifier_for

    classifier_for(settings)


def _compile_rare(settings: Settings, image: Array) -> None:
    from bgsub_app.model import jit_warmup

    jit_warmup.compile_rare(settings, image)
