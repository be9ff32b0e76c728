"""report.html and the tables of measures, made from nothing but the stored results."""

from collections.abc import Iterable, Mapping
from typing import Any

from bgsub_app.analysis.dismissals import REASONS
from bgsub_app.outputs import drawing
from bgsub_app.results import charts, folder, released
from bgsub_app.results.decisions import DECISIONS
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.measure_tables import mot_lines, table
from bgsub_app.results.measured import Measured
from bgsub_app.results.overview import Overview, page_size
from bgsub_app.results.pages import jpeg, write_page
from bgsub_app.results.protection import check_files, locked
from bgsub_app.results.reader import Results
from bgsub_app.results.report import Report
from bgsub_app.results.tables import events_table
from bgsub_app.storage import AnyPath, atomic_write, remove

LISTED_OBJECTS = 200  # on the page, the longest first; the tables have all
LISTED_CROSSINGS = 120
LISTED_DOUBTS = 50


def remake_report(out: AnyPath, changes: Mapping[str, Any] | None = None, mot: bool = False) -> Report:
    """Make a run's page and measures again. After a kill, also give report.json and events.csv all events.

    Parameters
    ----------
    out
        The run's folder. Decisions from review that lie there are applied.
    changes
        New values of settings. Those in `settings.MEASURING` are applied, and hold from then on.
    mot
        Whether to add the tracks in MOTChallenge's form.

    Raises
    ------
    OutputError
        If the run is still going on, or if a file that would be replaced is not as bgsub wrote it.
    """
    path = Results(out).folder  # a mistaken folder is named before anything is written in it
    with locked(path):
        results, manifest = Results(path), Manifest(path)
        report, before = results.report, (results.report.measured_with, results.report.saved)
        report.measure_with(changes or {})
        if mot and "mot" not in report.saved:
            report.saved = (*report.saved, "mot")
        has_changed = (report.measured_with, report.saved) != before
        stores_report = has_changed or (results.is_recovered and manifest.owns(folder.REPORT))
        measured = Measured(results)
        replaced = [folder.PAGE, *_made(report), *filter(folder.is_reconstruction, measured.pictures)]
        check_files(manifest, replaced + [folder.REPORT] * stores_report)
        manifest.begin()
        if stores_report:
            _write(manifest, folder.REPORT, [report.json_text()])
        _write_all(measured, manifest)
    return report


def write_report_page(results: Results, manifest: Manifest) -> None:
    """The page, and with it the measures."""
    _write_all(Measured(results), manifest)


def _write_all(measured: Measured, manifest: Manifest) -> None:
    """The page comes first, since the disk may be nearly full."""
    results, report = measured.results, measured.report
    heat, tracks = _overview_pictures(measured)
    with manifest.writing(folder.PAGE) as page:
        write_page(page, "report.html", heat=heat, tracks=tracks, **_page_values(measured))
    _write_reconstructions(measured, manifest)
    for name in _made(report):
        _write(manifest, name, mot_lines(measured) if name == folder.MOT else table(name, measured))
    if manifest.may_write(folder.TRACK_MAP):
        _write(manifest, folder.TRACK_MAP, [tracks])
    if (results.is_recovered or (results.folder / DECISIONS).exists()) and manifest.owns(folder.EVENTS):
        _write(manifest, folder.EVENTS, [events_table(report, measured.counted.corrections.events)])


def _made(report: Report) -> list[str]:
    return [*folder.MEASURES, *([folder.MOT] if "mot" in report.saved else [])]


def _write(manifest: Manifest, name: str, pieces: Iterable[bytes]) -> None:
    with manifest.writing(name) as path, atomic_write(path) as file:
        file.writelines(pieces)


def _write_reconstructions(measured: Measured, manifest: Manifest) -> None:
    """There may be thousands, and they can be made again, so none waits for the disk."""
    for name in set(filter(folder.is_reconstruction, manifest.owned())).difference(measured.pictures):
        remove(manifest.folder / name)
    for index, name in enumerate(measured.pictures):
        if folder.is_reconstruction(name) and (picture := measured.picture(index)) != measured.results.jpeg(
            name
        ):
            with manifest.writing(name) as path, folder.writing(path):
                path.write_bytes(picture)


def _page_values(measured: Measured) -> dict[str, object]:
    results, report, measures = measured.results, measured.report, measured.measures
    videos = (folder.VIDEOS[kind] for kind in report.saved if kind in folder.VIDEOS)
    stored = folder.REPORT, folder.EVENTS, folder.TRACKS, *videos
    files = [name for name in stored if (results.folder / name).exists()]
    longest = sorted(measures.objects, key=lambda each: -each.seconds)[:LISTED_OBJECTS]
    least_sure = sorted(measured.doubts, key=lambda doubt: doubt.probability)[:LISTED_DOUBTS]
    return {
        "title": report.source,
        "report": report,
        "picture": results.jpeg,
        "files": files + [folder.MOT] * ("mot" in report.saved),
        "timeline": results.timeline,
        "ignored": _ignored_places(measured),
        "reasons": REASONS,
        "verdicts": measured.counted.corrections.events,
        "measured": measured,
        "measures": measures,
        "objects": sorted(longest, key=lambda each: each.track),
        "crossings": measures.crossings[:LISTED_CROSSINGS],
        "doubts": sorted(least_sure, key=lambda doubt: doubt.start),
        "charts": charts,
        "names": folder,
    }


def _overview_pictures(measured: Measured) -> tuple[bytes, bytes]:
    """The heat map, as stored if it was, and the tracks as they now count."""
    results, report = measured.results, measured.report
    heat, tracks = results.jpeg(folder.HEAT_MAP), b""
    if results.background is None and not heat:
        heat, tracks = released.overview_pictures(results.folder)
    if not heat:
        heat = jpeg(Overview.from_table(report.size, results.observations()).heat_map(measured.scene))
    if not tracks or report.measured_with or measured.counted.corrections:
        tracks = jpeg(measured.paths.on(measured.scene, measured.settings))
    return heat, tracks


def _ignored_places(measured: Measured) -> bytes:
    report = measured.report
    if not (report.dismissed and report.dismissed.places):
        return b""
    picture = drawing.canvas(measured.scene, page_size(report.size))
    for box in report.dismissed.places:
        drawing.draw_box(picture, box, drawing.IGNORED, picture.shape[1] / report.size[0])
    return jpeg(picture)
