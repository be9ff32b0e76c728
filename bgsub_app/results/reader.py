"""A run's folder for programs, read back without its video."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from bgsub_app.analysis.timeline import Timeline
from bgsub_app.analysis.tracks import Track
from bgsub_app.images import Array
from bgsub_app.measures import Measures
from bgsub_app.outputs.pictures import decoded
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.folder import BACKGROUND
from bgsub_app.results.items import Item
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.storage import AnyPath
from bgsub_app.tracking.records import Observation


class Results:
    """All that a run stored, with review's decisions, whether it finished, was killed or is still going on.

    Parameters
    ----------
    folder
        A run's `--out`, or one video's folder in a batch. Reading changes nothing in it.

    Attributes
    ----------
    is_recovered
        Whether the run is still going on or was killed, so that its tables may be behind.

    Raises
    ------
    SourceError
        If the folder holds no results, or a file that is needed is damaged.
    """

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder)
        self._view = View(self.folder)
        self._summary = Summary(self._view)
        self._pictures = Pictures(self._summary)
        self.is_recovered = not self._view.facts.has_ended

    @property
    def report(self) -> Report:
        """What report.json holds once it is up to date."""
        return self._summary.report

    @property
    def events(self) -> list[EventRecord]:
        """Those of `report`. An event that review has rejected says so in its `decision`."""
        return self._summary.events

    def observations(self) -> Iterator[Observation]:
        """The rows of tracks.csv: each object in each frame as it was analysed, read as it is needed."""
        return self._view.store.rows(self._view.analysed.number)

    def counted(self) -> Iterable[Observation]:
        """The `observations` that the measures are made of: after the label filter and review's decisions."""
        return _Repeatable(self._view.counted)

    @property
    def measures(self) -> Measures:
        """What objects.csv, zones.csv and crossings.csv hold."""
        return self._summary.measures

    def measure(self, observations: Iterable[Observation], bin_seconds: float) -> Measures:
        """The measures of some of the `observations`, with bins of another length."""
        return self._view.measure(observations, bin_seconds)

    @cached_property
    def tracks(self) -> list[Track]:
        """In order of number, as corrected in review and without the rejected ones, each with its whole path.

        A track that its label filters out is not `kept`. A track that had not ended at a kill has no crops.
        """
        doubts = defaultdict(list)
        for doubt in self._summary.doubts:
            for number in doubt.tracks:
                doubts[number].append(doubt)

        def whole(item: Item, rows: list[Observation]) -> Track:
            label, probability = item.label
            return Track(
                *(item.number, rows[0].time, rows[-1].time),
                path=np.array([(seen.time, *seen.centroid) for seen in rows]),
                crops=tuple(item.stored_crops()),
                zones=tuple(sorted({name for seen in rows for name in seen.zones})),
                frames=sum(not seen.guessed for seen in rows),
                doubts=tuple(doubts[item.number]),
                label=label,
                label_probability=probability,
                kept=item.counts,
            )

        with self._view.store.connected():
            shown = (each for each in self._view.tracks.values() if each.verdict.status != "rejected")
            return [
                whole(each, rows) for each in shown if (rows := self._view.rows_of(each, counted=each.counts))
            ]

    @property
    def timeline(self) -> Timeline:
        """The share of the frame that objects covered, over time."""
        return self._summary.timeline

    @cached_property
    def background(self) -> Array | None:
        """The learned empty scene, BGR uint8 at the input's size. bgsub 0.1.0 stored none."""
        return decoded(self.jpeg(BACKGROUND))

    def jpeg(self, name: str) -> bytes:
        """The bytes of a picture, such as an event's `thumbnail`; empty if it is missing."""
        return self._pictures.jpeg(name)


class _Repeatable:
    def __init__(self, rows: Callable[[], Iterator[Observation]]) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[Observation]:
        return self._rows()
