"""report.html, made from nothing but the stored results."""

import numpy as np

from bgsub_app.analysis.dismissals import REASONS
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.results import folder, released
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.overview import Overview, page_size
from bgsub_app.results.pages import decoded, jpeg, write_page
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.reader import Results
from bgsub_app.results.report import Report
from bgsub_app.results.tables import event_row, events_header
from bgsub_app.storage import AnyPath, atomic_write

_PLAIN_GREY = 128  # stands in for a background that was not stored


def remake_report(out: AnyPath) -> Report:
    """Make a run's page again. After a kill, also give report.json and events.csv all the events.

    Raises OutputError if the run is still going on, or if the page there is not bgsub's.
    """
    path = Results(out).folder  # a mistaken folder is named before anything is written in it
    with locked(path):
        results, manifest = Results(path), Manifest(path)
        report = results.report
        behind = list(filter(manifest.owns, (folder.REPORT, folder.EVENTS))) if results.is_recovered else []
        check_files(manifest, [folder.PAGE, *behind])
        manifest.begin()
        write_report_page(results, manifest)
        if folder.EVENTS in behind:
            with manifest.writing(folder.EVENTS) as table, atomic_write(table) as file:
                file.write(events_header(report, (event.file or "" for event in report.events)))
                file.writelines(map(event_row, report.events))
        if folder.REPORT in behind:
            with manifest.writing(folder.REPORT) as stored:
                report.save(stored)
    return report


def write_report_page(results: Results, manifest: Manifest) -> None:
    report = results.report
    videos = (folder.VIDEOS[kind] for kind in report.saved if kind in folder.VIDEOS)
    files = folder.REPORT, folder.EVENTS, folder.TRACKS, *videos
    heat, tracks = _overview_pictures(results)
    values = {
        "title": report.source,
        "report": report,
        "picture": results.jpeg,
        "files": [name for name in files if (results.folder / name).exists()],
        "timeline": results.timeline,
        "heat": heat,
        "tracks": tracks,
        "ignored": _ignored_places(results),
        "reasons": REASONS,
    }
    with manifest.writing(folder.PAGE) as page:
        write_page(page, "report.html", **values)


def _overview_pictures(results: Results) -> tuple[bytes, bytes]:
    """The heat map and the tracks: as stored, or else drawn from the table."""
    heat, tracks = (results.jpeg(name) for name in (folder.HEAT_MAP, folder.TRACK_MAP))
    if results.background is None and not (heat and tracks):
        heat, tracks = released.overview_pictures(results.folder)
    if heat and tracks:
        return heat, tracks
    overview, scene = Overview.from_table(results.report.size, results.observations()), _scene(results)
    return jpeg(overview.heat_map(scene)), jpeg(overview.tracks(scene, results.report.settings.zones))


def _ignored_places(results: Results) -> bytes:
    report = results.report
    if not (report.dismissed and report.dismissed.places):
        return b""
    picture = drawing.canvas(_scene(results), page_size(report.size))
    for box in report.dismissed.places:
        drawing.draw_box(picture, box, drawing.IGNORED, picture.shape[1] / report.size[0])
    return jpeg(picture)


def _scene(results: Results) -> Array:
    """The background, or the nearest thing to it."""
    thumbnails = (decoded(results.jpeg(event.thumbnail)) for event in results.events[:1])
    stand_ins = results.background, *thumbnails, np.full((1, 1, 3), _PLAIN_GREY, np.uint8)
    return next(picture for picture in stand_ins if picture is not None)
