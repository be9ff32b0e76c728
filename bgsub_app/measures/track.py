"""The measures of one track, taken piece by piece so that its length does not matter."""

import math
from array import array
from collections.abc import Hashable, Iterable, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from bgsub_app.images import Array
from bgsub_app.measures import paths
from bgsub_app.measures.bins import ROUNDING, Bins, Sums
from bgsub_app.measures.edges import anchor_in_box, uncut
from bgsub_app.measures.flaws import Flaws
from bgsub_app.measures.geometry import LEAST_LENGTH, Ground, depth_in, position
from bgsub_app.measures.layout import Layout
from bgsub_app.measures.records import Seen, TrackMeasures, Visit, ZoneTime, ZoneTimes
from bgsub_app.settings import Settings, Zone

PIECE = 1024  # observations that are measured at once
MOST_STEPS = 200_000  # of a piece, which bounds the memory for tracks that were joined across hours
LEAST_STILL = 0.4  # seconds: a briefer halt is a flaw of the mask, or the turn of a path
EXIT_MARGIN = 0.1  # lengths by which an object must leave a zone before it can enter again
UNSEEN_INTERVALS = 3.5  # usual intervals between two observations, from which the way between is a guess

_COLUMNS = 8  # time, x, y, _, _, width, height, guessed


@dataclass
class _Progress:
    """What carries over from one piece of a path to the next."""

    place: complex | None = None
    extent: complex | None = None
    is_still: bool = False
    frozen_since: float | None = None
    within: set[str] = field(default_factory=set)  # the zones that it has entered, and not left since


class TrackMeter:
    """Takes one track's observations in order of time. `size` is the frame's (width, height)."""

    def __init__(
        self, settings: Settings, size: tuple[int, int], ground: Ground, layout: Layout, bins: Bins | None
    ) -> None:
        self._settings, self._size, self._ground, self._layout = settings, size, ground, layout
        self._sums, self._progress, self._flaws = Sums(bins), _Progress(), Flaws()
        self._visits: dict[str, list[Visit]] = {}  # by zone, and only with bins, as both grow with time
        self._first_entries: dict[str, float] = {}
        self._rows = array("d")
        self._track, self._start, self._end = 0, math.inf, -math.inf

    def add(self, seen: Seen) -> None:
        if seen.time <= self._end:
            return
        if not self._rows:
            self._track, self._start = seen.track, min(self._start, seen.time)
        self._end = seen.time
        self._rows.extend((seen.time, *position(seen, self._settings.anchor), *seen.box, seen.guessed))
        if len(self._rows) >= PIECE * _COLUMNS:
            self.catch_up()

    def catch_up(self) -> None:
        """Measure the observations that are waiting. The last stays, to begin the next piece."""
        if len(self._rows) > _COLUMNS:
            self._measure(np.array(self._rows).reshape(-1, _COLUMNS))
            self._rows = self._rows[-_COLUMNS:]

    def interrupt(self) -> None:
        """Nothing is measured between the last observation and the next."""
        self.catch_up()
        self._end_freezing(self._end)
        self._rows, self._progress = array("d"), _Progress(within=self._progress.within)

    def so_far(self) -> TrackMeasures:
        """The measures if the track ended now."""
        twin = copy(self)
        twin._sums, twin._progress, twin._visits = deepcopy((self._sums, self._progress, self._visits))
        twin._first_entries = dict(self._first_entries)
        return twin.finish()

    def finish(self) -> TrackMeasures:
        self.interrupt()
        sums, arena = self._sums, self._layout.arena_of(self._track)
        zones = dict.fromkeys([*(zone.name for zone in self._layout.zones_of(arena)), *self._first_entries])
        record = partial(self._record, arena.name if arena else "", zones)
        whole = replace(record(sums.total, self._start, self._end), flaws=self._flaws)
        if not sums.bins:
            return whole
        parts = {}
        for number, amounts in sorted(sums.by_bin.items()):
            opens, closes = sums.bins.span(number)
            parts[number] = record(amounts, max(opens, self._start), min(closes, self._end))
        return replace(whole, bins=parts, visits=tuple(sorted(chain(*self._visits.values()))))

    def _record(
        self, arena: str, names: Iterable[str], sums: Mapping[Hashable, float], start: float, end: float
    ) -> TrackMeasures:
        zones = ZoneTimes()
        for name in names:
            first = self._first_entries.get(name, math.inf)
            entries = round(sums["entries", name])
            zones[name] = ZoneTime(sums["in", name], entries, first if entries and first >= start else None)
        return TrackMeasures(
            track=self._track,
            start=start,
            end=end,
            seconds=sums["seen"],
            distance=sums["distance"],
            still_seconds=sums["still"],
            freezing_seconds=sums["freezing"],
            freezing_bouts=round(sums["bouts"]),
            guessed_seconds=sums["guessed"],
            zones=zones,
            arena=arena,
            shift=complex(sums["right"], sums["down"]),
        )

    def _measure(self, rows: Array) -> None:
        seen_at, x, y, _, _, width, height, is_guessed = rows.T
        if not self._settings.population:  # which is always in view
            x, y = uncut(rows.T[1:3], rows.T[3:7], self._size, anchor_in_box(self._settings.anchor))
        intervals = np.diff(seen_at)
        usual = np.sort(intervals)[(len(intervals) - 1) // 2]
        self._sums.add_time("seen", seen_at[0], seen_at[-1])
        is_unseen = (is_guessed[1:] > 0) | (intervals > UNSEEN_INTERVALS * usual)
        for start, end in seen_at[paths.runs(is_unseen)].tolist():
            self._sums.add_time("guessed", start, end)
            self._flaws = self._flaws.with_guess(start, end)
        view = max(self._size)
        sightings = seen_at, x + 1j * y, np.maximum(np.hypot(width, height), LEAST_LENGTH * view)
        at, places, sizes = (each[is_guessed == 0] for each in sightings)
        self._flaws = self._flaws.with_sightings(at, places, sizes, usual, view)

        steps = min(round((seen_at[-1] - seen_at[0]) / usual), MOST_STEPS)
        times = np.linspace(seen_at[0], seen_at[-1], steps + 1)
        reach = min(int(self._settings.smooth_seconds / 2 / (times[1] - times[0]) + 0.01), steps)
        extents = paths.smoothed(np.interp(times, seen_at, width + 1j * height), reach)
        lengths = np.maximum(np.abs(extents), LEAST_LENGTH * view)
        points = paths.smoothed_path(np.interp(times, seen_at, x + 1j * y), reach, lengths)
        is_seen = ~is_unseen[np.searchsorted(seen_at, (times[:-1] + times[1:]) / 2) - 1]
        is_still = self._measure_travel(times, points, lengths, is_seen)
        self._measure_freezing(times, is_still, extents, lengths)
        in_view = points.real.clip(0, self._size[0] - 1) + 1j * points.imag.clip(0, self._size[1] - 1)
        near = self._layout.zones_near(in_view, EXIT_MARGIN * lengths.max())
        self._progress.within &= {zone.name for zone in near}
        for zone in near:
            self._measure_zone(zone, times, depth_in(zone, self._size, in_view), lengths)

    def _measure_travel(self, times: Array, points: Array, lengths: Array, is_seen: Array) -> Array:
        """Returns whether the object is still in each step of time. While it is unseen, it is not."""
        start = points[0] if self._progress.place is None else self._progress.place
        indices, places = paths.legs(points, lengths, start)
        self._progress.place = places[-1]
        distances = np.nan_to_num(np.abs(np.diff(self._ground.places(places))))
        legs = distances.tolist(), np.diff(places).tolist(), pairwise(times[indices].tolist())
        for distance, shift, span in zip(*legs, strict=True):
            self._sums.add("distance", distance, *span)
            self._sums.add("right", shift.real, *span)
            self._sums.add("down", shift.imag, *span)
        is_still: Array = is_seen & self._is_slow(times, indices, places, lengths)
        for first, after in paths.runs(is_still):
            if times[after] - times[first] < LEAST_STILL and not (first == 0 and self._progress.is_still):
                is_still[first:after] = False
            else:
                self._sums.add_time("still", times[first], times[after])
        self._progress.is_still = bool(is_still[-1])
        return is_still

    def _is_slow(self, times: Array, indices: Array, places: Array, lengths: Array) -> Array:
        speeds = np.abs(np.diff(places)) / np.diff(times[indices]) / lengths[indices[1:]]
        return np.repeat(speeds <= self._settings.still_speed, np.diff(indices))

    def _measure_freezing(self, times: Array, is_still: Array, extents: Array, lengths: Array) -> None:
        """A box that changes its width or height shows an animal that rears, grooms or turns on the spot."""
        progress, is_frozen = self._progress, is_still
        start, progress.extent = progress.extent or extents[0], extents[-1]
        if is_still.any():
            indices, sizes = paths.legs(extents, lengths, start)
            is_frozen, progress.extent = is_still & self._is_slow(times, indices, sizes, lengths), sizes[-1]
        if not is_frozen[0]:
            self._end_freezing(times[0])
        for first, after in paths.runs(is_frozen):
            if progress.frozen_since is None:
                progress.frozen_since = times[first]
            if after < len(is_frozen):
                self._end_freezing(times[after])

    def _end_freezing(self, time: float) -> None:
        since, self._progress.frozen_since = self._progress.frozen_since, None
        if since is not None and time - since >= self._settings.freeze_seconds - ROUNDING:
            self._sums.add_time("freezing", since, time)
            self._sums.add("bouts", 1, since, since)

    def _measure_zone(self, zone: Zone, times: Array, depths: Array, lengths: Array) -> None:
        def at_border(index: int) -> float:
            """When the border was passed, just before this sample."""
            if index in (0, len(times)):
                return float(times[-1 if index else 0])
            share = depths[index] / (depths[index] - depths[index - 1])
            return float(times[index] - share * (times[index] - times[index - 1]))

        is_clear = depths < -EXIT_MARGIN * lengths
        name, has_left, previous = zone.name, zone.name not in self._progress.within, 0
        visits = self._visits.setdefault(name, []) if self._sums.bins else []
        for first, after in paths.runs(depths >= 0).tolist():
            entered, left = at_border(first), at_border(after)
            self._sums.add_time(("in", name), entered, left)
            if has_left or is_clear[previous:first].any():
                self._sums.add(("entries", name), 1, entered, entered)
                self._first_entries.setdefault(name, entered)
                visits.append(Visit(entered, left, name, left - entered))
            elif visits:
                visits[-1] = visits[-1]._replace(end=left, seconds=visits[-1].seconds + left - entered)
            has_left, previous = False, after
        if has_left or is_clear[previous:].any():
            self._progress.within.discard(name)
        else:
            self._progress.within.add(name)
