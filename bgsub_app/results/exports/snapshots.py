"""A picture for each crossing: of the frame itself where one was taken, or else put together."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.pictures import CROP_MARGIN
from bgsub_app.analysis.tracks import Crop, Track, TrackedObject
from bgsub_app.geometry import Box, enclosing
from bgsub_app.images import Array, Picture, to_bgr8
from bgsub_app.measures import Crossing, LineCounter
from bgsub_app.measures.geometry import in_pixels
from bgsub_app.outputs import drawing
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.results.folder import snapshot_name
from bgsub_app.results.records import SnapshotRecord
from bgsub_app.settings import Line, Settings

SIZE = 320, 240  # pixels of a picture
VIEW_LENGTHS = 2.5  # of the object across a picture, so that its neighbours show too
LEAST_VIEW = 0.2  # of the frame's width
SAME_SECONDS = 0.5  # by which repairing a track may move a crossing that is still the same
SAME_LENGTHS = 0.5  # likewise, along the line


class Snapshot(NamedTuple):
    crossing: Crossing
    record: SnapshotRecord
    jpeg: bytes
    label: str | None
    is_kept: bool


@dataclass(kw_only=True)
class StepWithSnapshots(Step):
    """A step from another process, which has the snapshots that were taken there in place of its picture."""

    snapshots: list[Snapshot]


class SnapshotTaker:
    """Counts while the frames are at hand, and keeps the one in which each object was on the line."""

    def __init__(self, settings: Settings, size: tuple[int, int]) -> None:
        self._counter, self._size = LineCounter(settings, size), size
        self._lines = {line.name: (number, line) for number, line in enumerate(settings.lines, 1)}
        self._held: dict[int, dict[tuple[str, str], tuple[int, Array]]] = defaultdict(dict)

    def update(self, step: Step) -> list[Snapshot]:
        """The crossings that have become sure. Those of the tracks that the step ends come from `end`."""
        if isinstance(step, StepWithSnapshots):
            return step.snapshots
        crossings = self._counter.add(step.sightings)
        for touch in self._counter.touches:
            # A track's first frames have gone by the time that it is confirmed; the present one stands in.
            box = next(seen.box for seen in reversed(step.sightings) if seen.track == touch.track)
            picture = view(step.frame.picture, self._lines[touch.line][1], touch, box)
            self._held[touch.track][touch.line, touch.direction] = step.frame.index, picture
        latest = {seen.track: seen for seen in step.sightings} if crossings else {}
        return [self._snapshot(each, latest[each.track]) for each in crossings]

    def end(self, records: Records) -> list[Snapshot]:
        snapshots = [
            self._snapshot(each, track)
            for track in records.tracks
            for each in self._counter.end(track.number)
        ]
        for track in records.tracks:
            self._held.pop(track.number, None)
        return snapshots

    def _snapshot(self, crossing: Crossing, track: Track | TrackedObject) -> Snapshot:
        frame, picture = self._held[crossing.track][crossing.line, crossing.direction]
        number, line = self._lines[crossing.line]
        record = SnapshotRecord(
            time=crossing.time,
            point=crossing.point,
            line=line.points,
            is_first_direction=crossing.direction == line.direction_names[0],
            picture=snapshot_name(frame, number, crossing.track),
        )
        return Snapshot(crossing, record, jpeg(picture), track.label, track.kept)


def matching(
    crossings: Sequence[Crossing], lines: Mapping[str, Line], records: Iterable[SnapshotRecord]
) -> list[str | None]:
    """For each crossing, the name of the snapshot that shows it."""
    ordered = sorted(records, key=lambda record: record.time)
    times, names = [record.time for record in ordered], []
    for crossing in crossings:
        line, length = lines[crossing.line], math.hypot(*crossing.box[2:])
        way = line.points, crossing.direction == line.direction_names[0]
        near = ordered[
            bisect_left(times, crossing.time - SAME_SECONDS) : bisect_right(
                times, crossing.time + SAME_SECONDS
            )
        ]
        fits = (
            (abs(each.time - crossing.time) / SAME_SECONDS + apart, each.picture)
            for each in near
            if (each.line, each.is_first_direction) == way
            and (apart := math.dist(each.point, crossing.point) / max(SAME_LENGTHS * length, 1)) <= 1
        )
        names.append(min(fits, default=(0, None))[1])
    return names


def reconstruction(background: Array, line: Line, crossing: Crossing, crops: Iterable[Crop]) -> bytes:
    """The track's stored picture from nearest in time, put on the background where the object crossed."""
    crop = min(crops, key=lambda each: abs(each.time - crossing.time), default=None)
    picture = view(background, line, crossing, crossing.box, _within_box(crop) if crop else None)
    drawing.draw_caption(picture, "reconstructed")
    return jpeg(picture)


def view(frame: Picture, line: Line, crossing: Crossing, box: Box, cutout: Array | None = None) -> Array:
    """The frame around a crossing, with the line, the direction and the object's `box`. BGR, about `SIZE`."""
    (x, y, across, down), scale = _window(frame.shape[1::-1], enclosing([crossing.box, box]))
    window = to_bgr8(frame[y : y + down, x : x + across]).copy()
    height, width = frame.shape[:2]
    box_width, box_height = crossing.box[2:]
    box = box[0] - x, box[1] - y, box[2], box[3]
    if cutout is not None:
        place = window[max(box[1], 0) : box[1] + box_height, max(box[0], 0) : box[0] + box_width]
        if place.size:
            place[:] = cv2.resize(cutout, place.shape[1::-1])
    shown = max(round(across * scale), 1), max(round(down * scale), 1)
    picture = cv2.resize(window, shown, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)

    def pixel(point: complex) -> tuple[int, int]:
        return round((point.real - x) * scale), round((point.imag - y) * scale)

    start, end = in_pixels(line.points, (width, height))
    along = (end - start) / abs(end - start)
    heading = along * (1j if crossing.direction == line.direction_names[0] else -1j)
    reach = heading * SIZE[1] / 12 / scale
    # Beside the box, on the side that has more room.
    beside = along * ((abs(along.real) * box_width + abs(along.imag) * box_height) / 2 + abs(reach))
    centre = complex(x + across / 2, y + down / 2)
    middle = min(
        (complex(*crossing.point) + side * beside for side in (1, -1)), key=lambda at: abs(at - centre)
    )
    cv2.line(picture, pixel(start), pixel(end), drawing.LINE, 1, cv2.LINE_AA)
    cv2.arrowedLine(
        picture, pixel(middle - reach), pixel(middle + reach), drawing.LINE, 2, cv2.LINE_AA, tipLength=0.25
    )
    drawing.draw_box(picture, box, scale=scale, margin=2)
    return np.asarray(picture)


def _window(size: tuple[int, ...], box: Box) -> tuple[Box, float]:
    """The part of a frame of this width and height that shows a box, and by how much it is enlarged."""
    (width, height), (left, top, box_width, box_height) = size, box
    wanted = max(VIEW_LENGTHS * math.hypot(box_width, box_height), LEAST_VIEW * width)
    scale = max(SIZE[0] / wanted, SIZE[0] / width, SIZE[1] / height)
    scale = min(scale, SIZE[0] / max(box_width, 1), SIZE[1] / max(box_height, 1))
    scale = SIZE[0] / math.ceil(SIZE[0] / scale - 1e-9)  # so that whole pixels fill the picture's width
    across, down = min(round(SIZE[0] / scale), width), min(math.ceil(SIZE[1] / scale), height)
    x = round(min(max(left + (box_width - across) / 2, 0), width - across))
    y = round(min(max(top + (box_height - down) / 2, 0), height - down))
    return (x, y, across, down), scale


def _within_box(crop: Crop) -> Array:
    """A crop without its margin."""
    image, margin = crop.image, CROP_MARGIN * max(crop.box[2:])
    down, across = (
        round(side * margin / max(box + 2 * margin, 1))
        for side, box in zip(image.shape, crop.box[:1:-1], strict=False)
    )
    return image[down : image.shape[0] - down, across : image.shape[1] - across]
