"""Preparing models for a place in a recording on a side thread, while playback goes on."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from queue import SimpleQueue
from threading import Event as Flag
from typing import TYPE_CHECKING, NamedTuple

from bgsub_app import seeking
from bgsub_app.player.request import Request
from bgsub_app.player.threads import ThreadGroup, fulfil
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame, Source

if TYPE_CHECKING:
    from bgsub_app.model.stages import Stage
    from bgsub_app.model.subtractor import Subtractor


class AgedModel(NamedTuple):
    """A subtractor, and the number of frames that it has learned."""

    subtractor: "Subtractor"
    age: int = 0


@dataclass(frozen=True, eq=False)
class BootstrapTask:
    """A request for models that can start at `frame`. `settings` and `result` are keyed by side.

    `origins` are the models as they were before the seek, or none to start afresh. They are only read.
    """

    frame: Frame
    settings: dict[int, Settings]
    origins: list[AgedModel]
    stages: Mapping[str, "Stage"]
    cancel: Flag = field(default_factory=Flag)
    result: Future[dict[int, AgedModel]] = field(default_factory=Future)


class Bootstrapper:
    """Works through tasks on one thread, with its own reader, which is opened for the first task."""

    def __init__(self, request: Request, threads: ThreadGroup, wake: Callable[[], None]) -> None:
        self._request, self._wake = request, wake
        self._tasks: SimpleQueue[BootstrapTask | None] = SimpleQueue()
        self._closed = Flag()
        threads.start("bootstrapper", self._serve)

    def submit(self, task: BootstrapTask) -> None:
        self._tasks.put(task)

    def close(self) -> None:
        self._closed.set()
        self._tasks.put(None)

    def _serve(self) -> None:
        with ExitStack() as stack:
            source = cache(lambda: stack.enter_context(self._request.open(self._closed.is_set)))
            while task := self._tasks.get():
                if not task.cancel.is_set():
                    fulfil(task.result, partial(_prepare, task, source))
                    self._wake()


def _prepare(task: BootstrapTask, source: Callable[[], Source]) -> dict[int, AgedModel]:
    from bgsub_app.model.subtractor import Subtractor

    hindsight = any(settings.warm_start for settings in task.settings.values())
    bootstrap = seeking.read_bootstrap(
        source(), task.frame, hindsight=hindsight, cancelled=task.cancel.is_set
    )
    origins, models = dict(enumerate(deepcopy(task.origins))), {}
    for side, settings in task.settings.items():
        if task.cancel.is_set():
            break
        subtractor, age = origins.get(side) or AgedModel(Subtractor(settings, stages=task.stages))
        subtractor.settings, reference = settings, subtractor if side in origins else None
        models[side] = AgedModel(subtractor, seeking.apply_bootstrap(subtractor, bootstrap, age, reference))
    return models
