"""Guessed observations, for the frames in which an object was not seen."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby
from typing import NamedTuple

from bgsub_app.tracking.records import Observation

Moment = tuple[int, float]
"""A frame's index and time."""


class _Frame(NamedTuple):
    number: int
    time: float
    rows: dict[int, Observation]


def filled(
    observations: Iterable[Observation],
    mend: Callable[[Observation], Iterable[Observation]],
    longest: float,
    always: Mapping[int, Observation],
    span: tuple[Moment, Moment],
) -> Iterator[Observation]:
    """What `mend` makes of each observation, with straight lines across gaps of up to `longest` seconds.

    The tracks in `always`, given with their first observations, are in every frame of the `span`: in longer
    gaps they stay where they were. Only `longest` seconds are held in memory.
    """
    waiting: deque[_Frame] = deque()
    latest: dict[int, Observation] = {}
    held = dict(always)

    def release() -> Iterator[Observation]:
        number, time, rows = waiting.popleft()
        for track, seen in held.items():
            held[track] = rows.setdefault(track, guess(seen, number, time))
        for track in sorted(rows):
            if latest.get(track) is rows[track]:
                del latest[track]
            yield rows[track]

    for number, time, rows in _frames(observations, longest, span if always else None):
        while waiting and waiting[0].time < time - longest:
            yield from release()
        frame = _Frame(number, time, {seen.track: seen for row in rows for seen in mend(row)})
        for seen in frame.rows.values():
            if before := latest.get(seen.track):
                for earlier in reversed(waiting):
                    if earlier.number <= before.frame or (seen.guessed and always):
                        break
                    earlier.rows[seen.track] = _between(before, seen, earlier)
            if not (seen.guessed and always):
                latest[seen.track] = seen
        waiting.append(frame)
    while waiting:
        yield from release()


def guess(seen: Observation, frame: int, time: float) -> Observation:
    """The same place in another frame."""
    return seen._replace(frame=frame, time=time, probability=0.0, zones=(), guessed=True)


def _frames(
    observations: Iterable[Observation], longest: float, span: tuple[Moment, Moment] | None
) -> Iterator[tuple[int, float, list[Observation]]]:
    """Each frame's observations. Those with none are evenly spaced: in short gaps, and to a span's ends."""
    frames = ((moment, list(rows)) for moment, rows in groupby(observations, lambda seen: seen[:2]))
    before: Moment | None = None
    is_first = True
    for (number, time), rows in chain(frames, [(span[1], [])] if span else []):
        if is_first and span and span[0][0] < number:
            yield *span[0], []
            before = span[0]
        if before and not rows and number <= before[0]:
            return
        if before and (time - before[1] <= longest or is_first or not rows):
            interval = (time - before[1]) / max(number - before[0], 1)
            for missing in range(before[0] + 1, number):
                yield missing, before[1] + (missing - before[0]) * interval, []
        yield number, time, rows
        before, is_first = (number, time), False


def _between(before: Observation, after: Observation, frame: _Frame) -> Observation:
    share = (frame.number - before.frame) / (after.frame - before.frame)
    ends = ((*each.centroid, *each.box, each.area) for each in (before, after))
    x, y, left, top, width, height, area = (old + share * (new - old) for old, new in zip(*ends, strict=True))
    box = round(left), round(top), round(width), round(height)
    return Observation(frame.number, frame.time, after.track, (x, y), box, area, 0.0, (), True)
