"""The records of an object: one for each frame, and one for its whole track."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from bgsub_app.analysis.pictures import crop
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.trail import Trail
from bgsub_app.geometry import Box, Point
from bgsub_app.images import Array, Picture
from bgsub_app.tracking.doubts import own_doubts
from bgsub_app.tracking.networks import Networks
from bgsub_app.tracking.records import MOST_TRACKLETS, Doubt, Observation, Tracklet

SETTLING = 0.5  # seconds after its last seen motion at which an object that stays is taken to have stopped
PATH_POINTS = 2048  # 48 kB a track, however long it lasts
CROPS = 3
CROP_SPACING = 1.0  # seconds between a track's crops, so that they show different poses
CROP_RETRY = 0.4  # seconds for which a view that is no better than the last is not even considered
CROP_GAIN = 1.1  # a crop replaces one only if it is so much better, which keeps copying rare
SHARED_QUALITY = 0.05  # the worth of a view that may show another object too
CUT_OFF_QUALITY = 0.25  # the worth of a view that the frame's edge cuts, against a whole one


@dataclass(slots=True, unsafe_hash=True)
class TrackedObject(Region):
    """One object in one frame: a region, and what its track knows of it.

    Attributes:
        track: The track's number, from 1.
        frame: The frame's index.
        time: The frame's time, in seconds.
        since: When the object first appeared.
        trail: Its latest centroids, oldest first.
        moving: Whether it has moved within `still_seconds`, and so keeps an event going.
        moved: When it last moved; None if it never has.
        travelled: Whether it has gone some way, and not only within a place that changes by itself.
        guessed: It was not seen, and this is where it should be. Only with the setting `objects`.
        label: What it is taken for so far, with the setting `labels` or `detector`; see `label_probability`.
        kept: Whether it has been recognised as one of those that make events.
    """

    track: int
    frame: int
    time: float
    since: float
    trail: Sequence[Point]
    moving: bool = True
    moved: float | None = None
    travelled: bool = True
    guessed: bool = False
    label: str | None = None
    label_probability: float | None = None
    kept: bool = True

    @property
    def observation(self) -> Observation:
        """What is stored of it."""
        where = self.centroid, self.box, self.area, self.probability, self.zones
        return Observation(self.frame, self.time, self.track, *where, self.guessed)


@dataclass(frozen=True)
class Crop:
    """An object as it was at `time`, within `box`. `image` is BGR uint8, at most 160 pixels a side."""

    time: float
    box: Box
    image: Array = field(repr=False, compare=False)


@dataclass(frozen=True)
class Track:
    """One object from its first frame to its last.

    Attributes:
        number: From 1, and never used twice by one pipeline.
        start: The time of its first frame, in seconds.
        end: The time of its last frame.
        path: Floats, N x 3: time, x and y of its centroid. A long track is thinned evenly to 2,048 rows.
        crops: Up to three pictures of it, the best first: large, certain and not cut off.
        zones: The zones that it touched.
        frames: In how many frames it was seen.
        in_place: It was ended because it turned out to be a change in place, such as a screen.
        doubts: The moments at which it may have passed to another object.
        tracklets: Its parts between such moments, from which hindsight mends a recording's tracks.
        label: What it is taken for, with the setting `labels` or `detector`; see `label_probability`.
        kept: Whether that label is among those that make events.
    """

    number: int
    start: float
    end: float
    path: Array = field(repr=False, compare=False)
    crops: tuple[Crop, ...] = field(repr=False)
    zones: tuple[str, ...]
    frames: int
    in_place: bool = False
    doubts: tuple[Doubt, ...] = ()
    tracklets: tuple[Tracklet, ...] = field(default=(), repr=False)
    label: str | None = None
    label_probability: float | None = None
    kept: bool = True


class TrackHistory:
    """Collects a track's record in a bounded amount of memory, for frames of `size`.

    Attributes:
        since: When its object first appeared.
        latest: Its latest observation.
    """

    latest: TrackedObject

    def __init__(self, number: int, since: float, size: tuple[int, int], networks: Networks) -> None:
        self.number, self.since, self.trail = number, since, Trail([])
        self._size, self._networks = size, networks
        self._path: list[tuple[float, float, float]] = []
        self._stride = 1
        self._frames = 0
        self._zones: set[str] = set()
        self._crops: list[tuple[float, Crop]] = []
        self._to_beat = self._crowded_until = 0.0
        self._tracklets: list[Tracklet] = []
        self._met: dict[int, set[int]] = {}

    def add(self, seen: TrackedObject) -> None:
        """Take the next observation, and give it its trail."""
        if (self._frames - 1) % self._stride:  # the latest point is kept only until the next comes
            self._path.pop()
        elif len(self._path) >= PATH_POINTS - 1:
            self._path, self._stride = self._path[::2], 2 * self._stride
        self._path.append((seen.time, *seen.centroid))
        self._frames += 1
        if seen.zones:
            self._zones.update(seen.zones)
        self.latest = seen
        self.trail = seen.trail = self.trail.extended(seen.centroid)

    def add_tracklets(self, tracklets: list[Tracklet], met: Mapping[int, set[int]]) -> None:
        """`met` is as in `TrackletLog`."""
        self._met |= {len(self._tracklets) + index: others for index, others in met.items()}
        self._tracklets += [replace(each, track=self.number) for each in tracklets]
        while len(self._tracklets) > MOST_TRACKLETS:
            self._tracklets[-2:] = [self._tracklets[-2].then(self._tracklets[-1])]

    def offer_crop(self, region: Region, time: float, image: Picture, is_alone: bool = True) -> None:
        """Keep this view of the object if it is among the best."""
        quality = region.area * region.probability * (1 if is_alone else SHARED_QUALITY)
        if quality <= self._to_beat and time < self._crowded_until:
            return
        quality *= CUT_OFF_QUALITY if region.touches_edge((image.shape[1], image.shape[0])) else 1
        rivals = [kept for kept in self._crops if abs(time - kept[1].time) < CROP_SPACING]
        rivals = rivals or self._crops[CROPS - 1 :]
        self._to_beat = CROP_GAIN * max([other for other, _ in rivals], default=0)
        self._crowded_until = time + CROP_RETRY
        if quality > self._to_beat:
            others = [kept for kept in self._crops if kept not in rivals]
            new = quality, Crop(time, region.box, crop(image, region.box))
            self._crops = sorted([*others, new], key=lambda kept: -kept[0])

    def record(self, *, in_place: bool = False) -> Track:
        crops, tracklets = tuple(kept for _, kept in self._crops), tuple(self._tracklets)
        start, end, zones = self._path[0][0], self._path[-1][0], tuple(sorted(self._zones))
        doubts = own_doubts(tracklets, self._met, self._size, self._networks.link)
        path = np.array(self._path)
        return Track(self.number, start, end, path, crops, zones, self._frames, in_place, doubts, tracklets)

    def so_far(self, tracklets: list[Tracklet]) -> Track:
        """Its record with these further tracklets, and without doubts, which are slow to weigh."""
        twin = copy(self)
        twin._tracklets, twin._met = [], {}
        own = tuple(replace(each, track=self.number) for each in (*self._tracklets, *tracklets))
        return replace(twin.record(), tracklets=own)
