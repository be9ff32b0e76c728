"""The videos of a run, each on a thread of its own so that the model need not wait."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import cv2

from bgsub_app.analysis.analyser import Records
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.outputs.video import H264Writer, LosslessWriter
from bgsub_app.pipeline import Step
from bgsub_app.settings import Settings

_BACKLOG = 3  # steps: enough to ride out a key frame, and little memory


class Encoder(Protocol):
    def write(self, step: Step) -> None: ...
    def end(self, records: Records) -> None: ...
    def close(self) -> None: ...


class Video:
    """One of the videos in `results.folder.VIDEOS`, with a picture for every frame."""

    def __init__(
        self, path: Path, kind: str, fps: float, settings: Settings, style: drawing.OverlayStyle
    ) -> None:
        pictures: dict[str, Callable[[Step], Array]] = {
            "masks": lambda step: step.result.mask,
            "overlay": lambda step: drawing.overlay(
                step.frame.image, step.result.mask, step.objects, settings.zones, style, lines=settings.lines
            ),
            "posterior": lambda step: cv2.convertScaleAbs(step.result.posterior, alpha=255),
            "cutout": lambda step: drawing.cutout(step.frame.image, step.result.mask),
        }
        self._picture = pictures[kind]
        self._writer = (H264Writer if kind == "overlay" else LosslessWriter)(path, fps)

    def write(self, step: Step) -> None:
        self._writer.write(self._picture(step), step.frame.time)

    def end(self, records: Records) -> None:
        """A video goes on after a break in the frames."""

    def close(self) -> None:
        self._writer.close()


class Threaded:
    """An encoder that works a few steps behind the caller. Its errors are raised in the caller."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="bgsub-writer")
        self._pending: deque[Future[None]] = deque()

    def write(self, step: Step) -> None:
        self._pending.append(self._thread.submit(self._encoder.write, step))
        if len(self._pending) > _BACKLOG:
            self._pending.popleft().result()

    def end(self, records: Records) -> None:
        self._pending.append(self._thread.submit(self._encoder.end, records))

    def catch_up(self) -> None:
        while self._pending:
            self._pending.popleft().result()

    def close(self) -> None:
        self._pending.append(self._thread.submit(self._encoder.close))
        self._thread.shutdown()
        self.catch_up()
