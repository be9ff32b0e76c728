"""Handing spans out, and reading their chunks back in order."""

import pickle
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from threading import Event as Flag

from bgsub_app.errors import BgsubError
from bgsub_app.spans.chunks import Chunk, chunk_file
from bgsub_app.spans.task import SpanTask
from bgsub_app.storage import patiently

POLL_SECONDS = 0.05  # between looks for the next chunk
SHARING_SECONDS = 90.0  # for which a network drive may hide a new file: NFS keeps listings for a minute


class Workers:
    """Follows a pool's `outcomes` on a thread, so that it hands out spans while the caller is busy."""

    def __init__(self, outcomes: Generator[dict[int, BgsubError | None], None, None], cancel: Flag) -> None:
        self._cancel, self._is_closed = cancel, False
        self._ended: dict[int, BgsubError | None] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="bgsub-spans")
        self._following = self._thread.submit(self._follow, outcomes)

    def chunks(self, task: SpanTask) -> Iterator[Chunk]:
        """All of a span's, unless the job is cancelled. Raises what ended its worker."""
        for number in count():
            path = chunk_file(task.scratch, task.number, number)
            if not self._has_come(path, task):
                return
            chunk: Chunk = pickle.loads(patiently(path.read_bytes))
            with suppress(OSError):
                path.unlink()
            yield chunk
            if chunk.is_last:
                return

    def close(self) -> None:
        """End the workers."""
        self._is_closed = True
        self._thread.shutdown()

    def _follow(self, outcomes: Generator[dict[int, BgsubError | None], None, None]) -> None:
        with closing(outcomes):
            for ended in outcomes:
                self._ended.update(ended)
                if self._is_closed:
                    return

    def _has_come(self, path: Path, task: SpanTask) -> bool:
        missed = 0
        while not self._cancel.is_set():
            if path.exists():
                return True
            if fault := self._ended.get(task.number):
                # The signal that stops a job may have ended its workers too, or a chunk may just have come.
                if not (self._cancel.wait(POLL_SECONDS) or path.exists()):
                    raise fault
            elif self._following.done():
                self._following.result()
                missed += 1
                if task.number not in self._ended or missed * POLL_SECONDS > SHARING_SECONDS:
                    raise task.failed("the results of one of its spans never came")
            self._cancel.wait(POLL_SECONDS)
        return False
