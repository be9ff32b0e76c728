"""summary.csv and index.html: every video of a batch, the most active first."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Literal, Self

from bgsub_app.outputs.text import printable
from bgsub_app.results.pages import write_page
from bgsub_app.results.report import Report
from bgsub_app.results.tables import Table

SUMMARY, INDEX, RESULTS = "summary.csv", "index.html", "results"


@dataclass(frozen=True)
class Row:
    """`video` is the path within the archive. Its results are under that path in the folder `RESULTS`."""

    video: str
    status: Literal["complete", "incomplete", "failed", "waiting"]
    problems: str = ""
    events: int | None = None
    event_seconds: float | None = None
    tracks: int | None = None
    frames: int | None = None
    seconds: float | None = None
    thumbnail: str | None = None

    @classmethod
    def of(cls, name: Path, report: Report) -> Self:
        busiest = max(report.events, key=lambda event: event.activity, default=None)
        return cls(
            video=name.as_posix(),
            status="complete" if report.complete else "incomplete",
            problems="; ".join(report.problems),
            events=len(report.events),
            event_seconds=round(report.event_seconds, 3),
            tracks=report.tracks,
            frames=report.frames,
            seconds=round(report.end - report.start + 1 / report.fps, 3),
            thumbnail=f"{RESULTS}/{name.as_posix()}/{busiest.thumbnail}" if busiest else None,
        )


def ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.events is None, -(row.event_seconds or 0), row.video))


def write_summary(out: Path, title: str, rows: list[Row]) -> None:
    columns = [field.name for field in fields(Row)]
    with closing(Table(out / SUMMARY, columns, (row.video + row.problems for row in rows))) as table:
        table.write(
            [printable(cell) if isinstance(cell, str) else cell for cell in astuple(row)] for row in rows
        )
    write_page(out / INDEX, "index.html", title=printable(title), rows=rows, results=RESULTS, summary=SUMMARY)
