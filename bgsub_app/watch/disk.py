"""The disk that all cameras share: whether it has room for clips, and what goes wrong with it."""

import math
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from bgsub_app.errors import BgsubError
from bgsub_app.job.live_clips import ClipSpace
from bgsub_app.watch.retention import Retention

RESERVE_BYTES = 500_000_000  # clips leave this free, for the tables and pictures and for other programs
RESERVE_SHARE = 0.05  # or this share of a small disk
CHECK_SECONDS = 10.0  # between checks, unless a clip has been finished
REPEAT_SECONDS = 3600.0  # before the same cause of failure is told again


class Disk(ClipSpace):
    """The cameras' threads use it as a `ClipSpace`, and one other thread calls `check`."""

    def __init__(
        self, out: Path, days: float | None, gigabytes: float | None, say: Callable[[str], object]
    ) -> None:
        self._out, self._say = out, say
        self._retention = Retention(out, days, gigabytes, self.failed)
        self._open: set[Path] = set()
        self._told: dict[str, float] = {}
        self._due = -math.inf

    def opened(self, path: Path) -> None:
        self._open.add(path)

    def closed(self, path: Path) -> None:
        self._open.discard(path)
        self._due = -math.inf

    def failed(self, error: BgsubError) -> None:
        cause, now = str(error).rpartition(": ")[2], time.monotonic()
        if now - self._told.get(cause, -math.inf) > REPEAT_SECONDS:
            self._told[cause] = now
            self._say(f"{error}; alerts go on")

    def check(self, now: datetime, at_once: bool = False) -> None:
        """Delete the clips that exceed the limits, and stop or resume clips, if a check is due."""
        if time.monotonic() < self._due and not at_once:
            return
        self._due = time.monotonic() + CHECK_SECONDS
        is_within_limit, is_full = self._retention.enforce(now, self._open), self._is_full()
        had_room, self.has_room = self.has_room, is_within_limit and not is_full
        if self.has_room and not had_room:
            self._say("there is room for clips again")
        elif had_room and not self.has_room:
            cause = "the disk is full" if is_full else "keep_gigabytes is reached, and no more may be deleted"
            self._say(f"{self._out}: {cause}; clips stop, and alerts go on")

    def _is_full(self) -> bool:
        with suppress(OSError):
            usage = shutil.disk_usage(self._out)
            return usage.free < min(RESERVE_BYTES, RESERVE_SHARE * usage.total)
        return False
