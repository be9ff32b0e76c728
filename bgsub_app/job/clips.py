"""A clip of each event of a recording."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event as Flag

from bgsub_app.analysis.events import Event
from bgsub_app.errors import OutputError
from bgsub_app.outputs.clips import write_clip
from bgsub_app.results.folder import clip_name
from bgsub_app.results.manifest import Manifest
from bgsub_app.settings import Settings
from bgsub_app.sources import Source
from bgsub_app.storage import remove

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
