"""The tables of a batch's videos, joined into tidy ones with a column for the video."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from bgsub_app.outputs.text import printable
from bgsub_app.results.folder import EVENTS, MEASURES, RESULTS
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.measure_tables import table
from bgsub_app.results.measured import Measured
from bgsub_app.results.reader import Results
from bgsub_app.results.tables import csv_header, events_table, inert

Cells = dict[str, str]

_FILE_COLUMNS = "thumbnail", "clip", "picture"


class VideoTables:
    """The tables of the video at the path `video` within the archive, whose batch is in `out`."""

    def __init__(self, out: Path, video: str) -> None:
        self.video, self.folder = video, out / RESULTS / video
        self._manifest = Manifest(self.folder)

    def rows(self, name: str) -> "csv.DictReader[str]":
        """A table that the user has edited or removed is made again, so it never changes the batch's."""
        data = (self.folder / name).read_bytes() if self._manifest.owns(name) else self._remade[name]
        return csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))

    @cached_property
    def _remade(self) -> dict[str, bytes]:
        measured = Measured(Results(self.folder))
        events = events_table(measured.report, measured.counted.corrections.events)
        return {EVENTS: events} | {name: b"".join(table(name, measured)) for name in MEASURES}


def write_joined(file: BinaryIO, name: str, videos: list[VideoTables]) -> None:
    """The files that it names are relative to the batch's folder. Only one video is in memory at once."""
    columns, words = {"video": None}, set[str]()
    for each in videos:
        rows = each.rows(name)
        columns |= dict.fromkeys(rows.fieldnames or ())
        words.update([each.video, *(cell for row in rows for cell in row.values() if not cell.isascii())])
    file.write(csv_header(list(columns), [*columns, *words]))
    for each in videos:
        text = io.StringIO()
        csv.DictWriter(text, columns).writerows(_of_the_batch(each.rows(name), printable(each.video)))
        file.write(text.getvalue().encode())


def _of_the_batch(rows: Iterable[Cells], video: str) -> Iterator[dict[str, object]]:
    for row in rows:
        files = {key: f"{RESULTS}/{video}/{row[key]}" for key in _FILE_COLUMNS if row.get(key)}
        yield {"video": inert(video), **row, **files}
