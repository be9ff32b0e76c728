"""Objects that share regions, told apart by their predicted places, shapes and colours."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from bgsub_app.analysis.appearance import BINS, View, color_bins
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array
from bgsub_kernels.tracking import division as kernels

POINTS = 96  # pixels sampled of each object, at least: its centre is then right to a fiftieth of its size


@dataclass(slots=True)
class Group:
    """Tracks, and the regions that they have between them: by their indices, and measured as a `whole`."""

    rows: list[int]
    columns: list[int]
    whole: Region


@dataclass(slots=True)
class Part:
    """An object's part of its group.

    Attributes:
        row: Its index.
        region: With what other objects hide of it. None if the group has nothing of it.
        view: Its shape and colours.
        shown: The share of its area in which it is the one that is seen.
    """

    row: int
    region: Region | None
    view: View
    shown: float = 1.0


def divide(
    groups: Sequence[Group], tracks: Sequence[TrackState], regions: Segmentation, frame: WorkingFrame
) -> Iterator[list[Part]]:
    """Each group's parts. Either every group is of one track, or every track has an appearance."""
    if not groups:
        return
    points, starts, steps = _sample(groups, regions, frame)
    bins = color_bins(frame.colors(points)) if len(points) else np.zeros(0, np.uint8)
    members = [tracks[row] for group in groups for row in group.rows]
    firsts = np.array([0, *accumulate(len(group.rows) for group in groups)], np.int64)
    shapes, known = np.zeros((0, 5)), np.zeros((0, kernels.BANDS, BINS), np.float32)
    if len(members) > len(groups):
        shapes = np.array([track.ellipse(frame) for track in members])
        known = np.array([track.appearance.counts for track in members if track.appearance])
    measures, counts = (
        np.zeros((len(members), kernels.MEASURES)),
        np.zeros((len(members), *known.shape[1:]), np.float32),
    )
    owners = np.empty(len(points), np.int64)
    kernels.divide(points, bins, starts, firsts, shapes, known, measures, counts, owners)

    found = enumerate(measures.tolist())
    for group, step in zip(groups, steps, strict=True):
        rows, whole, parts = group.rows, group.whole, []
        for row, (k, (x, y, xx, xy, yy, share, shown, own, *corners)) in zip(rows, found, strict=False):
            region: Region | None = whole if len(rows) == 1 else None
            area = share * whole.area if len(rows) > 1 else whole.area
            if not region and corners[2] >= corners[0]:
                zones = _zones(whole, regions, points[owners == k]) if whole.zones else ()
                box = _box(corners, step, whole, frame)
                region = Region(box, frame.to_input((x, y)), area, whole.probability, zones)
            parts.append(Part(row, region, View((xx, xy, yy), area, counts[k], own), shown))
        yield parts


def _sample(
    groups: Sequence[Group], regions: Segmentation, frame: WorkingFrame
) -> tuple[Array, Array, list[int]]:
    """Working pixels on a grid, N x 2; where each group's begin; and the steps of their grids."""
    (height, width), (across, down) = regions.labels.shape, frame.scale
    owners, grids, most = [-1] * (len(regions) + 1), [], 0
    for index, group in enumerate(groups):
        rows, whole = group.rows, group.whole
        for column in group.columns:
            owners[column + 1] = index
        step = max(int(math.sqrt(whole.area / (across * down * POINTS * len(rows)))), 1)
        x, y, w, h = whole.box
        left, top = round(x / across) + step // 2, round(y / down) + step // 2
        right, bottom = min(round((x + w) / across), width), min(round((y + h) / down), height)
        grids.append((left, top, right, bottom, step))
        most += len(range(left, right, step)) * len(range(top, bottom, step))
    points, starts = np.empty((most, 2), np.int32), np.zeros(len(groups) + 1, np.int64)
    kernels.sample(regions.labels, np.array(owners, np.int64), np.array(grids, np.int64), points, starts)
    return points[: starts[-1]], starts, [grid[4] for grid in grids]


def _box(corners: list[float], step: int, whole: Region, frame: WorkingFrame) -> tuple[int, int, int, int]:
    """Around the cells of the outermost points, within the whole."""
    (x, y, width, height), (across, down) = whole.box, frame.scale
    before, after = (1 - step) / 2, (1 + step) / 2
    left, top = max(round((corners[0] + before) * across), x), max(round((corners[1] + before) * down), y)
    right = min(round((corners[2] + after) * across), x + width)
    bottom = min(round((corners[3] + after) * down), y + height)
    return left, top, max(right - left, 1), max(bottom - top, 1)


def _zones(whole: Region, regions: Segmentation, points: Array) -> tuple[str, ...]:
    return tuple(name for name in whole.zones if regions.zones[name][points[:, 1], points[:, 0]].any())
