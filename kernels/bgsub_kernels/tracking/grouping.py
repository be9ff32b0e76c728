"""Which regions belong to which tracks. Tracks that have a region in common form a group."""

import math

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.tracking import motion
from bgsub_kernels.tracking.tables import unite

WHOLE = 0.65  # of a track's usual area: with less, the rest is hidden or has joined another's region
LEAST_COVER = 0.2  # of a track's predicted ellipse: it has a share in a region that covers so much
PROBES = 48  # points at which that is measured
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@inline
def cover(track: Scalar, labels: Array, out: Array) -> None:
    """Fill `out` with the labels at points that are spread evenly over a track's ellipse."""
    a = math.sqrt(track.xx)
    b = track.xy / a
    c = math.sqrt(max(track.yy - b * b, 0))
    for point in range(len(out)):
        radius, angle = 2 * math.sqrt((point + 0.5) / len(out)), GOLDEN_ANGLE * point
        u, v = radius * math.cos(angle), radius * math.sin(angle)
        x, y = track.x + a * u + 0.5, track.y + b * u + c * v + 0.5
        out[point] = labels[int(y), int(x)] if 0 <= x < labels.shape[1] and 0 <= y < len(labels) else 0


@inline
def _root(tracks: Array, index: Scalar) -> Scalar:
    root = int(index)
    while tracks[root].group != root:
        root = tracks[root].group
    return root


@inline
def begin(track: Scalar, body: Scalar, scene: Scalar) -> None:
    """Make a track of zeros a new one, on this body."""
    scene.serial += 1
    track.serial, track.arena, track.born, track.moved = scene.serial, body.arena, scene.time, -1e18
    track.area, track.xx, track.xy, track.yy = body.area, body.xx, body.xy, body.yy
    motion.start(track, body, scene)


@kernel
def group(
    tracks: Array, count: int, matches: Array, regions: Array, labels: Array, scenes: Array, wholes: Array
) -> int:
    """Group the first `count` tracks, and begin one on each region that is left. Returns the new count.

    `matches` has each track's region, or -1. A track that has found too little of itself also joins the
    regions where it should be. The zeros `wholes` get each group's body, at the index of its first track.
    """
    probes = np.empty(PROBES, np.int64)
    for r in range(len(regions)):
        regions[r].group = -1
    for t in range(count):
        tracks[t].group, tracks[t].next = t if matches[t] >= 0 else -1, -1
        if matches[t] >= 0:
            regions[matches[t]].group = t
    for t in range(count):
        track = tracks[t]
        found = regions[matches[t]].area if matches[t] >= 0 else 0.0
        is_established = track.score > 0 or (track.misses == 0 and (track.frames > 2 or track.parent > 0))
        if found >= WHOLE * track.area or not is_established:
            continue
        cover(track, labels, probes)
        for first in range(PROBES):
            label, same = probes[first], 0
            for other in range(first, PROBES):
                same += probes[other] == label
            if label == 0 or same < LEAST_COVER * PROBES or regions[label - 1].arena != track.arena:
                continue
            region = regions[label - 1]
            if region.group >= 0:
                track.group = t if track.group < 0 else track.group
                one, other = _root(tracks, t), _root(tracks, region.group)
                tracks[max(one, other)].group = min(one, other)
            elif track.group < 0 and region.area * LEAST_COVER < track.area:
                track.group = region.group = t
    for r in range(len(regions)):
        if regions[r].group < 0:
            begin(tracks[count], regions[r], scenes[0])
            regions[r].group = tracks[count].group = count
            tracks[count].next, count = -1, count + 1
        regions[r].group = _root(tracks, regions[r].group)
        unite(wholes[regions[r].group], regions[r])
    for t in range(count):
        if 0 <= tracks[t].group != t:
            root = _root(tracks, t)
            tracks[t].group, tracks[t].next, tracks[root].next = root, tracks[root].next, t
    return count
