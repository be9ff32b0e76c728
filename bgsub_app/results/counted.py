"""The rows that count: those of tracks.csv after the label filter and the user's decisions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bgsub_app.analysis.identity import Observation
from bgsub_app.results.appending import read_json_lines
from bgsub_app.results.corrections import Corrections
from bgsub_app.results.folder import TRACK_RECORDS
from bgsub_app.results.journal import TrackLabel
from bgsub_app.results.report import Report


class Label(NamedTuple):
    """The user's own labels have a probability of 1."""

    name: str | None = None
    probability: float | None = None


class Counted:
    """Iterate over it for the rows, with their corrected numbers. `stored` reads them as they are.

    Attributes
    ----------
    labels
        By corrected number, for the tracks that have been iterated over.
    """

    def __init__(self, folder: Path, report: Report, stored: Callable[[], Iterator[Observation]]) -> None:
        self._stored = stored
        self.corrections = corrections = Corrections(folder, report)
        self.labels = {number: Label(name, 1.0) for number, name in corrections.labels.items()}
        records = read_json_lines(folder / TRACK_RECORDS, TrackLabel) if report.settings.labels else ()
        self._records = {record.number: record for record in records}
        self._numbers: Iterable[int] | None = None
        if corrections:
            tracks, times = np.fromiter(((seen.track, seen.time) for seen in stored()), (float, 2)).T
            self._numbers = (
                corrections.renumber(tracks.astype(np.int64), times).tolist() if len(times) else ()
            )

    def __iter__(self) -> Iterator[Observation]:
        return self._corrected() if self.corrections or self._records else self._stored()

    def _corrected(self) -> Iterator[Observation]:
        restored = self.corrections.kept
        # A run that is still going on may have added rows since the numbers were made.
        for seen, corrected in zip(self._stored(), chain(self._numbers or (), repeat(None)), strict=False):
            number, record = seen.track if corrected is None else corrected, self._records.get(seen.track)
            if number and (not record or record.kept or number in restored):
                if record and number not in self.labels:
                    self.labels[number] = Label(record.label, record.label_probability)
                yield seen if number == seen.track else seen._replace(track=number)
