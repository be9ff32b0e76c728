"""Bringing all of a folder's exports up to date with its view."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from bgsub_app.results import folder
from bgsub_app.results.exports.card import megadetector_json
from bgsub_app.results.exports.page import report_page
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.exports.spreadsheet import csv_table
from bgsub_app.results.exports.tables import mot_lines, positions_lines, tables, tracks_lines
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.opening import upgrade
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.report import Report
from bgsub_app.results.store import roll_back
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.storage import AnyPath, remove


def remake_report(out: AnyPath, changes: Mapping[str, Any] | None = None, mot: bool = False) -> Report:
    """Make a run's page and tables again: after decisions in review, with new zones, or after a kill.

    Parameters
    ----------
    out
        The run's folder.
    changes
        New values of settings. Those in `settings.MEASURING` are applied, and hold from then on.
    mot
        Whether to add the tracks in MOTChallenge's form.

    Raises
    ------
    OutputError
        If the run is still going on, or if a file that would be replaced is not as bgsub wrote it.
    """
    with locked(path := Path(out)):
        roll_back(path)
        view, manifest = View(path), Manifest(path)
        facts, before = view.facts, view.facts.model_copy()
        view.measure_with(changes or {})
        if mot and "mot" not in facts.saved:
            facts.saved = (*facts.saved, "mot")
        pictures = Pictures(summary := Summary(view))
        replaced = [folder.PAGE, *folder.MEASURES, *[folder.MOT] * ("mot" in facts.saved), *pictures.derived]
        check_files(manifest, replaced + [folder.STORE] * (facts != before))
        manifest.begin()
        upgrade(manifest, view.store)
        if facts != before:
            with manifest.writing(folder.STORE), closing(StoreWriter(path, before)) as store:
                store.add_facts(facts)
                store.commit()
        write_exports(manifest, summary, pictures)
    return summary.report


def write_exports(manifest: Manifest, summary: Summary, pictures: Pictures) -> None:
    """Write all that can be written, and only then raise OutputError. A file that is the user's is spared.

    The most needed files come first, since the disk may be nearly full.
    """
    view, report = summary.view, summary.report
    exports: dict[str, Callable[[], Iterable[bytes]]] = {folder.REPORT: lambda: [report.json_text()]}
    exports[folder.PAGE] = partial(report_page, summary, pictures)
    for name, table in tables(summary, pictures.of_crossings).items():
        exports[name] = partial(map, csv_table, [table])
    # It is long, and changes no more once a run has been concluded.
    if not (report.finished and all(os.path.lexists(view.folder / n) for n in (folder.PAGE, folder.TRACKS))):
        exports[folder.TRACKS] = partial(tracks_lines, view)
    if summary.settings.calibration or manifest.owns(folder.POSITIONS):
        exports[folder.POSITIONS] = partial(positions_lines, summary)
    if report.bursts:
        exports[folder.MEGADETECTOR] = partial(megadetector_json, view)
    if "mot" in report.saved:
        exports[folder.MOT] = partial(mot_lines, view)
    exports[folder.TRACK_MAP] = lambda: [pictures.track_map]
    with ExitStack() as last_first:
        last_first.callback(_write_derived, manifest, pictures)
        for name in filter(manifest.may_write, reversed(exports)):
            last_first.callback(manifest.write, name, exports[name]())


def _write_derived(manifest: Manifest, pictures: Pictures) -> None:
    """There may be thousands, and they can be made again, so none waits for the disk."""
    for name in set(filter(folder.is_derived, manifest.owned())) - pictures.derived.keys():
        remove(manifest.folder / name)
    for name, make in pictures.derived.items():
        with folder.writing(path := manifest.folder / name):
            if (picture := make()) != (path.read_bytes() if path.exists() else b""):
                with manifest.writing(name):
                    path.write_bytes(picture)
