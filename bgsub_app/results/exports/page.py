"""report.html."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from bgsub_app.analysis.dismissals import REASONS
from bgsub_app.results import folder
from bgsub_app.results.exports import charts
from bgsub_app.results.exports.pages import rendered
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.summary import Summary

LISTED_OBJECTS = 200  # on the page, the longest first; the tables have all
LISTED_CROSSINGS = 120
LISTED_ZONES = 12  # that get columns and bars of their own; a plate may have a zone in each well
LISTED_DOUBTS = 50


def report_page(summary: Summary, pictures: Pictures) -> Iterator[bytes]:
    report, measures = summary.report, summary.measures
    videos = (folder.VIDEOS[kind] for kind in report.saved if kind in folder.VIDEOS)
    saved = [name for name in videos if (summary.view.folder / name).exists()]
    longest = sorted(measures.objects, key=lambda each: -each.seconds)[:LISTED_OBJECTS]
    least_sure = sorted(summary.doubts, key=lambda doubt: doubt.probability)[:LISTED_DOUBTS]
    return rendered(
        folder.PAGE,
        title=report.source,
        report=report,
        summary=summary,
        pictures=pictures,
        files=[
            folder.REPORT,
            folder.EVENTS,
            *(folder.OF_A_CARD if report.bursts else [folder.TRACKS]),
            *[folder.POSITIONS] * bool(summary.settings.calibration),
            *saved,
            *[folder.MOT] * ("mot" in report.saved),
        ],
        timeline=summary.timeline,
        ignored=pictures.ignored_places(),
        reasons=REASONS,
        measures=measures,
        movements=Counter(each[1:3] for each in summary.movements).most_common(LISTED_OBJECTS),
        zones=list(measures.zones) if len(measures.zones) <= LISTED_ZONES else [],
        objects=sorted(longest, key=lambda each: each.track),
        crossings=list(islice(pictures.of_crossings.items(), LISTED_CROSSINGS)),
        doubts=sorted(least_sure, key=lambda doubt: doubt.start),
        charts=charts,
        names=folder,
    )
