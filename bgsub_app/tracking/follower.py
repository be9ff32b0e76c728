"""One frame's step of all tracks, objects or not: who is where, who shares a region, and what each is."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bgsub_app.images import Array
from bgsub_app.settings import Settings
from bgsub_app.tracking.inputs import MaskedFrame, layout
from bgsub_app.tracking.matching import best_pairs
from bgsub_app.tracking.networks import EVIDENCE, SURE, Networks
from bgsub_app.tracking.segmentation import Segmentation
from bgsub_app.zones import populations
from bgsub_kernels.tracking import division, grouping, motion, parts, picture, tables, update, verdicts

NEIGHBOURS = 8  # pairs that are judged for each track, at most
SPLIT = 0.75  # the smoothed probability of being two objects at which a track is cut in two


class Row(NamedTuple):
    """One track in one frame, in the input's pixels. The fields are those of `verdicts.ROW`.

    Attributes:
        clear: For how many frames the view of it has been clear.
        kind: The index in `KINDS` of what it most probably is if it is no object.
        group: The same for tracks that share a region.
        own: The share of it that no other track covers.
        score: The smoothed log-odds that it is an object.
        moved: When it last moved; before its birth if it never has.
    """

    serial: int
    frame: int
    left: int
    top: int
    width: int
    height: int
    clear: int
    kind: int
    parent: int
    absorber: int
    arena: int
    group: int
    time: float
    x: float
    y: float
    area: float
    probability: float
    u: float
    v: float
    length: float
    own: float
    score: float
    moved: float
    agility: float
    is_seen: bool
    is_over: bool
    has_travelled: bool
    is_remnant: bool


class _Picture(NamedTuple):
    time: float
    planes: Array


class Follower:
    """Follows all that shows in frames of one working `shape`, and judges it with the `networks`.

    Attributes:
        tracks, bodies: The records of the latest step's tracks, in the order of its rows.
        points: The pixels that were sampled of them.
    """

    def __init__(self, shape: tuple[int, ...], networks: Networks) -> None:
        self.shape, self.networks = shape, networks
        self.scene = np.zeros(1, tables.SCENE)
        self.scene["height"], self.scene["width"] = shape
        self._rates, self._births = (
            np.zeros([math.ceil(side / cell) for side in shape], np.float32)
            for cell in (picture.CELL, picture.BIRTH_CELL)
        )
        self._table, self._age = np.zeros(0, tables.TRACK), 0.0
        self.bodies, self.points = np.zeros(0, tables.BODY), np.zeros((0, division.COLUMNS), np.int32)
        self.forget()

    def forget(self) -> None:
        """End all tracks. What has been learned of the scene is kept."""
        self.tracks, self._rows = self._table[:0], np.zeros(0, verdicts.ROW)
        # The latest, and two pairs of earlier ones. The newer of a pair becomes the older in time.
        self._pictures: tuple[_Picture, tuple[_Picture, _Picture], tuple[_Picture, _Picture]] | None = None

    def step(self, regions: Segmentation, frame: MaskedFrame, settings: Settings) -> list[Row]:
        """A row for each track. One that `is_over` gets no more."""
        pictures, age = self._advance(frame)
        if len(self.tracks):
            self.tracks = self._table[: verdicts.remove(self.tracks, self._rows)]
        if not (len(self.tracks) or len(regions.bodies)):
            self._rows = self._rows[:0]
            return []
        self._divide(regions, pictures)
        tracks, bodies, scene, surplus = self.tracks, self.bodies, self.scene, self._surplus(settings)
        self._join(frame, surplus)

        cues = np.zeros((len(tracks), tables.CUES), np.float32)
        update.update(tracks, bodies, self._births, scene, cues, bool(surplus[:, 0].any()))
        update.learn_shapes(tracks, bodies, scene)
        picture.look(self.points, tracks, bodies, pictures, age, self._rates, self._births, cues)
        features = np.zeros((len(tracks), update.TRACK_FEATURES), np.float32)
        update.describe(tracks, bodies, cues, surplus, scene, features)
        outputs = self.judge_tracks(features)
        verdicts.judge(tracks, outputs, 4 * SURE, EVIDENCE, scene)

        self._rows, (width, height) = np.empty(len(tracks), verdicts.ROW), frame.result.size
        scale = width / self.shape[1], height / self.shape[0]
        verdicts.report(tracks, bodies, scene, scale, float(settings.track_gap), self._rows)
        self._rows["frame"] = frame.number
        for index in np.flatnonzero((tracks["two"] > SPLIT) & self._rows["is_seen"]).tolist():
            self.split(index, is_abreast=bool(outputs[index, verdicts.ABREAST] > 0))
        return list(map(Row._make, self._rows.tolist()))

    def split(self, index: int, *, is_abreast: bool) -> None:
        """Cut a track in two. The new half has its first row in the next frame."""
        self._make_room(1)
        count = len(self.tracks)
        count += parts.split(self._table, index, count, is_abreast, self.bodies, self.points, self.scene)
        self.tracks = self._table[:count]

    def judge_tracks(self, features: Array) -> Array:
        return self.networks.track(features)

    def judge_pairs(self, pairs: Array, features: Array) -> Array:
        return self.networks.pair(features)[:, 0]

    def colors(self, index: int) -> Array:
        """The histogram of a track's latest clear view, or else its usual one."""
        clear: Array = self.tracks["clear_colors"][index]
        return clear.copy() if clear.any() else self.tracks["colors"][index].copy()

    def zones(self, settings: Settings) -> dict[int, tuple[str, ...]]:
        """The names of those that each track touches, by its index."""
        found: dict[int, tuple[str, ...]] = defaultdict(tuple)
        if settings.zones and len(self.tracks):
            zones, (x, y, _, owners, _) = layout(settings.zones, self.shape), self.points.T
            touched = np.zeros((len(self.tracks), len(zones.names)), bool)
            touched[owners, zones.places[y, x]] = True
            for index, place in np.argwhere(touched).tolist():
                found[index] += tuple(name for name in zones.names[place] if name not in found[index])
        return found

    def _advance(self, frame: MaskedFrame) -> tuple[tuple[Array, ...], float]:
        """Returns the pictures for `picture.look`, and the age of the third."""
        scene, now = self.scene, _Picture(frame.time, frame.result.working_planes)
        before, recent, slow = self._pictures or (now, (now, now), (now, now))
        elapsed = max(frame.time - before.time, frame.interval) or update.MOMENT / 4
        self._age += elapsed
        scene["time"], scene["elapsed"], scene["age"] = frame.time, elapsed, self._age
        if (since := frame.time - recent[1].time) >= update.MOMENT:
            recent, weight = (recent[1], now), min(since / min(self._age, update.LONG), 1)
            scene["noise"] = picture.count_changes(now.planes, recent[0].planes, weight, self._rates)
            self._births *= math.exp(-since / (4 * update.LONG))
        slow = (slow[1], now) if frame.time - slow[1].time >= update.STRIDE else slow
        self._pictures = now, recent, slow
        return (now.planes, before.planes, recent[0].planes, slow[0].planes), float(
            frame.time - recent[0].time
        )

    def _divide(self, regions: Segmentation, pictures: tuple[Array, ...]) -> None:
        """Give each track its body, and begin a track on each region that is left."""
        count, scene, elapsed = len(self.tracks), self.scene, float(self.scene["elapsed"][0])
        motion.predict(self.tracks, elapsed)
        gains, matches = np.zeros((count, len(regions.bodies))), np.full(count, -1)
        motion.gains(self.tracks, regions.bodies, scene, gains)
        rows, columns = best_pairs(gains)
        matches[rows] = columns
        self.tracks["gain"][:] = 0
        self.tracks["gain"][rows] = gains[rows, columns]

        self._make_room(len(regions.bodies) - len(rows))
        wholes = np.zeros(len(self._table), tables.BODY)
        count = grouping.group(self._table, count, matches, regions.bodies, regions.labels, scene, wholes)
        self.tracks, self.bodies = self._table[:count], np.zeros(count, tables.BODY)
        points = np.empty((round(regions.bodies["area"].sum()), division.COLUMNS), np.int32)
        used = division.divide(
            self.tracks, wholes, regions.bodies, regions.labels, pictures, elapsed, self.bodies, points
        )
        self.points = points[:used]

    def _make_room(self, more: int) -> None:
        """Have so many records of zeros after the tracks."""
        count = len(self.tracks)
        if count + more > len(self._table):
            self._table = np.zeros(2 * (count + more), tables.TRACK)
            self._table[:count] = self.tracks
            self.tracks = self._table[:count]
        self._table[count : count + more].view(np.uint8)[:] = 0

    def _surplus(self, settings: Settings) -> Array:
        """For each arena: whether its number of objects is known, and by how many more are being seen."""
        known, tracks = np.array(populations(settings)), self.tracks
        surplus = np.zeros((max(len(known), tracks["arena"].max() + 1), 2))
        if known.any():
            seen = np.bincount(tracks["arena"], (tracks["score"] > 0) & (self.bodies["area"] > 0), len(known))
            surplus[: len(known)] = (
                (known > 0) * [np.ones_like(known), np.tanh(seen[: len(known)] - known)]
            ).T
        return surplus

    def _join(self, frame: MaskedFrame, surplus: Array) -> None:
        tracks, bodies, scene = self.tracks, self.bodies, self.scene
        pairs = np.empty((NEIGHBOURS * len(tracks), 2), np.int64)
        pairs = pairs[: parts.neighbours(tracks, bodies, pairs)]
        odds = np.zeros(0, np.float32)
        if len(pairs):
            features = np.empty((len(pairs), parts.PAIR_FEATURES), np.float32)
            parts.describe_pairs(
                pairs, tracks, bodies, frame.result.working_posterior, surplus, scene, features
            )
            odds = self.judge_pairs(pairs, features)
        order = (-odds).argsort()
        parts.join(pairs[order], odds[order], EVIDENCE, tracks, bodies, self.points, scene)
