"""Which files of a folder are its segments, in what order, and where on the time axis each begins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import Path

from natsort import natsorted, ns

from bgsub_app.sources.dates import FROM_NAME, StartTime, date_name
from bgsub_app.storage import is_signed

# For finding videos in a folder. A file that is named outright is opened whatever its suffix.
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".gif"}
    | {".mpg", ".mpeg", ".vob", ".m2v", ".ts", ".mts", ".m2ts", ".mod", ".tod", ".mxf", ".dv", ".dav"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m"}
)
JOIN_SECONDS = 2.0  # a smaller gap or overlap is only the rounding of clock times
_DAY_ORDERS = {"day first", "month first"}
_RESULT_NAMES = ("masks", "overlay", "posterior", "cutout")


@dataclass(frozen=True)
class Segment:
    """One file of the recording. Times are in seconds."""

    path: Path
    size: tuple[int, int]
    layout: str  # of its pixels, as FFmpeg names it
    fps: float
    has_sound: bool
    start_time: StartTime
    duration: float
    frame_count: int
    is_measured: bool  # or else its duration and frame count are estimates
    clock: float | None = None  # at its start, comparable with the other files' only
    start: float = 0.0
    first_index: int = 0
    overlap: float = 0.0  # by how much its clock time lies before the end of the file before it

    @property
    def end(self) -> float:
        return self.start + self.duration


def list_videos(folder: Path) -> list[Path]:
    """A folder's videos: by the dates in their names if all have one, or else in natural order.

    No video is decoded. Hidden files, and the videos among bgsub's own results, are left out.
    """
    videos = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
        if not (path.stem in _RESULT_NAMES and path.is_file() and is_signed(path))
    ]
    videos = natsorted(videos, key=lambda path: (path.stem, path.name), alg=ns.IGNORECASE)
    start_times = [date_name(path.name) for path in videos]
    return [videos[number] for number in _order(_clocks(start_times, _best_reading(start_times)))]


def arranged(segments: Sequence[Segment]) -> list[Segment]:
    """The segments in the order of their clock times if all have one, each in its place."""
    start_times = [segment.start_time for segment in segments]
    reading = _best_reading(start_times)
    clocks = _clocks(start_times, reading)
    # One name such as 25-04-2024 settles how all are to be read.
    if reading and any(each.readings.keys() & _DAY_ORDERS == {reading} for each in start_times):
        start_times = [
            StartTime(each.readings[reading], FROM_NAME) if reading in each.readings else each
            for each in start_times
        ]
    return placed([replace(segments[n], clock=clocks[n], start_time=start_times[n]) for n in _order(clocks)])


def placed(segments: Sequence[Segment]) -> list[Segment]:
    """Each segment begins where the one before it ends, or later if their clock times say so."""
    result: list[Segment] = []
    end, index, offset = 0.0, 0, None  # the offset is from the files' clock to the time axis
    for segment in segments:
        gap = 0.0 if segment.clock is None or offset is None else segment.clock + offset - end
        gap = gap if abs(gap) > JOIN_SECONDS else 0.0
        segment = replace(segment, start=round(end + max(gap, 0), 6), first_index=index, overlap=max(-gap, 0))
        end, index = segment.end, index + segment.frame_count
        offset = offset if segment.clock is None else segment.start - segment.clock
        result.append(segment)
    return result


def _best_reading(start_times: Sequence[StartTime]) -> str | None:
    """The reading that fits the most files. At a tie names beat metadata, and close dates far ones."""

    def rank(reading: str) -> tuple[int, bool, float]:
        clocks = [clock for clock in _clocks(start_times, reading) if clock is not None]
        return -len(clocks), reading == "metadata", max(clocks) - min(clocks)

    return min(sorted({reading for each in start_times for reading in each.readings}), key=rank, default=None)


def _clocks(start_times: Sequence[StartTime], reading: str | None) -> list[float | None]:
    times = [each.readings.get(reading or "") for each in start_times]
    return [None if time is None else time.replace(tzinfo=time.tzinfo or UTC).timestamp() for time in times]


def _order(clocks: Sequence[float | None]) -> list[int]:
    numbers = list(range(len(clocks)))
    return numbers if None in clocks else sorted(numbers, key=lambda number: clocks[number] or 0)
