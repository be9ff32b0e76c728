"""What the user pointed at in review, as rows and crossings: missed animals, positions and crossings."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bgsub_app.images import Array
from bgsub_app.measures import Crossing, measure
from bgsub_app.results.assembly import Tracks
from bgsub_app.results.decisions import Decision
from bgsub_app.results.identities import Identities, Stretch
from bgsub_app.results.items import Item
from bgsub_app.results.matching import SLACK
from bgsub_app.tracking.records import Observation

if TYPE_CHECKING:
    from bgsub_app.results.view import View

FOLLOWED_SECONDS = 2.0  # between two of the user's points, up to which the user has followed the animal
CROSSING_SECONDS = 5.0  # of rows on each side of a moment, which show the crossings at it


class _Path(NamedTuple):
    """The rows that the user's points give a track. `boxes` is N x 4: x, y, width and height."""

    item: Item
    frames: Array
    times: Array
    boxes: Array
    guessed: Array

    def has(self, frame: int) -> bool:
        place = self.frames.searchsorted(frame)
        return bool(place < len(self.frames) and self.frames[place] == frame)

    def rows(self, start: float, end: float) -> Iterator[Observation]:
        span = slice(self.times.searchsorted(start), self.times.searchsorted(end, "right"))
        columns = (each[span].tolist() for each in (self.frames, self.times, self.boxes, self.guessed))
        for frame, time, (x, y, width, height), guessed in zip(*columns, strict=True):
            box = round(x + 0.5 - width / 2), round(y + 0.5 - height / 2), round(width), round(height)
            yield Observation(frame, time, self.item.number, (x, y), box, width * height, 1.0, (), guessed)


class Additions:
    """A point replaces the guesses from the track's sighting before it to that after it, and no sighting.

    Attributes
    ----------
    crossings
        Those that were added. Each has a track of one row, so that it is labelled and rejected as any is.
    """

    def __init__(self, view: "View", tracks: Tracks) -> None:
        self._view, self._tracks = view, tracks
        self._paths: dict[int, _Path] = {}
        self.crossings: list[Crossing] = []
        self._found = cache(self.count_found)
        self._made: dict[object, _Path | None] = {}  # while a track's points are the same, so is its item

    def count_found(self, addition: Decision) -> int:
        """How many animals the analysis has at an addition's place, or how many such crossings."""
        facts, spot = self._view.facts, addition.spots[0]
        reach = CROSSING_SECONDS if addition.kind == "crossing" else 0.5 / facts.fps
        rows = self._view.store.rows(self._view.analysed.number, spot.time - reach, spot.time + reach)
        if addition.kind == "crossing":
            way = addition.line, addition.direction
            crossings = measure(rows, facts.measuring, facts.size).crossings
            return sum(each[1:3] == way and abs(each.time - spot.time) <= SLACK for each in crossings)
        (x, y), boxes = np.multiply(spot.centre, facts.size).tolist(), (seen.box for seen in rows)
        return sum(0 <= x - left <= width and 0 <= y - top <= height for left, top, width, height in boxes)

    def is_needed(self, decision: Decision) -> bool:
        """False for an animal or a crossing that the analysis now has, and for one whose line is gone."""
        if decision.kind not in ("animal", "crossing") or not decision.spots:
            return True
        ways = ((line.name, way) for line in self._view.facts.measuring.lines for way in line.direction_names)
        is_possible = decision.kind == "animal" or (decision.line, decision.direction) in ways
        return is_possible and self._found(decision) <= decision.found

    def use(self, additions: Mapping[int, tuple[Decision, ...]], identities: Identities) -> dict[int, Item]:
        """Take them by their tracks' numbers. Returns those tracks, as they then are."""
        keys = (
            (n, identities.stretches(n), self._tracks.item(identities, n), own)
            for n, own in additions.items()
        )
        self._made = {key: self._made[key] if key in self._made else self._make_path(*key) for key in keys}
        self._paths = {path.item.number: path for path in self._made.values() if path}
        self.crossings = [
            Crossing(seen.time, first.line, first.direction, number, seen.centroid, seen.box)
            for number, path in self._paths.items()
            if (first := additions[number][0]).kind == "crossing"
            for seen in path.rows(path.item.start, path.item.start)
        ]
        return {number: path.item for number, path in self._paths.items()}

    def merged(
        self,
        rows: Iterable[Observation],
        span: tuple[float, float],
        wanted: Callable[[Observation], bool],
        only: int = 0,
    ) -> Iterator[Observation]:
        """Stored `rows`, with the `wanted` added ones within a `span`: of all tracks, or `only` of one."""
        if not (paths := {number: path for number, path in self._paths.items() if only in (0, number)}):
            return iter(rows)
        left = (s for s in rows if not (s.guessed and s.track in paths and paths[s.track].has(s.frame)))
        return heapq.merge(left, *(filter(wanted, path.rows(*span)) for path in paths.values()))

    def _make_path(
        self, number: int, stretches: tuple[Stretch, ...], track: Item | None, additions: tuple[Decision, ...]
    ) -> _Path | None:
        """None if the analysis has seen the track wherever the user pointed."""
        facts, (all_frames, all_times) = self._view.facts, self._frames
        stored = self._tracks.rows(number, stretches)
        seen = {each.frame: (*each.centroid, *each.box[2:]) for each in stored if not each.guessed}
        points = {
            frame: np.multiply((*spot.centre, spot.width, spot.height), facts.size * 2) - (0.5, 0.5, 0, 0)
            for spot in (each.spots[0] for each in additions)
            if (frame := int(all_frames[np.abs(all_times - spot.time).argmin()])) not in seen
        }
        if not points:
            return None
        knots = np.array(sorted(seen.keys() | points.keys()))
        known = np.array([seen[frame] if frame in seen else points[frame] for frame in knots.tolist()])
        is_always_there = additions[0].kind == "animal" and facts.measuring.population and not track
        ends = [knots[0], knots[-1], *(each.frame for each in stored[:1] + stored[-1:])]
        frames = all_frames if is_always_there else np.arange(min(ends), max(ends) + 1)

        before = (knots.searchsorted(frames, "right") - 1).clip(0)
        after = knots.searchsorted(frames).clip(max=len(knots) - 1)
        is_point, at = np.isin(knots, list(points)), all_times[knots - all_frames[0]]
        is_resting = (np.abs(known[after, :2] - known[before, :2]) <= known[before, 2:] / 2).all(axis=1)
        is_followed = is_point[before] & is_point[after] & (knots[0] <= frames) & (frames <= knots[-1])
        is_followed &= is_resting | (at[after] - at[before] <= FOLLOWED_SECONDS)
        is_own = is_point[before] | is_point[after]
        frames, guessed = frames[is_own], ~is_followed[is_own]
        times = all_times[frames - all_frames[0]]
        boxes = np.column_stack([np.interp(frames, knots, column) for column in known.T])

        start, end = float(times[0]), float(times[-1])
        if track:
            track = replace(track, start=min(track.start, start), end=max(track.end, end))
        else:
            spots, note = additions[0].spots[:1], "Added in review"
            track = Item(self._view, "track", start, end, spots, number, note=note, is_added=True)
        return _Path(track, frames, times, boxes, guessed)

    @cached_property
    def _frames(self) -> tuple[Array, Array]:
        """Every frame's number and time. Frames without rows are spread evenly over the footage between."""
        facts = self._view.facts
        edges = np.array([facts.start, *chain(*facts.gaps), facts.end])
        steps = np.diff(edges)
        steps[1::2] = 1 / facts.fps
        footage = np.cumsum([0, *steps])  # the edges' times if there were no gaps
        known = list(self._view.store.frames()) or [(round(facts.start * facts.fps), facts.start)]
        stored, stored_times = map(np.array, zip(*known, strict=True))
        at = np.interp(stored_times, edges, footage)
        first = stored.min() - round(at[0] * facts.fps)
        frames = np.arange(first, stored.max() + round((footage[-1] - at[-1]) * facts.fps) + 1)
        played = np.interp(frames, [first, *stored, frames[-1]], [0, *at, footage[-1]])
        times = np.interp(played, footage, edges).round(6)
        times[stored - first] = stored_times
        return frames, times
