"""Which items the gallery shows, and in which order."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from bgsub_app.errors import SettingsError
from bgsub_app.results.items import Item

View = Literal["events", "tracks", "set_aside", "doubts", "unmatched", "all"]
Shown = Literal["not_rejected", "undecided", "kept", "rejected", "any"]
Order = Literal["time", "camera", "zone", "size", "duration", "label", "posterior", "doubt"]

VIEWS: dict[View, Callable[[Item], bool]] = {
    "events": lambda item: (
        item.event > 0 or (item.is_unmatched and item.kind == "event" and item.verdict.status == "kept")
    ),
    "tracks": lambda item: item.kind == "track" and not item.is_unmatched,
    "set_aside": lambda item: item.is_set_aside and not item.event,
    "doubts": lambda item: item.kind == "doubt",
    "unmatched": lambda item: item.is_unmatched,
    "all": lambda _: True,
}
"""A kept event that has lost its match stays among the events."""

_STATUSES: dict[Shown, set[str]] = {
    "not_rejected": {"", "kept"},
    "undecided": {""},
    "kept": {"kept"},
    "rejected": {"rejected"},
    "any": {"", "kept", "rejected"},
}
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")
_LAST = "\U0010ffff"  # sorts after any name


class Moment(NamedTuple):
    """A limit of time as typed: a date, a time of day in seconds, or seconds into an undated recording."""

    date: datetime | None = None
    of_day: int | None = None
    elapsed: int | None = None

    @classmethod
    def parse(cls, text: str, *, is_end: bool = False) -> "Moment":
        """22:30 is half past ten, or without a clock 22 minutes in. An end includes its minute or day."""
        text = text.strip()
        if not text:
            return cls()
        if match := _CLOCK.fullmatch(text):
            first, second = int(match[1]), int(match[2])
            of_day = 3600 * first + 60 * second + int(match[3] or 59 * is_end)
            return cls(None, of_day, of_day if match[3] else 60 * first + second)
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat(text).replace(tzinfo=None)
            rest = (86_399, 59, 0)[min(text.count(":"), 2)]
            return cls(date + timedelta(seconds=rest * is_end))
        raise SettingsError(f"{text}: is not a time such as 22:30, 2024-05-10 or 2024-05-10 22:30")


NO_LIMIT = Moment()


@dataclass(frozen=True)
class Query:
    """Which items of a catalogue to take, and in what order.

    Empty texts do not filter. `size` is a share of the frame and `duration` seconds: least and most.

    The order "posterior" puts first what most likely is `target`, or `label` if that is given. With
    neither, it puts first the bursts of a card that most likely show something.
    """

    view: View = "events"
    shown: Shown = "not_rejected"
    camera: str = ""
    zone: str = ""
    label: str = ""
    since: Moment = NO_LIMIT
    until: Moment = NO_LIMIT
    size: tuple[float, float] = (0, math.inf)
    duration: tuple[float, float] = (0, math.inf)
    order: Order = "time"
    is_reversed: bool = False
    target: str = ""

    def select(self, items: Iterable[Item]) -> list[Item]:
        """`items` are in order of time, which then also settles ties."""
        statuses = _STATUSES[self.shown]
        chosen = [item for item in filter(VIEWS[self.view], items) if item.verdict.status in statuses]
        tests: list[tuple[object, Callable[[Item], bool]]] = [
            (self.camera, lambda item: item.run.camera == self.camera),
            (self.zone, lambda item: self.zone in item.zones),
            (
                self.duration != Query.duration,
                lambda item: self.duration[0] <= item.duration <= self.duration[1],
            ),
            (self.since != NO_LIMIT or self.until != NO_LIMIT, self._is_in_time),
            (self.size != Query.size, lambda item: self.size[0] <= item.size <= self.size[1]),
            (self.label, lambda item: self.label in item.labels),
        ]
        for is_set, test in tests:
            chosen = list(filter(test, chosen)) if is_set else chosen
        if self.order != "time":
            chosen.sort(key=self._key())
        return chosen[::-1] if self.is_reversed else chosen

    def _key(self) -> Callable[[Item], float] | Callable[[Item], str]:
        target = self.label or self.target
        keys: dict[Order, Callable[[Item], float] | Callable[[Item], str]] = {
            "camera": lambda item: item.run.camera.casefold(),
            "zone": lambda item: min(item.zones, default=_LAST).casefold(),
            "size": lambda item: -item.size,
            "duration": lambda item: item.start - item.end,
            "label": lambda item: min(item.labels, default=_LAST).casefold(),
            "posterior": lambda item: -item.probability(target),
            "doubt": lambda item: item.confidence,
        }
        return keys[self.order]

    def _is_in_time(self, item: Item) -> bool:
        """Whether any of it is within the limits. Times of day may span midnight."""
        since, until = self.since, self.until
        if not item.when:
            is_dated = since.date or until.date
            last = math.inf if until.elapsed is None else until.elapsed + 1
            return not is_dated and item.end >= (since.elapsed or 0) and item.start < last
        start = item.when.replace(tzinfo=None, microsecond=0)
        if (until.date and start > until.date) or (
            since.date and (since.date - start).total_seconds() > item.duration
        ):
            return False
        first, last = since.of_day or 0, 86_399 if until.of_day is None else until.of_day
        after_first = (3600 * start.hour + 60 * start.minute + start.second - first) % 86_400
        return after_first <= (last - first) % 86_400 or after_first + item.duration >= 86_400
