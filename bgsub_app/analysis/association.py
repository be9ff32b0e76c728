"""Which region belongs to which track."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.regions import Region, enclosing
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array


class Association:
    """Pairs tracks and regions by predicted place and size, then joins loose pieces to their objects."""

    def __init__(self, parameters: TrackerParameters) -> None:
        self._parameters = parameters

    def assign(
        self, tracks: Sequence[TrackState], regions: Sequence[Region], clutter: Array, frame: WorkingFrame
    ) -> dict[int, list[int]]:
        """The indices of each track's regions, its body first, by the track's index.

        `clutter` has a boolean for each region: whether it is probably weather, or a change in place.
        """
        if not (regions and tracks):
            return {}
        affinity = self._affinity(tracks, regions, clutter, frame)
        pairs = zip(*linear_sum_assignment(affinity, maximize=True), strict=True)
        parts = {int(row): [int(column)] for row, column in pairs if affinity[row, column] > 0}
        bodies = {row: regions[body] for row, [body] in parts.items() if tracks[row].is_confirmed}
        taken = {body for [body] in parts.values()}
        for column, region in enumerate(regions):
            if column in taken or clutter[column]:
                continue
            for row, body in bodies.items():
                if self._is_piece(region, body, tracks[row], frame):
                    parts[row].append(column)
                    break
        return parts

    def lookalikes(self, areas: Array, among: Array) -> Array:
        """For each of the areas, how many of `among` it could be mistaken for."""
        ratio, among = self._parameters.clutter_ratio, np.sort(among)
        return np.searchsorted(among, areas * ratio) - np.searchsorted(among, areas / ratio)

    def _affinity(
        self, tracks: Sequence[TrackState], regions: Sequence[Region], clutter: Array, frame: WorkingFrame
    ) -> Array:
        """Tracks x regions: 1 for the expected size in the expected place, 0 for out of reach."""
        p = self._parameters
        x, y, length, area = np.array([(*each.centroid, each.length, each.area) for each in regions]).T
        known = [(*t.region.centroid, t.region.length, t.region.area, *t.shift(frame.time)) for t in tracks]
        old_x, old_y, old_length, old_area, dx, dy = np.array(known).T[..., None]
        states = [(frame.time - t.time, t.observations == 1, t.is_confirmed, t.usual_area) for t in tracks]
        elapsed, is_new, is_object, usual_area = np.array(states).T[..., None]

        first_step = np.minimum(p.top_speed * elapsed, p.top_step) * frame.diagonal
        leeway = np.where(is_new, first_step, np.hypot(dx, dy) * np.where(is_object, 1, p.swerve))
        # Between slow frames a thing may go anywhere, but it can be told there only if it has no double.
        hop = np.minimum(p.top_acceleration * frame.interval**2 / 2, 1) * frame.diagonal
        hop = hop * ~clutter / np.maximum(self.lookalikes(area, area[~clutter]), 1) ** 2
        likeness = _likeness(area, old_area)
        reach = (length + old_length) / 2 + (leeway + hop) * likeness
        distance = np.hypot(x - old_x - dx, y - old_y - dy)
        # An object must not shrink into the clutter that it has passed, nor clutter grow into an object.
        is_same = (np.minimum(likeness, area / usual_area) >= p.clutter_likeness) & (distance < length)
        was_in_place = np.array([track.is_in_place for track in tracks])[:, None]
        allowed = is_same | np.where(is_object, ~clutter, clutter | ~was_in_place)
        affinity: Array = np.maximum(1 - distance / reach, 0) * np.sqrt(likeness) * (1 + is_object) / 2
        affinity *= allowed * np.where(is_object * clutter, p.clutter_weight, 1)
        return affinity

    def _is_piece(self, region: Region, body: Region, track: TrackState, frame: WorkingFrame) -> bool:
        """Whether a new region is near an object's body, and where the object was expected.

        One just ahead is its front, coming out from behind a post, unless it is entering the frame.
        """
        both = enclosing([region.box, body.box])
        gap = max(both[side] - region.box[side] - body.box[side] for side in (2, 3))
        if gap > self._parameters.piece_gap * max(body.box[2:]):
            return False
        ahead = 0 if region.touches_edge(frame.size) else self._parameters.look_ahead
        (x, y), (left, top, width, height) = region.centroid, track.region.box
        shifts = track.shift(frame.time), track.shift(frame.time + ahead)
        (least_x, most_x), (least_y, most_y) = map(sorted, zip(*shifts, strict=True))
        return least_x <= x - left < most_x + width and least_y <= y - top < most_y + height


def _likeness(area: Array, other: Array) -> Array:
    ratio: Array = np.minimum(area, other) / np.maximum(area, other)
    return ratio
