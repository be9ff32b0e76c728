"""Objects that share regions, told apart by their predicted places, shapes and colours."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bgsub_app.analysis.appearance import BINS, View, color_bins, histograms
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array
from bgsub_kernels.tracking import division as kernels

POINTS = 128  # pixels sampled of each object, at least: its centre is then right to a hundredth of its size


class Group(NamedTuple):
    """Tracks, and the regions that they have between them: by their indices, and measured as a `whole`."""

    rows: list[int]
    columns: list[int]
    whole: Region


class Part(NamedTuple):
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
    """Each group's parts. The tracks of a group of several must have an appearance; one alone takes all."""
    if not groups:
        return
    points, starts, steps = _sample(groups, regions, frame)
    bins = color_bins(frame.colors(points)) if len(points) else np.zeros(0, np.uint8)
    ones = np.ones((1, len(points)))
    for group, start, stop, step in zip(groups, starts, starts[1:], steps, strict=False):
        count, own, colors = len(group.rows), points[start:stop], bins[start:stop]
        shown = covered = ones[:, start:stop]
        if count > 1:
            shown, covered = np.empty((2, count, stop - start))
            members = [tracks[row] for row in group.rows]
            shapes = np.array([track.ellipse(frame) for track in members])
            known = histograms(np.array([track.appearance.counts for track in members if track.appearance]))
            kernels.divide(own, colors, shapes, known, shown, covered)
        measures, counts = (
            np.zeros((count, kernels.MEASURES)),
            np.zeros((count, kernels.BANDS, BINS), np.float32),
        )
        kernels.describe(own, colors, shown, covered, measures, counts)
        if count == 1:
            covariance = tuple(measures[0, kernels.XX : kernels.COVERED].tolist())
            yield [Part(group.rows[0], group.whole, View(covariance, group.whole.area, counts[0]))]
            continue
        parts = []
        for k, (x, y, xx, xy, yy, mass, visible, alone, *corners) in enumerate(measures.tolist()):
            area, region = mass * group.whole.area / max(stop - start, 1), None
            if corners[2] >= corners[0]:
                zones = _zones(group.whole, regions, own[covered[k] > 0.5]) if group.whole.zones else ()
                box = _box(corners, step, group.whole, frame)
                region = Region(box, frame.to_input((x, y)), area, group.whole.probability, zones)
            parts.append(
                Part(group.rows[k], region, View((xx, xy, yy), area, counts[k], alone / mass), visible / mass)
            )
        yield parts


def _sample(
    groups: Sequence[Group], regions: Segmentation, frame: WorkingFrame
) -> tuple[Array, list[int], list[int]]:
    """Working pixels on a grid, N x 2; where each group's begin; and the steps of their grids."""
    (height, width), (across, down) = regions.labels.shape, frame.scale
    owners, grids, most = [-1] * (len(regions) + 1), [], 0
    for index, (rows, columns, whole) in enumerate(groups):
        for column in columns:
            owners[column + 1] = index
        step = max(int(math.sqrt(whole.area / (across * down * POINTS * len(rows)))), 1)
        x, y, w, h = whole.box
        left, top = round(x / across) + step // 2, round(y / down) + step // 2
        right, bottom = min(round((x + w) / across), width), min(round((y + h) / down), height)
        grids.append((left, top, right, bottom, step))
        most += len(range(left, right, step)) * len(range(top, bottom, step))
    points, starts = np.empty((most, 2), np.int32), np.zeros(len(groups) + 1, np.int64)
    kernels.sample(regions.labels, np.array(owners, np.int64), np.array(grids, np.int64), points, starts)
    return points[: starts[-1]], starts.tolist(), [grid[4] for grid in grids]


def _box(corners: list[float], step: int, whole: Region, frame: WorkingFrame) -> tuple[int, int, int, int]:
    """Around the cells of the outermost points, within the whole."""
    x, y, width, height = whole.box
    left, top = (
        round((corner + 0.5 - step / 2) * scale) for corner, scale in zip(corners, frame.scale, strict=False)
    )
    right, bottom = (
        round((corner + 0.5 + step / 2) * scale)
        for corner, scale in zip(corners[2:], frame.scale, strict=True)
    )
    left, top = max(left, x), max(top, y)
    return left, top, max(min(right, x + width) - left, 1), max(min(bottom, y + height) - top, 1)


def _zones(whole: Region, regions: Segmentation, points: Array) -> tuple[str, ...]:
    return tuple(name for name in whole.zones if regions.zones[name][points[:, 1], points[:, 0]].any())
