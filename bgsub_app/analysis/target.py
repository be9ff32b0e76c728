"""One thing that is followed: a candidate until it is confirmed, and then an object with a history."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from bgsub_app.analysis.dismissals import Glimpse, Reason
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.tracks import SETTLING, TrackedObject, TrackHistory
from bgsub_app.geometry import Box
from bgsub_app.images import Array
from bgsub_app.tracking.follower import Row
from bgsub_app.tracking.networks import EVIDENCE, KINDS, SURE
from bgsub_app.tracking.tracklets import TrackletLog


class Target:
    """`colors` gives its colours, by its serial.

    Attributes:
        row: Its latest, and `seen` the latest in which it was seen.
        pending: The rows that have not been reported, each with the zones that it touches.
        since: The time from which it counts.
        evidence: The sum of its scores over time, since that was last below 0.
        glimpse: The best view of it, for as long as it may yet be set aside.
    """

    __slots__ = (
        "colors",
        "evidence",
        "glimpse",
        "has_travelled",
        "history",
        "log",
        "pending",
        "row",
        "seen",
        "since",
    )

    def __init__(self, row: Row, parent: Row | None, colors: Callable[[], Array]) -> None:
        self.row, self.seen, self.since, self.colors = row, row, row.time, colors
        self.log, self.has_travelled = TrackletLog(row, parent), False
        self.evidence = 0.0
        self.pending: list[tuple[Row, tuple[str, ...]]] = []
        self.history: TrackHistory | None = None
        self.glimpse: Glimpse | None = None

    @property
    def box(self) -> Box:
        return self.seen.left, self.seen.top, self.seen.width, self.seen.height

    @property
    def has_moved(self) -> bool:
        return self.row.moved >= self.since

    @property
    def is_credible(self) -> bool:
        """Whether it is surely an object, or has for a while been probably one."""
        return self.row.score > SURE or self.evidence > EVIDENCE

    @property
    def reason(self) -> Reason | None:
        """Why it makes no event; None for a part of an object."""
        kind = "in_place" if self.history else KINDS[self.row.kind]
        return None if kind == "part" else cast(Reason, kind)

    def add(self, row: Row, zones: tuple[str, ...], interval: float) -> None:
        self.row = row
        self.log.add(row, self.colors)
        if row.is_seen:
            self.evidence = max(self.evidence + row.score * min(interval, SETTLING), 0)
            self.seen, self.has_travelled = row, self.has_travelled or row.has_travelled
            self.pending.append((row, zones))

    def start_over(self) -> None:
        """Forget all before this frame."""
        self.history, self.glimpse, self.has_travelled, self.since = None, None, False, self.row.time
        self.log, self.pending = (
            TrackletLog(self.seen, None),
            [each for each in self.pending if each[0] is self.row],
        )
        self.evidence = 0.0
        self.log.add(self.seen, self.colors)

    def confirm(self, history: TrackHistory) -> None:
        self.history = history
        if (best := self.glimpse) and best.image is not None:
            row = next((row for row, _ in self.pending if row.time == best.time), self.seen)
            history.offer_crop(
                Region(best.box, (row.x, row.y), row.area, row.probability, ()), best.time, best.image
            )

    def release(self) -> TrackHistory:
        """Give up its history, with its tracklets."""
        assert self.history
        history, self.history = self.history, None
        history.add_tracklets(self.log.tracklets(self.colors()), self.log.met)
        return history

    def report(self, still_seconds: float) -> list[TrackedObject]:
        """An object's observations that have not been reported yet."""
        assert self.history
        history, latest, reported = self.history, self.seen, []
        moved = latest.moved if self.has_moved else None
        patience = SETTLING if latest.is_remnant else still_seconds
        for row, zones in self.pending:
            box, time = (row.left, row.top, row.width, row.height), row.time
            seen = TrackedObject(
                box,
                (row.x, row.y),
                row.area,
                row.probability,
                zones,
                history.number,
                row.frame,
                time,
                history.since,
                (),
                moved is not None and time - moved <= patience,
                None if moved is None else min(moved, time),
                self.has_travelled,
            )
            history.add(seen)
            reported.append(seen)
        self.pending.clear()
        if moved is not None:
            self.glimpse = None
        return reported


def guess(history: TrackHistory, frame: int, time: float) -> TrackedObject:
    """An object that is not seen is where it was."""
    seen = replace(history.latest, frame=frame, time=time, probability=0.0, moving=False, guessed=True)
    history.add(seen)
    return seen
