"""A clip of each event: cut from a recording, or kept from a live source as it goes by."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Flag

import cv2
import numpy as np

from bgsub_app.analysis.events import Event
from bgsub_app.images import Array, to_bgr8
from bgsub_app.outputs.clips import write_clip
from bgsub_app.outputs.video import H264Writer
from bgsub_app.pipeline import Step
from bgsub_app.results.folder import clip_name, placed
from bgsub_app.results.pages import jpeg
from bgsub_app.settings import Settings
from bgsub_app.sources import Source


class RecordedClips:
    """Cuts each event, once it has ended, from a second reader of the recording, while the scan goes on."""

    def __init__(self, folder: Path, source: Source, settings: Settings, cancel: Flag) -> None:
        self._folder, self._source, self._settings, self._cancel = folder, source, settings, cancel
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="bgsub-clips")
        self._pending: deque[Future[None]] = deque()

    def cut(self, event: Event) -> None:
        start, end = max(event.start - self._settings.lead_in, 0), event.end + self._settings.lead_out
        path = placed(self._folder, clip_name(event.number))
        self._pending.append(self._thread.submit(write_clip, self._source, path, start, end))
        while self._pending and self._pending[0].done():
            self._pending.popleft().result()

    def close(self) -> None:
        with self._source:
            while not self._cancel.is_set() and wait(self._pending, timeout=0.1).not_done:
                pass
            self._source.interrupt()
            self._thread.shutdown(cancel_futures=True)
        for cut in self._pending:
            if not cut.cancelled():
                cut.result()


@dataclass
class _OpenClip:
    writer: H264Writer
    written: float
    end: float


class LiveClips:
    """Holds as JPEG the latest frames that a clip may still need, and encodes while the event goes on."""

    def __init__(self, folder: Path, fps: float, settings: Settings) -> None:
        self._folder, self._fps, self._settings = folder, fps, settings
        self._held: deque[tuple[float, bytes]] = deque()
        self._open: dict[int, _OpenClip] = {}

    def write(self, step: Step) -> None:
        now = step.frame.time
        self._held.append((now, jpeg(to_bgr8(step.frame.image), quality=92)))
        for event in filter(None, (*step.events, step.ongoing)):
            self._follow(event)
        for number, clip in list(self._open.items()):
            for time, picture in self._held:
                if clip.written < time <= clip.end:
                    clip.writer.write(step.frame.image if time == now else _decoded(picture), time)
                    clip.written = time
            if now >= clip.end and not (step.ongoing and step.ongoing.number == number):
                self._open.pop(number).writer.close()
        needed = min([step.settled - self._settings.lead_in, *(clip.written for clip in self._open.values())])
        while self._held[0][0] < needed:
            self._held.popleft()

    def close(self) -> None:
        for clip in self._open.values():
            clip.writer.close()

    def _follow(self, event: Event) -> None:
        if event.number not in self._open:
            writer = H264Writer(placed(self._folder, clip_name(event.number)), self._fps)
            self._open[event.number] = _OpenClip(writer, event.start - self._settings.lead_in - 1e-6, 0.0)
        self._open[event.number].end = event.end + self._settings.lead_out


def _decoded(picture: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR))
