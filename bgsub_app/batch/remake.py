"""A batch's pages, made again from its stored results."""

import html
import re
from collections.abc import Callable
from pathlib import Path

from bgsub_app.batch.summary import RESULTS, Row, ranked, rows_without_results, write_summary
from bgsub_app.errors import BgsubError
from bgsub_app.outputs.text import printable
from bgsub_app.results.folder import INDEX, STAMP, SUMMARY
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.report_page import remake_report


def finished_videos(out: Path) -> list[Path]:
    """The videos of which a batch's folder holds results, as paths within the archive."""
    return sorted(stamp.parent.relative_to(out / RESULTS) for stamp in (out / RESULTS).rglob(STAMP))


def remake_batch(out: Path, say: Callable[[str], object] = lambda _: None) -> list[Row]:
    """Make each video's page, the index and the summary again. `say` is told of any video that fails."""
    with locked(out):
        manifest = Manifest(out)
        check_files(manifest, [INDEX, SUMMARY])
        summary = out / SUMMARY
        rows = {row.video: row for row in rows_without_results(summary)} if summary.exists() else {}
        for video in finished_videos(out):
            results, key = out / RESULTS / video, printable(video.as_posix())
            if key in rows and (results / STAMP).stat().st_mtime < summary.stat().st_mtime:
                continue  # these are from before the video failed, or was left waiting
            try:
                rows[key] = Row.of(video, remake_report(results))
            except BgsubError as error:
                rows[key] = Row(video.as_posix(), "failed", str(error))
                say(str(error))
        ordered = ranked(rows.values())
        manifest.begin()
        write_summary(manifest, _title(out), ordered)
    return ordered


def _title(out: Path) -> str:
    """The archive's name, which only the page records."""
    page = (out / INDEX).read_text(encoding="utf-8") if (out / INDEX).exists() else ""
    heading = re.search("<h1>(.*)</h1>", page)
    return html.unescape(heading[1]) if heading else out.resolve().name
