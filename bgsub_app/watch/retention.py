"""Keeping a watch within the user's limits of days and gigabytes, by deleting its oldest clips."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.results.decisions import DECISIONS
from bgsub_app.results.folder import MANIFEST, is_of_a_run
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.opening import read_facts
from bgsub_app.results.view import View
from bgsub_app.storage import remove, stamp_of
from bgsub_app.watch.folders import day_folders

DAY_SECONDS = 86_400
GIGABYTE = 1e9  # bytes
_WITNESSES = MANIFEST, DECISIONS, "clips"  # a folder is measured again only when one of these changes


@dataclass
class _Folder:
    date: date
    path: Path
    stamp: list[int]
    size: int
    oldest: float  # no clip that may be deleted is from before this POSIX time


class _Clip(NamedTuple):
    time: float
    path: Path
    size: int


class Retention:
    """Deletes only clips that bgsub wrote, that nobody has edited, and that were not kept in review.

    Parameters
    ----------
    days, gigabytes
        The age of a clip, and the size of all the results in `out`. With neither, nothing is deleted.
    failed
        Takes each error that keeps a clip from being deleted.
    """

    def __init__(
        self, out: Path, days: float | None, gigabytes: float | None, failed: Callable[[BgsubError], object]
    ) -> None:
        self._out, self._failed = out, failed
        self._seconds, self._bytes = (days or math.inf) * DAY_SECONDS, (gigabytes or math.inf) * GIGABYTE
        self._folders: dict[Path, _Folder] = {}

    def enforce(self, now: datetime, open_clips: Container[Path]) -> bool:
        """Delete what is over the limits. Returns whether the results then fit within `gigabytes`."""
        if self._seconds == self._bytes == math.inf:
            return True
        self._folders = {folder.path: folder for folder in self._survey()}
        folders = sorted(self._folders.values(), key=lambda folder: folder.date)
        excess, cutoff = sum(folder.size for folder in folders) - self._bytes, now.timestamp() - self._seconds
        for _, day in groupby(folders, lambda folder: folder.date):
            due, cameras = {each.path: each for each in day}, defaultdict(list)
            for each in due.values():
                cameras[each.path.parent].append(each)
            limit = math.inf if excess > 0 else cutoff
            over = (own for own in cameras.values() if any(each.oldest < limit for each in own))
            clips = sorted(clip for own in over for clip in self._deletable(own))
            for clip in clips:
                if clip.path not in open_clips and (excess > 0 or clip.time < cutoff) and self._delete(clip):
                    excess -= clip.size
                    due[clip.path.parents[1]].size -= clip.size
                else:
                    folder = due[clip.path.parents[1]]
                    folder.oldest = min(folder.oldest, clip.time)
        return excess <= 0

    def _survey(self) -> Iterator[_Folder]:
        """Each day folder with its size, also those of cameras that are no longer watched."""
        for day, path in (found for camera in self._out.glob("*") for found in day_folders(camera)):
            stamp = stamp_of(*(path / name for name in _WITNESSES))
            if (known := self._folders.get(path)) and known.stamp == stamp:
                yield known
                continue
            with suppress(BgsubError):
                if known or read_facts(path).is_of_a_watch(path):
                    earliest = datetime.combine(day, time()).timestamp() - DAY_SECONDS  # in any time zone
                    yield _Folder(day, path, stamp, _size(path), earliest)

    def _deletable(self, folders: list[_Folder]) -> list[_Clip]:
        """The clips of one camera's day. They are read afresh, for the user may just have kept one."""
        for folder in folders:
            folder.oldest = math.inf
        try:
            return [clip for folder in folders for clip in _unkept_clips(View(folder.path))]
        except BgsubError as error:
            self._failed(error)
            return []

    def _delete(self, clip: _Clip) -> bool:
        try:
            remove(clip.path)
        except BgsubError as error:
            self._failed(error)
            return False
        return True


def _unkept_clips(view: View) -> Iterator[_Clip]:
    """The clips that may be deleted. Raises OutputError if review kept an item that cannot be found."""
    unmatched = (item.verdict for item in view.items if item.is_unmatched and not item.event)
    if any(
        each.status == "kept"
        for each in (*unmatched, *(d.verdict for d in view.dormant if d.kind != "doubt"))
    ):
        raise OutputError(f"no clip is deleted in {view.folder}, as something kept in review is not found")
    # Time alone decides, so that a clip is spared if there is any doubt.
    kept = [(each.start, each.end) for each in view.applied if each.status == "kept" and each.kind != "doubt"]
    kept += [
        (item.start, item.end)
        for item in view.items
        if item.verdict.status == "kept" and item.kind != "doubt"
    ]
    spared = {event.clip for span in kept for event in view.events_during(*span)}
    ends = {event.clip: view.when(event.end) for event in view.found.values()}
    manifest = Manifest(view.folder)
    for path in view.folder.glob("clips/*"):
        name = f"clips/{path.name}"
        with suppress(OSError):
            if is_of_a_run(name) and name not in spared and manifest.owns(name):
                end, status = ends.get(name), path.stat()
                yield _Clip(end.timestamp() if end else status.st_mtime, path, status.st_size)


def _size(folder: Path) -> int:
    """The bytes of the results in a folder. The user's own files there do not count."""
    size = 0
    for parent, _, files in os.walk(folder):
        prefix = "" if parent == str(folder) else f"{Path(parent).name}/"
        for name in files:
            with suppress(OSError):
                size += is_of_a_run(prefix + name) and os.lstat(f"{parent}/{name}").st_size
    return size
