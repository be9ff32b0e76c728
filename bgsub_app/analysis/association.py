"""Which regions belong to which tracks. A track may have several, and objects that touch share one."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from bgsub_app.analysis.division import Group
from bgsub_app.analysis.matching import best_pairs
from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.regions import Region, union
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array
from bgsub_kernels.tracking import pairs as kernels

LEAST_HOP = 0.002  # frame diagonals: less, as in ordinary video, is not worth working out
BEHIND = 0.7  # cosine to an object's course

Parts = dict[int, list[int]]
"""The indices of each track's regions, its body first, by the track's index."""


class Association:
    """Pairs tracks and regions by predicted place and size, then places the pieces and objects left."""

    def __init__(self, parameters: TrackerParameters) -> None:
        self._parameters = parameters

    def assign(
        self,
        tracks: Sequence[TrackState],
        regions: Segmentation,
        clutter: Array,
        frame: WorkingFrame,
    ) -> Parts:
        """`clutter` has a boolean for each region: whether it is probably weather, or a change in place."""
        if not (regions and tracks):
            return {}
        parts = {row: [column] for row, column in best_pairs(self._affinity(tracks, regions, clutter, frame))}
        if len(parts) < len(regions):
            self._add_pieces(parts, tracks, regions, clutter, frame)
        self._add_shares(parts, tracks, regions, clutter, frame)
        return parts

    def lookalikes(self, areas: Array, among: Array) -> Array:
        """For each of the areas, how many of `among` it could be mistaken for."""
        ratio, among = self._parameters.clutter_ratio, np.sort(among)
        return among.searchsorted(areas * ratio) - among.searchsorted(areas / ratio)

    def _affinity(
        self, tracks: Sequence[TrackState], regions: Sequence[Region], clutter: Array, frame: WorkingFrame
    ) -> Array:
        p = self._parameters
        rows = [(*each.centroid, math.hypot(*each.box[2:]), each.area, 0.0, 0.0) for each in regions]
        found, affinity = np.array(rows), np.zeros((len(tracks), len(regions)))
        found[:, 5] = clutter
        # Between slow frames a thing may go anywhere, but it can be told there only if it has no double.
        hop, areas = min(p.top_acceleration * frame.interval**2 / 2, 1) * frame.diagonal, found[:, 3]
        if hop > LEAST_HOP * frame.diagonal:
            found[:, 4] = hop * ~clutter / np.maximum(self.lookalikes(areas, areas[~clutter]), 1) ** 2
        expected = np.array([track.expectation(frame) for track in tracks])
        kernels.affinity(expected, found, float(p.clutter_likeness), float(p.clutter_weight), affinity)
        return affinity

    def _add_pieces(
        self,
        parts: Parts,
        tracks: Sequence[TrackState],
        regions: Sequence[Region],
        clutter: Array,
        frame: WorkingFrame,
    ) -> None:
        p, taken = self._parameters, {body for [body] in parts.values()}
        loose = [column for column in range(len(regions)) if column not in taken and not clutter[column]]
        rows = [row for row in parts if tracks[row].is_confirmed]
        if not (loose and rows):
            return
        bodies = [(row, regions[parts[row][0]]) for row in rows]
        for column, (row, body) in product(loose, bodies):
            region = regions[column]
            (x, y, w, h), (left, top, width, height) = region.box, body.box
            reach = p.piece_gap * (width if width > height else height)
            if not (-w - reach <= x - left <= width + reach and -h - reach <= y - top <= height + reach):
                continue
            has_room = (
                body.area + region.area <= tracks[row].whole_area / p.whole_area
                or region.area < p.least_share * body.area
            )
            if has_room and column not in taken and self._is_piece(region, body, tracks[row], frame):
                parts[row].append(column)
                taken.add(column)

    def _is_piece(self, region: Region, body: Region, track: TrackState, frame: WorkingFrame) -> bool:
        """Whether a region near an object's body is where the object should be.

        One just ahead is its front, coming out from behind a post, unless it is entering the frame. One that
        is entering behind a body which has left the edge is the next object.
        """
        ahead = self._parameters.look_ahead
        if region.touches_edge(frame.size):
            ahead, offset = 0, np.subtract(body.centroid, region.centroid)
            is_behind = offset @ track.velocity > BEHIND * np.hypot(*offset) * np.hypot(*track.velocity)
            if is_behind and track.is_travelling and not body.touches_edge(frame.size):
                return False
        (x, y), (left, top, width, height) = region.centroid, track.region.box
        shifts = track.shift(frame.time), track.shift(frame.time + ahead)
        (least_x, most_x), (least_y, most_y) = map(sorted, zip(*shifts, strict=True))
        return least_x <= x - left < most_x + width and least_y <= y - top < most_y + height

    def _add_shares(
        self,
        parts: Parts,
        tracks: Sequence[TrackState],
        regions: Segmentation,
        clutter: Array,
        frame: WorkingFrame,
    ) -> None:
        """An object that has found too little of itself gets a share of the regions where it should be."""
        p = self._parameters
        found = [0.0] * len(tracks)
        for row, columns in parts.items():
            for column in columns:
                found[row] += regions[column].area
        short = [
            row
            for row, each in enumerate(tracks)
            if each.may_share and found[row] < p.whole_area * each.expected_area
        ]
        if not short:
            return
        shares = np.zeros((len(short), 1 + len(regions)))
        kernels.coverage(regions.labels, np.array([tracks[row].ellipse(frame) for row in short]), shares)
        owners = {column: row for row, columns in parts.items() for column in columns}
        for index, column in np.argwhere(shares[:, 1:] >= p.least_cover).tolist():
            row, owner = short[index], owners.get(column)
            if row == owner or clutter[column]:
                continue
            if owner is None or owner not in parts or not tracks[owner].may_share:
                if regions[column].area * p.least_share > tracks[row].whole_area:
                    continue  # it is behind something unknown
                parts.pop(-1 if owner is None else owner, None)
                owners[column] = row
            parts[row] = [*(each for each in parts.get(row, ()) if shares[index, 1 + each]), column]


def grouped(parts: Parts, regions: Sequence[Region]) -> list[Group]:
    """Tracks that have a region in common are in one group."""
    groups: dict[int, Group] = {}
    owners: dict[int, int] = {}
    for row, columns in parts.items():
        rows, whole = [row], regions[columns[0]]
        if len(columns) > 1 or columns[0] in owners:
            for other in map(groups.pop, {owners[column] for column in columns if column in owners}):
                rows, columns = other.rows + rows, list(dict.fromkeys(other.columns + columns))
            whole = union([regions[column] for column in columns])
        groups[row] = Group(rows, columns, whole)
        for column in columns:
            owners[column] = row
    return list(groups.values())
