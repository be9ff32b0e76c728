"""summary.csv, index.html and the joined tables: every video of a batch, the most active first."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Literal, Self, cast

from natsort import natsorted, ns

from bgsub_app.batch.index import listing
from bgsub_app.batch.joining import VideoTables, write_joined
from bgsub_app.outputs.text import date_and_time, printable
from bgsub_app.results.folder import DIGEST, INDEX, JOINED, RESULTS, STAMP, SUMMARY
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.pages import write_page
from bgsub_app.results.report import Report
from bgsub_app.results.tables import csv_header, csv_rows, plain_text
from bgsub_app.storage import atomic_write

Status = Literal["complete", "incomplete", "failed", "waiting"]


@dataclass(frozen=True)
class Row:
    """`video` is the path within the archive. Its results are under that path in the folder `RESULTS`.

    `dismissed` counts the changes that were set aside, and `hint` says if `events` may mislead.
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
            when=date_and_time(report.began) if report.began else None,
            dismissed=sum(report.dismissed.counts.values()) if report.dismissed else None,
            hint=report.hint,
        )


def ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.events is None, -(row.event_seconds or 0), row.video))


def write_summary(manifest: Manifest, title: str, rows: list[Row]) -> None:
    """The page comes first, for a spreadsheet may be holding the table."""
    analysed = natsorted(sorted(row.video for row in rows if row.frames), alg=ns.PATH | ns.IGNORECASE)
    videos = [VideoTables(manifest.folder, video) for video in analysed]
    names = {"results": RESULTS, "summary": SUMMARY, "joined": JOINED}
    names["digest"] = DIGEST if _is_newer(manifest.folder / DIGEST, videos) else ""
    with manifest.writing(INDEX) as page:
        write_page(page, INDEX, title=printable(title), rows=rows, listing=listing(videos), **names)
    cells = ([printable(cell) if isinstance(cell, str) else cell for cell in astuple(row)] for row in rows)
    with manifest.writing(SUMMARY) as table, atomic_write(table) as file:
        file.write(
            csv_header([each.name for each in fields(Row)], (row.video + row.problems for row in rows))
        )
        file.write(csv_rows(cells))
    for name, joined in JOINED.items():
        with manifest.writing(joined) as table, atomic_write(table) as file:
            write_joined(file, name, videos)


def _is_newer(digest: Path, videos: list[VideoTables]) -> bool:
    """One from before a video was analysed does not show its events."""
    with suppress(OSError):
        made = digest.stat().st_mtime
        return all((each.folder / STAMP).stat().st_mtime <= made for each in videos)
    return False


def read_outcomes(summary: Path) -> list[Row]:
    """Each video's name, status and problems. For one that failed, summary.csv is the only record."""
    with summary.open(newline="", encoding="utf-8-sig") as file:
        return [
            Row(plain_text(row["video"]), cast(Status, row["status"]), plain_text(row["problems"]))
            for row in csv.DictReader(file)
        ]
