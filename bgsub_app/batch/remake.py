"""A batch's pages, made again from its stored results."""

import html
import math
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from bgsub_app.batch.summary import Row, ranked, read_outcomes, write_summary
from bgsub_app.errors import BgsubError
from bgsub_app.outputs.text import printable
from bgsub_app.results.folder import INDEX, OF_A_BATCH, REPORT, RESULTS, STAMP, SUMMARY
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.report import Report
from bgsub_app.results.report_page import remake_report
from bgsub_app.settings import Settings

_NOT_REMADE = "its report could not be made again: "


def is_a_batch(out: Path) -> bool:
    """Also if it was killed before its summary, or if all its videos failed."""
    return bool(_finished_videos(out)) or Manifest(out).owns(SUMMARY)


def remake_batch(
    out: Path,
    say: Callable[[str], object] = lambda _: None,
    only: Collection[Path] | None = None,
    changes: Mapping[str, Any] | None = None,
    mot: bool = False,
) -> list[Row]:
    """Make each video's page and measures again, and then the batch's page and tables.

    Parameters
    ----------
    out
        The batch's folder.
    say
        Is told of any video that fails.
    only
        The folders of those videos to make again, if not all.
    changes, mot
        As for `remake_report`.
    """
    chosen = None if only is None else {folder.resolve() for folder in only}
    Settings(**changes or {})  # a wrong value is refused once, and not for each video
    with locked(out):
        manifest = Manifest(out)
        check_files(manifest, OF_A_BATCH)
        summary = out / SUMMARY
        listed = read_outcomes(summary) if summary.exists() else []
        summed_up_at = summary.stat().st_mtime if listed else -math.inf
        rows = {row.video: row for row in listed if row.status in ("failed", "waiting")}
        analysed = {row.video for row in listed} - rows.keys()
        for video in _finished_videos(out):
            results, key = out / RESULTS / video, printable(video.as_posix())
            # A video that only this function failed on, as for a file in the way, is tried again.
            is_listed = key in analysed or (key in rows and rows[key].problems.startswith(_NOT_REMADE))
            if not is_listed and (results / STAMP).stat().st_mtime < summed_up_at:
                continue  # the video has since failed, or left the archive
            try:
                is_chosen = chosen is None or results.resolve() in chosen
                report = remake_report(results, changes, mot) if is_chosen else Report.load(results / REPORT)
                rows[key] = Row.of(video, report)
            except BgsubError as error:
                rows[key] = Row(video.as_posix(), "failed", f"{_NOT_REMADE}{error}")
                say(str(error))
        ordered = ranked(rows.values())
        manifest.begin()
        write_summary(manifest, _title(out), ordered)
    return ordered


def _finished_videos(out: Path) -> list[Path]:
    """The videos of which the folder holds results, as paths within the archive."""
    folders = (stamp.parent for stamp in (out / RESULTS).rglob(STAMP))
    return sorted(folder.relative_to(out / RESULTS) for folder in folders if Manifest(folder).owns(STAMP))


def _title(out: Path) -> str:
    """The archive's name, which only the page records."""
    page = (out / INDEX).read_text(encoding="utf-8") if (out / INDEX).exists() else ""
    heading = re.search("<h1>(.*)</h1>", page)
    return html.unescape(heading[1]) if heading else out.resolve().name
