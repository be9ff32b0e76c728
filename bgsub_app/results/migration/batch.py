"""A batch's folder without a record of its own."""

import csv
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from bgsub_app.errors import SourceError
from bgsub_app.results.folder import REPORT, RESULTS, SUMMARY
from bgsub_app.results.migration.run import plain_text
from bgsub_app.results.report import Report


def read_batch(out: Path) -> tuple[str, list[tuple[str, str, str]]]:
    """The archive's name, and each video's name, status and problems."""
    title, videos = out.resolve().name, []
    with suppress(OSError, KeyError), (out / SUMMARY).open(newline="", encoding="utf-8-sig") as file:
        videos = [
            (plain_text(row["video"]), row["status"], plain_text(row["problems"]))
            for row in csv.DictReader(file)
        ]
    for video, _, _ in videos[:1]:
        with suppress(SourceError, IndexError):
            source = Report.load(out / RESULTS / video / REPORT).source
            title = PureWindowsPath(source).parents[video.count("/")].name
    return title, videos
