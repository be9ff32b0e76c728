"""Cutting a track's record at a seam, and joining the parts."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bgsub_app.analysis.tracks import CROPS, PATH_POINTS, Track
from bgsub_app.tracking.records import End, Observation, Tracklet


def part(track: Track, first: Observation, last: Observation, frames: int) -> Track:
    """What lies between two of its observations, of which there are so many `frames`."""

    earliest, latest = (
        End(each.frame, each.time, *each.centroid, *each.box, each.area) for each in (first, last)
    )

    def within(end: End) -> End:
        nearest = earliest if end.frame < first.frame else latest if end.frame > last.frame else end
        return nearest._replace(u=end.u, v=end.v)

    def cut(each: Tracklet) -> Tracklet:
        ends = {name: within(getattr(each, name)) for name in ("first", "head", "tail", "last")}
        return replace(each, **ends, parent=each.parent if each.first.frame >= first.frame else None)  # type: ignore[arg-type]

    times = track.path[:, 0]
    ends = [[(each.time, *each.centroid)] for each in (first, last)]
    path = np.concatenate([ends[0], track.path[(times > first.time) & (times < last.time)], ends[1]])
    return replace(
        track,
        start=first.time,
        end=last.time,
        frames=frames,
        path=path[:frames],
        crops=tuple(each for each in track.crops if first.time <= each.time <= last.time) or track.crops[:1],
        doubts=tuple(each for each in track.doubts if first.time <= each.end <= last.time),
        tracklets=tuple(
            cut(each)
            for each in track.tracklets
            if each.first.frame <= last.frame and each.last.frame >= first.frame
        ),
    )


def renumbered(track: Track, numbers: Mapping[int, int]) -> Track:
    """What it says of tracks that have no new number is left out."""

    doubts = (
        replace(each, tracks=tuple(sorted(numbers[old] for old in each.tracks if old in numbers)))
        for each in track.doubts
    )
    return replace(
        track,
        number=numbers[track.number],
        doubts=tuple(doubts),
        tracklets=tuple(replace(each, track=numbers[track.number]) for each in track.tracklets),
    )


def joined(earlier: Track, later: Track) -> Track:
    """Two parts of one track, which have the same number."""
    *before, one = earlier.tracklets
    other, *after = later.tracklets
    path = np.concatenate([earlier.path, later.path])
    crops = sorted(
        {each.time: each for each in (*earlier.crops, *later.crops)}.values(),
        key=lambda each: -math.prod(each.box[2:]),
    )
    return replace(
        max(later, earlier, key=lambda each: (each.kept, each.label_probability or 0)),
        start=earlier.start,
        end=later.end,
        frames=earlier.frames + later.frames,
        path=path[np.linspace(0, len(path) - 1, min(len(path), PATH_POINTS)).round().astype(int)],
        crops=tuple(crops[:CROPS]),
        zones=tuple(sorted({*earlier.zones, *later.zones})),
        in_place=later.in_place,
        doubts=earlier.doubts + later.doubts,
        tracklets=(*before, one.then(other), *after),
    )
