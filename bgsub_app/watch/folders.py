"""The folders of a watch, `OUT/CAMERA/DATE`: finding them, going on in one, and mending one after a kill."""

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
from bgsub_app.results.exports.files import remake_report
from bgsub_app.results.exports.spreadsheet import csv_table
from bgsub_app.results.exports.tables import events_table
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.opening import read_facts, upgrade
from bgsub_app.results.protection import check_run, locked
from bgsub_app.results.records import EVENT
from bgsub_app.results.report import EventRecord
from bgsub_app.results.store import roll_back
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.settings import Settings
from bgsub_app.sources import Source
from bgsub_app.storage import remove, stamp_of

LONG_TABLE_BYTES = 200_000  # of tracks.csv: a shorter one is summed up in a fraction of a second

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:_\d+)?")
_MADE_AT_THE_END = {names.PAGE, names.HEAT_MAP, names.TRACK_MAP, names.POSITIONS, *names.MEASURES} - {
    names.CROSSINGS
}


def day_folders(camera: Path) -> list[tuple[date, Path]]:
    """The results folders in a camera's folder, in order of date."""
    found = []
    with suppress(OSError):
        for path in camera.iterdir():
            with suppress(ValueError, OSError):
                if (name := _DAY.fullmatch(path.name)) and (path / names.MANIFEST).is_file():
                    found.append((date.fromisoformat(name[1]), path))
    return sorted(found)


def choose_folder(camera: Path, day: date, source: Source, settings: Settings) -> tuple[Path, View | None]:
    """The day's latest folder and its results, if they can be continued; else a new folder and None."""
    paths = (camera / (f"{day}_{number}" if number > 1 else str(day)) for number in count(1))
    latest = None
    for path in paths:
        if _is_free(path):
            break
        latest = path
    view = latest and _continuable(latest, source, settings)
    return (view.folder, view) if view else (path, None)


def opened_manifest(folder: Path) -> Manifest:
    """Make a locked folder ready for more results, removing the page and measures that they outdate."""
    (manifest := Manifest(folder)).begin()
    upgrade(manifest)
    for name in filter(manifest.owns, _MADE_AT_THE_END):
        remove(folder / name)
    return manifest


def without_page(camera: Path) -> list[Path]:
    """A camera's day folders that have no report.html yet."""
    found = []
    for _, folder in day_folders(camera):
        with suppress(BgsubError):
            if not os.path.lexists(folder / names.PAGE) and read_facts(folder).is_of_a_watch(folder):
                found.append(folder)
    return found


def mend(folder: Path) -> EventRecord | None:
    """After a kill, end the event that was going on and return it, and give events.csv all its rows.

    Raises a BgsubError if that cannot be done.
    """
    with locked(folder):
        roll_back(folder)
        view, manifest = View(folder), Manifest(folder)
        summary, ended = Summary(view), {event.number for event in view.store.read(EVENT)}
        unended = [event for event in view.found.values() if event.number not in ended]
        manifest.begin()
        upgrade(manifest, view.store)
        manifest.write(names.EVENTS, [csv_table(events_table(summary))])
        with manifest.writing(names.STORE), closing(StoreWriter(folder)) as store:
            store.add(EVENT, *unended)
            store.commit()
    return unended[-1] if unended else None


def make_page(folder: Path) -> None:
    """Make a day's page and measures. Raises a BgsubError if that cannot be done."""
    if stamp_of(folder / names.TRACKS)[:1] <= [LONG_TABLE_BYTES]:
        remake_report(folder)
        return
    # In this process a long day's page would hold the GIL, slow every camera, and leave memory in use.
    command = [sys.executable, "-P", "-m", "bgsub_app", "report", str(folder)]
    with names.writing(folder):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    if not (folder / names.PAGE).exists():
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OutputError(f"{folder / names.PAGE}: could not be made: {cause}")


def _continuable(folder: Path, source: Source, settings: Settings) -> View | None:
    """The folder's results, if they have this version, size and settings, and no file is edited or held."""
    with suppress(BgsubError):
        facts = (view := View(folder)).facts
        check_run(Manifest(folder), ["clips"], set())
        stored = facts.size, facts.began, facts.version, facts.settings.replace(threads=settings.threads)
        wanted = source.size, source.start_time.value, version("bgsub-app"), settings
        return view if stored == wanted and facts.is_of_a_watch(folder) else None
    return None


def _is_free(folder: Path) -> bool:
    """Whether new results can go there, even if it holds files of the user's."""
    try:
        return not os.path.lexists(folder) or not check_run(Manifest(folder), ["clips"], set())
    except BgsubError:
        return False
