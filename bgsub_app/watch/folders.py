"""The folders of a watch, `OUT/CAMERA/DATE`: finding them, going on in one, and mending one after a kill."""

import csv
import os
import re
import subprocess
import sys
from contextlib import closing, suppress
from datetime import date
from importlib.metadata import version
from itertools import count
from pathlib import Path

from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.results import folder as names
from bgsub_app.results.appending import GrowingFile, json_line
from bgsub_app.results.journal import JournalEntry
from bgsub_app.results.manifest import MANIFEST, Manifest
from bgsub_app.results.protection import check_run, locked
from bgsub_app.results.reader import Results
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.report_page import remake_report
from bgsub_app.results.tables import event_row, events_header
from bgsub_app.settings import Settings
from bgsub_app.sources import Source
from bgsub_app.storage import remove

LONG_TABLE_BYTES = 200_000  # of tracks.csv: a shorter one is summed up in a fraction of a second

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:_\d+)?")
_TAIL_BYTES = 1 << 20  # more than any line
_MADE_AT_THE_END = {names.PAGE, names.HEAT_MAP, names.TRACK_MAP, *names.MEASURES} - {names.CROSSINGS}


def day_folders(camera: Path) -> list[tuple[date, Path]]:
    """The results folders in a camera's folder, in order of date."""
    found = []
    with suppress(OSError):
        for path in camera.iterdir():
            with suppress(ValueError, OSError):
                if (name := _DAY.fullmatch(path.name)) and (path / MANIFEST).is_file():
                    found.append((date.fromisoformat(name[1]), path))
    return sorted(found)


def is_of_a_watch(folder: Path, report: Report) -> bool:
    """Whether the results are a camera's, and not a run's that the user put there."""
    return report.source.casefold() == folder.parent.name.casefold() and not report.files


def choose_folder(camera: Path, day: date, source: Source, settings: Settings) -> tuple[Path, Results | None]:
    """The day's latest folder and its results, if they can be continued; or else a new one beside it."""
    paths = (camera / (f"{day}_{number}" if number > 1 else str(day)) for number in count(1))
    latest = None
    for path in paths:
        if _is_free(path):
            break
        latest = path
    results = latest and continuable(latest, source, settings)
    return (results.folder, results) if results else (path, None)


def continuable(folder: Path, source: Source, settings: Settings) -> Results | None:
    """The results there, if their rows mean what new ones will, and nobody has edited or holds a file."""
    try:
        results = Results(folder)
        check_run(Manifest(folder), ["clips"], set())
        report = results.report
        stored = report.size, report.began, report.version, report.settings.replace(threads=settings.threads)
        wanted = source.size, source.start_time.value, version("bgsub-app"), settings
        if stored != wanted or not is_of_a_watch(folder, report):
            return None
        if not report.finished:  # the tables may be ahead of the report
            for seen in results.observations():
                report.tracks, report.end = max(report.tracks, seen.track), max(report.end, seen.time)
                report.frames = max(report.frames, seen.frame + 1 - report.dropped)
    except BgsubError:
        return None
    return results


def opened_manifest(folder: Path, earlier: Report | None) -> Manifest:
    """Make a locked folder ready for more lines. What sums up its `earlier` results is made again later."""
    manifest = Manifest(folder)
    manifest.begin()
    if earlier:
        for name in filter(names.is_of_a_run, manifest.owned()):
            if name in _MADE_AT_THE_END:
                remove(folder / name)
            elif name.endswith((".csv", ".jsonl")):
                with manifest.writing(name) as path, names.writing(path):
                    _cut_torn_line(path)
        # Readers take a journal that ends with an ending for that of a finished run.
        with closing(GrowingFile(manifest.claim(names.JOURNAL))) as journal:
            journal.append(json_line(JournalEntry(frames=earlier.frames, time=earlier.end)))
    return manifest


def without_page(camera: Path) -> list[Path]:
    """The days of a camera that have not been concluded."""
    found = []
    for _, folder in day_folders(camera):
        with suppress(BgsubError):
            if not os.path.lexists(folder / names.PAGE) and is_of_a_watch(
                folder, Report.load(folder / names.REPORT)
            ):
                found.append(folder)
    return found


def mend(folder: Path) -> EventRecord | None:
    """Give events.csv the rows that a kill or a power cut cost it. Returns the last event, if it was one.

    Raises a BgsubError if that cannot be done.
    """
    with locked(folder):
        report, manifest = Results(folder).report, Manifest(folder)
        manifest.begin()
        with manifest.writing(names.EVENTS) as path, names.writing(path):
            _cut_torn_line(path)
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as table:
                ended = {row[0] for row in csv.reader(table) if row}
            missing = [event for event in report.events if str(event.number) not in ended]
            with closing(GrowingFile(path, events_header(report, report.settings.keep))) as rows:
                rows.append(b"".join(map(event_row, missing)))
    return missing[-1] if missing and missing[-1] is report.events[-1] else None


def make_page(folder: Path) -> None:
    """Make a day's page and measures. Raises a BgsubError if that cannot be done."""
    with names.writing(folder):
        is_long = (folder / names.TRACKS).stat().st_size > LONG_TABLE_BYTES
    if not is_long:
        remake_report(folder)
        return
    # Here it would hold the GIL, and so slow every camera, and leave this process larger.
    command = [sys.executable, "-P", "-m", "bgsub_app", "report", str(folder)]
    with names.writing(folder):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    if not (folder / names.PAGE).exists():
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OutputError(f"{folder / names.PAGE}: could not be made: {cause}")


def _is_free(folder: Path) -> bool:
    """Whether new results can go there, even if it holds files of the user's."""
    try:
        return not os.path.lexists(folder) or not check_run(Manifest(folder), ["clips"], set())
    except BgsubError:
        return False


def _cut_torn_line(path: Path) -> None:
    with path.open("a+b") as file:
        start = file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        if not (tail := file.read()).endswith(b"\n"):
            file.truncate(start + tail.rfind(b"\n") + 1)
