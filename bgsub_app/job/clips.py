"""A clip of each event: cut from a recording, or kept from a live source as it goes by."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Event as Flag

from bgsub_app.analysis.events import Event
from bgsub_app.errors import OutputError
from bgsub_app.images import to_bgr8
from bgsub_app.outputs.clips import write_clip
from bgsub_app.outputs.video import H264Writer
from bgsub_app.pipeline import Step
from bgsub_app.results.folder import clip_name
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.pages import decoded, jpeg
from bgsub_app.settings import Settings
from bgsub_app.sources import Source
from bgsub_app.sources.base import TIME_TOLERANCE
from bgsub_app.storage import remove

_HELD_QUALITY = 92  # of the JPEGs that hold a live clip's lead-in: less loss than the clip's own encoding
_POLL_SECONDS = 0.1


class RecordedClips:
    """Cuts each event, once it has ended, from a second reader of the recording, while the job goes on."""

    def __init__(self, manifest: Manifest, source: Source, settings: Settings, cancel: Flag) -> None:
        self._manifest, self._source, self._settings, self._cancel = manifest, source, settings, cancel
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="bgsub-clips")
        self._pending: dict[int, Future[None]] = {}

    def cut(self, event: Event) -> None:
        start, end = max(event.start - self._settings.lead_in, 0), event.end + self._settings.lead_out
        self._pending[event.number] = self._thread.submit(self._write, clip_name(event.number), start, end)

    def is_pending(self, event: int) -> bool:
        """Whether an event's clip is yet to be finished. If cutting it failed, that error is raised."""
        if event in self._pending and self._pending[event].done():
            self._pending.pop(event).result()
        return event in self._pending

    def close(self) -> None:
        """Wait for the clips, unless the job is cancelled."""
        pending, self._pending = self._pending.values(), {}
        with self._source:
            while not self._cancel.is_set() and wait(pending, timeout=_POLL_SECONDS).not_done:
                pass
            self._source.interrupt()
            self._thread.shutdown(cancel_futures=True)
        for cut in pending:
            if not cut.cancelled():
                cut.result()

    def _write(self, name: str, start: float, end: float) -> None:
        with self._manifest.writing(name) as path:
            try:
                write_clip(self._source, path, start, end)
            except OutputError:
                remove(path)  # a stump would pass for the clip, and the recording still has it all
                raise


@dataclass
class _OpenClip:
    writer: H264Writer
    written: float
    end: float


class LiveClips:
    """Holds as JPEG the latest frames that a clip may still need, and encodes while the event goes on."""

    def __init__(self, manifest: Manifest, fps: float, settings: Settings) -> None:
        self._manifest, self._fps, self._settings = manifest, fps, settings
        self._held: deque[tuple[float, bytes]] = deque()
        self._open: dict[int, _OpenClip] = {}

    def write(self, step: Step) -> None:
        now = step.frame.time
        self._held.append((now, jpeg(to_bgr8(step.frame.image), _HELD_QUALITY)))
        for event in filter(None, (*step.events, step.ongoing)):
            self._follow(event)
        for number, clip in list(self._open.items()):
            for time, picture in self._held:
                if clip.written < time <= clip.end:
                    image = step.frame.image if time == now else decoded(picture)
                    assert image is not None
                    clip.writer.write(image, time)
                    clip.written = time
            if now >= clip.end and not (step.ongoing and step.ongoing.number == number):
                self._finish(number)
        needed = min([step.settled - self._settings.lead_in, *(clip.written for clip in self._open.values())])
        while self._held[0][0] < needed:
            self._held.popleft()

    def close(self) -> None:
        with ExitStack() as clips:
            for number in self._open:
                clips.callback(self._finish, number)

    def _follow(self, event: Event) -> None:
        if event.number not in self._open:
            writer = H264Writer(self._manifest.claim(clip_name(event.number)), self._fps)
            before_first = event.start - self._settings.lead_in - TIME_TOLERANCE
            self._open[event.number] = _OpenClip(writer, before_first, 0.0)
        self._open[event.number].end = event.end + self._settings.lead_out

    def _finish(self, number: int) -> None:
        self._open.pop(number).writer.close()
        self._manifest.seal(clip_name(number))
