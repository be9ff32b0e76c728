"""An item's frames: from its video, or else from a clip or the overlay, or else a still picture."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice, takewhile
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple, Self

import numpy as np

from bgsub_app.cards.listing import is_media
from bgsub_app.cards.reading import read_again
from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.outputs.pictures import decoded
from bgsub_app.results.folder import BACKGROUND, VIDEOS
from bgsub_app.results.items import Item
from bgsub_app.results.origin import fingerprint
from bgsub_app.results.records import PictureRecord
from bgsub_app.results.view import View
from bgsub_app.sources import Source, open_source
from bgsub_app.sources.base import TIME_TOLERANCE
from bgsub_app.sources.scenes import DEMOS

Medium = Literal["video", "clip", "overlay", "still"]

PARENTS_SEARCHED = 5  # folders above a run's in which its video may lie, after both were moved
PICTURE_SIDE = 1280  # pixels at which a card's pictures are shown
_PLAIN_GREY = 96  # stands in for a picture if none was stored


class TimedFrame(NamedTuple):
    """A picture, of any size, and its time in the run."""

    time: float
    image: Array
    medium: Medium


class Recorded(NamedTuple):
    """A file or folder that shows a run from the time `offset` on."""

    path: Path
    medium: Medium
    offset: float = 0.0
    fps: float | None = None


class FrameReader:
    """Keeps one source open at a time, for one thread. `folders` are further places to look for videos."""

    def __init__(self, folders: list[Path] | None = None) -> None:
        self.folders = [] if folders is None else folders
        self._recorded: Recorded | None = None
        self._source: Source | None = None

    def frames(self, item: Item, start: float, end: float) -> Iterator[TimedFrame]:
        """The frames from `start` to `end` seconds, from the best that is left."""
        is_shown = False
        for picture, path in self.originals(item.run, start - TIME_TOLERANCE, end):
            with suppress(SourceError):
                at = item.run.facts.clock.locate(picture.time)
                yield TimedFrame(picture.time, read_again(path, at.time if at else 0, PICTURE_SIDE), "video")
                is_shown = True
        if is_shown:
            return
        for recorded in self.recordings(item):
            with suppress(SourceError):
                source = self.open(recorded, item.run)
                source.seek_time(max(start - recorded.offset, 0))
                if first := next(source, None):
                    frames = (
                        TimedFrame(f.time + recorded.offset, f.image, recorded.medium)
                        for f in chain([first], source)
                    )
                    yield next(frames)
                    yield from takewhile(lambda frame: frame.time <= end + TIME_TOLERANCE, frames)
                    return
                if start > item.peak:
                    return
        image = still(item)
        times = (start + number / item.run.facts.fps for number in count())
        yield from (TimedFrame(time, image, "still") for time in takewhile(lambda time: time <= end, times))

    def originals(self, run: View, start: float, end: float) -> list[tuple[PictureRecord, Path]]:
        """A card's pictures from `start` to `end` seconds, each with its file, if the card is there."""
        if not ((pictures := run.pictures_during(start, end)) and (card := self._video(run))):
            return []
        # Results may come from anyone, and name no file outside the card.
        paths = ((each, Path(os.path.normpath(card / each.file))) for each in pictures)
        return [
            (each, path)
            for each, path in paths
            if path.is_relative_to(os.path.normpath(card)) and is_media(path.name)
        ]

    def recordings(self, item: Item) -> Iterator[Recorded]:
        """Those that may show the item's best moment, the best first."""
        run, report = item.run, item.run.facts
        settings, fps = report.settings, report.origin.fps if report.origin else None
        if not report.bursts and (video := self._video(run)):
            yield Recorded(video, "video", fps=fps)
        # A recorder deletes its oldest files, after which its folder is another recording.
        at = report.clock.locate(item.start) if report.files > 1 else None
        if report.origin and at and (segment := report.origin.path / at.file.name).is_file():
            yield Recorded(segment, "video", item.start - at.time, fps)
        for event in run.events_during(item.peak - settings.lead_out, item.peak + settings.lead_in):
            is_own = item.kind != "event" or item.number in (0, event.number)
            if is_own and event.clip and (clip := run.folder / event.clip).is_file():
                lead = math.floor(settings.lead_in * report.fps + TIME_TOLERANCE) / report.fps
                first = max(event.start - lead, 0 if report.files else report.start)
                yield Recorded(clip, "clip", first if event.clip_start is None else event.clip_start)
        if "overlay" in report.saved and (overlay := run.folder / VIDEOS["overlay"]).is_file():
            yield Recorded(overlay, "overlay", report.start)

    def open(self, recorded: Recorded, run: View) -> Source:
        """Raises SourceError. A clip is opened anew each time, for it may still be growing."""
        if not (self._source and recorded == self._recorded and recorded.medium == "video"):
            self.close()
            self._source, self._recorded = open_source(recorded.path, fps=recorded.fps), recorded
        if recorded.medium == "video" and self._source.size != run.facts.size:
            raise SourceError(f"{recorded.path}: is not the video that was analysed")
        return self._source

    def close(self) -> None:
        if self._source:
            self._source.close()
        self._source = self._recorded = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _video(self, run: View) -> Path | None:
        """A file, a folder or a demo, never a camera or an address: results may come from anyone."""
        report, origin = run.facts, run.facts.origin
        if not origin and report.source in (f"demo:{name}" for name in DEMOS):
            return Path(report.source)
        if not (origin or report.files or Path(report.source).suffix):
            return None
        roots = [*self.folders, *run.folder.absolute().parents[:PARENTS_SEARCHED]]
        names = dict.fromkeys([run.name, report.source, PureWindowsPath(report.source).name])
        nearby = (root / name for root in roots for name in names)
        for path in chain([origin.path] if origin else [], [Path(report.source).absolute()], nearby):
            is_there = os.path.isfile(path) or (origin and os.path.isdir(path))  # noqa: PTH112, PTH113
            if is_there and (
                not origin or fingerprint(path) == origin.fingerprint or _is_its_card(path, run)
            ):
                return path
        return None


def _is_its_card(folder: Path, run: View) -> bool:
    """By a few of its bursts, for users delete the empty pictures."""
    firsts = [anchor for anchor in run.facts.clock.anchors if anchor.fingerprint] if run.facts.bursts else []
    there = (each for each in firsts if os.path.isfile(folder / str(each.file)))  # noqa: PTH113
    return any(fingerprint(folder / str(each.file)) == each.fingerprint for each in islice(there, 3))


def still(item: Item) -> Array:
    """The stored picture of the whole scene that is nearest to the item."""
    events = (event.thumbnail for event in item.run.events_during(item.start, item.end))
    for name in filter(None, chain([item.thumbnail], events, [BACKGROUND])):
        if (picture := decoded(item.run.jpeg(name))) is not None:
            return picture
    return np.full((*item.run.facts.size[::-1], 3), _PLAIN_GREY, np.uint8)
