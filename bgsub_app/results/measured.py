"""A stored run, measured: all that its tables of measures and its page are made from."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from bgsub_app.analysis.identity import Doubt
from bgsub_app.images import Array
from bgsub_app.measures.bins import Bins
from bgsub_app.measures.records import rebinned
from bgsub_app.results import folder
from bgsub_app.results.appending import read_json_lines
from bgsub_app.results.counted import Label
from bgsub_app.results.doubts import read_doubts
from bgsub_app.results.journal import CropRecord, TrackRecord
from bgsub_app.results.overview import PathMap
from bgsub_app.results.pages import decoded
from bgsub_app.results.reader import Results
from bgsub_app.results.snapshots import SnapshotRecord, matching, reconstruction

LEAST_PLOTTED_BINS = 8  # a short recording's plots divide the bins, so that they show a course
_DIVISORS = 1, 2, 3, 4, 6, 12, 30, 60
_PLAIN_GREY = 128  # stands in for a background that was not stored


class Measured:
    """Reads the tracks once.

    Attributes
    ----------
    measures, bins
        With the bins that the settings ask for.
    plotted, plotted_bins
        The objects again, with bins that may be shorter.
    pictures
        The name of each crossing's picture.
    """

    def __init__(self, results: Results) -> None:
        self.results, self.report = results, results.report
        report, self.settings = self.report, self.report.measuring
        self.counted, self.paths = results.counted(), PathMap(report.size)
        self.bins = Bins(report.bin_origin, self.settings.bin_seconds)
        parts = _parts(self.bins.seconds, report.end - report.start)
        self.plotted_bins = self.bins._replace(seconds=self.bins.seconds / parts)
        fine = results.measure(self.paths.drawing(self.counted), self.plotted_bins.seconds)
        self.plotted = fine.objects
        self.measures = replace(fine, objects=tuple(rebinned(each, parts) for each in fine.objects))
        self._lines = {line.name: line for line in self.settings.lines}
        records = read_json_lines(results.folder / folder.SNAPSHOTS, SnapshotRecord)
        taken = matching(
            fine.crossings,
            self._lines,
            (each for each in records if (results.folder / each.picture).exists()),
        )
        self.pictures = [name or folder.reconstruction_name(number) for number, name in enumerate(taken, 1)]

    def labels_at(self, line: str, direction: str) -> list[tuple[str, int]]:
        """How many of the crossings have each label, the commonest first."""
        tracks = (each.track for each in self.measures.crossings if each[1:3] == (line, direction))
        labels = (self.counted.labels.get(track, Label()).name for track in tracks)
        return Counter(filter(None, labels)).most_common()

    def recorded(self, bins: Bins) -> dict[int, tuple[float, float, float]]:
        """For each bin that has footage: when that starts and ends, and its seconds without the gaps."""
        report, spans = self.report, dict[int, tuple[float, float, float]]()
        edges = [report.start, *(time for gap in report.gaps for time in gap), report.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            for number, share in bins.shares(start, end):
                opens, closes = bins.span(number)
                first, _, seconds = spans.get(number, (max(opens, start), 0.0, 0.0))
                spans[number] = first, min(closes, end), seconds + share * (end - start)
        return spans

    def picture(self, index: int) -> bytes:
        """The JPEG of one of the crossings."""
        if not folder.is_reconstruction(self.pictures[index]):
            return self.results.jpeg(self.pictures[index])
        crossing = self.measures.crossings[index]
        return reconstruction(
            self._backdrop, self._lines[crossing.line], crossing, self._crops[crossing.track]
        )

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Those about tracks that count, with their corrected numbers."""
        identities, present = self.counted.corrections.identities, {each.track for each in self.plotted}
        doubts = []
        for doubt in read_doubts(self.results.folder / folder.DOUBTS):
            if tracks := {identities.number(track, doubt.start) for track in doubt.tracks} & present:
                doubts.append(replace(doubt, tracks=tuple(sorted(tracks))))
        return doubts

    @cached_property
    def scene(self) -> Array:
        """The background, or the nearest thing to it."""
        results = self.results
        thumbnails = (decoded(results.jpeg(event.thumbnail)) for event in results.events[:1])
        stand_ins = results.background, *thumbnails, np.full((1, 1, 3), _PLAIN_GREY, np.uint8)
        return next(picture for picture in stand_ins if picture is not None)

    @cached_property
    def _backdrop(self) -> Array:
        return cv2.resize(self.scene, self.report.size)

    @cached_property
    def _crops(self) -> dict[int, list[CropRecord]]:
        crops, identities = defaultdict(list), self.counted.corrections.identities
        wanted = {crossing.track for crossing in self.measures.crossings}
        for record in read_json_lines(self.results.folder / folder.TRACK_RECORDS, TrackRecord):
            for crop in record.crops:
                if (number := identities.number(record.number, crop.time)) in wanted:
                    crops[number].append(crop)
        return crops


def _parts(bin_seconds: float, span: float) -> int:
    """Into how many parts, each of whole seconds, the plots divide a bin."""
    whole = [parts for parts in _DIVISORS if parts == 1 or bin_seconds % parts == 0]
    return next((parts for parts in whole if span * parts / bin_seconds >= LEAST_PLOTTED_BINS), whole[-1])
