"""What a batch knows of each video: its row of the summary, and its part of the joined tables."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self, cast

from bgsub_app.analysis.analyser import Analyser
from bgsub_app.errors import BgsubError
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results.decisions import DECISIONS
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.exports.spreadsheet import Table
from bgsub_app.results.exports.tables import tables
from bgsub_app.results.folder import BATCH_RECORD, JOINED, PICTURES, REPORT, RESULTS, STORE
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.migration.batch import read_batch
from bgsub_app.results.report import Report
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.settings import MEASURING, Settings
from bgsub_app.storage import stamp_of

Status = Literal["complete", "incomplete", "failed", "waiting"]


@dataclass(frozen=True)
class Row:
    """`video` is the path within the archive. Its results are under that path in the folder `RESULTS`.

    The numbers leave out what review has rejected. `dismissed` counts the changes that were set aside, and
    `hint` says if `events` may mislead, and `warnings` why a count or a measure may be wrong.
    `counts` has the line, the direction and the number of crossings.
    `analysers` are the copies that have seen the video, if it has just been analysed.
    """

    video: str
    status: Status
    problems: str = ""
    events: int | None = None
    event_seconds: float | None = None
    tracks: int | None = None
    frames: int | None = None
    seconds: float | None = None
    thumbnail: str | None = None
    when: str | None = None
    dismissed: int | None = None
    hint: str = ""
    warnings: str = ""
    counts: tuple[tuple[str, str, int], ...] = ()
    analysers: tuple[Analyser, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, video: str, report: Report) -> Self:
        busiest = max(report.counted_events, key=lambda event: event.activity, default=None)
        return cls(
            video=video,
            status="complete" if report.complete else "incomplete",
            problems="; ".join(report.problems),
            events=len(report.counted_events),
            event_seconds=round(report.event_seconds, 3),
            tracks=report.tracks,
            frames=report.frames,
            seconds=round(report.end - report.start + 1 / report.fps, 3),
            thumbnail=f"{RESULTS}/{video}/{busiest.thumbnail}" if busiest else None,
            when=date_and_time(report.began) if report.began else None,
            dismissed=sum(report.dismissed.counts.values()) if report.dismissed else None,
            hint=report.hint,
            warnings=" ".join(report.warnings),
            counts=tuple((each.line, each.direction, each.count) for each in report.counts),
        )


COLUMNS = [each.name for each in fields(Row)][:-2]


@dataclass(frozen=True)
class Entry:
    """A video's view, as the batch shows it. It holds for as long as its results have the same `stamp`.

    A video that failed or is waiting has no stamp.
    """

    row: Row
    stamp: list[object] = field(default_factory=list)
    tables: Mapping[str, Table] = field(default_factory=dict)
    is_for_measuring: bool = False
    is_of_animals: bool = False

    @classmethod
    def of(cls, video: str, results: Path, known: "Entry | None" = None) -> "Entry":
        """The `known` entry if that still holds, since measuring a whole archive again takes minutes."""
        stamp = [version("bgsub-app"), *stamp_of(*(results / n for n in (STORE, REPORT, DECISIONS, "clips")))]
        if known and known.stamp == stamp and known.tables.keys() >= JOINED.keys():
            return known
        try:
            summary = Summary(View(results))
            own = tables(summary, Pictures(summary).of_crossings)
        except BgsubError as error:
            return cls(Row(video, "failed", str(error)), stamp)
        joined = {name: own[name] for name in (*JOINED, PICTURES) if name in own}
        row = Row.of(video, summary.report)
        return cls(row, stamp, joined, summary.settings.is_for_measuring, summary.is_of_animals)


@dataclass
class Batch:
    """All that a batch's page and tables are made from. `entries` are by video.

    `analysed_with` are the values of `settings.MEASURING` that the batch was run with, and `measured_with`
    those that `bgsub report` has given since. Only a study has `values`: each video's text in the user's
    columns, in the study's order.
    """

    title: str
    entries: dict[str, Entry] = field(default_factory=dict)
    analysed_with: dict[str, Any] = field(default_factory=dict)
    measured_with: dict[str, Any] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The names of the user's columns."""
        return list(next(iter(self.values.values()), ()))

    @property
    def rows(self) -> list[Row]:
        """The most active first."""
        rows = (entry.row for entry in self.entries.values())
        return sorted(rows, key=lambda row: (row.events is None, -(row.event_seconds or 0), row.video))

    @classmethod
    def load(cls, manifest: Manifest) -> Self:
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):  # each video has its own
            batch = cls(**json.loads((manifest.folder / BATCH_RECORD).read_bytes()))
            for video, values in cast(dict[str, Any], batch.entries).items():
                row = values["row"] | {"counts": tuple(map(tuple, values["row"]["counts"])), "analysers": ()}
                batch.entries[video] = Entry(**values | {"row": Row(**row)})
            return batch
        title, videos = read_batch(manifest.folder)
        batch = cls(title)
        for video, status, problems in videos:
            stamp: list[object] = [] if status in ("failed", "waiting") else ["of an earlier release"]
            batch.entries[video] = Entry(Row(video, cast(Status, status), problems), stamp)
        return batch

    def save(self, manifest: Manifest) -> None:
        """With the standard library, since a video's name need not be valid Unicode."""
        text = json.dumps(self, default=lambda value: None if isinstance(value, Analyser) else vars(value))
        manifest.write(BATCH_RECORD, [text.encode()])


def measuring(settings: Settings) -> dict[str, Any]:
    """The values that `bgsub report` may change, as JSON has them."""
    return settings.model_dump(mode="json", include=set(MEASURING))


def still_asked(changes: Mapping[str, Any], before: Mapping[str, Any], now: Settings) -> dict[str, Any]:
    """Those `changes` to the values `before` that hold for a new analysis, which names no others itself."""
    own = measuring(now)
    return {key: value for key, value in changes.items() if own[key] == before.get(key, own[key]) != value}


def total_counts(rows: Iterable[Row]) -> dict[tuple[str, str], int]:
    """By line and direction."""
    totals = Counter[tuple[str, str]]()
    for line, direction, count in (each for row in rows for each in row.counts):
        totals[line, direction] += count
    return totals
