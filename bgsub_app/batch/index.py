"""What a batch's page lists across its videos: counts, objects and events."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice

from bgsub_app.batch.joining import Cells, VideoTables
from bgsub_app.results.folder import COUNTS, EVENTS, OBJECTS, REPORT
from bgsub_app.results.report import Report
from bgsub_app.results.tables import plain_text

LISTED_OBJECTS = 300  # the tables have all
LISTED_EVENTS = 600  # those that cover most of the frame


@dataclass(frozen=True)
class Listing:
    """Rows are those of the videos' tables, with `video` added.

    `counts` are by video, then by line and direction. `objects` is empty unless measures were asked for.
    `events` leaves out those that review has `rejected`, and is the part of `all_events` that a page holds.
    """

    counts: dict[str, Counter[tuple[str, str]]]
    objects: list[Cells]
    events: list[Cells]
    all_events: int
    rejected: int

    @property
    def directions(self) -> list[tuple[str, str]]:
        return list({way: None for counts in self.counts.values() for way in counts})

    def total(self, way: tuple[str, str]) -> int:
        return sum(counts[way] for counts in self.counts.values())

    @property
    def zones(self) -> list[str]:
        columns = {column: None for row in self.objects for column in row}
        return [column.removeprefix("seconds_in_") for column in columns if column.startswith("seconds_in_")]


def listing(videos: list[VideoTables]) -> Listing:
    counts: dict[str, Counter[tuple[str, str]]] = {}
    for row in _rows(videos, COUNTS):
        counts.setdefault(row["video"], Counter())[row["line"], row["direction"]] += int(row["count"])
    is_for_measuring = videos and Report.load(videos[0].folder / REPORT).measuring.is_for_measuring
    objects = list(islice(_rows(videos, OBJECTS), LISTED_OBJECTS)) if is_for_measuring else []
    events = list(_rows(videos, EVENTS))
    left = [event for event in events if event.get("decision") != "rejected"]
    largest = set(nlargest(LISTED_EVENTS, range(len(left)), key=lambda index: float(left[index]["activity"])))
    shown = [event for index, event in enumerate(left) if index in largest]
    if all(event["when"] for event in shown):
        shown.sort(key=lambda event: event["when"])
    return Listing(counts, objects, shown, len(left), len(events) - len(left))


def _rows(videos: list[VideoTables], name: str) -> Iterator[Cells]:
    for each in videos:
        for row in each.rows(name):
            yield {key: plain_text(cell) for key, cell in row.items()} | {"video": each.video}
