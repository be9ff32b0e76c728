"""A batch's pages, made again from its stored results."""

import html
import math
import re
from collections.abc import Callable
from pathlib import Path

from bgsub_app.batch.summary import RESULTS, Row, ranked, read_outcomes, write_summary
from bgsub_app.errors import BgsubError
from bgsub_app.outputs.text import printable
from bgsub_app.results.folder import INDEX, STAMP, SUMMARY
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.report_page import remake_report


def is_a_batch(out: Path) -> bool:
    """Also if it was killed before its summary, or if all its videos failed."""
    return bool(_finished_videos(out)) or Manifest(out).owns(SUMMARY)


def remake_batch(out: Path, say: Callable[[str], object] = lambda _: None) -> list[Row]:
    """Make each video's page, the index and the summary again. `say` is told of any video that fails."""
    with locked(out):
        manifest = Manifest(out)
        check_files(manifest, [INDEX, SUMMARY])
        summary = out / SUMMARY
        listed = read_outcomes(summary) if summary.exists() else []
        summed_up_at = summary.stat().st_mtime if listed else -math.inf
        rows = {row.video: row for row in listed if row.status in ("failed", "waiting")}
        analysed = {row.video for row in listed} - rows.keys()
        for video in _finished_videos(out):
            results, key = out / RESULTS / video, printable(video.as_posix())
            if key not in analysed and (results / STAMP).stat().st_mtime < summed_up_at:
                continue  # the video has since failed, or left the archive
            try:
                rows[key] = Row.of(video, remake_report(results))
            except BgsubError as error:
                rows[key] = Row(video.as_posix(), "failed", str(error))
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
