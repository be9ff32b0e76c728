"""doubts.csv: the moments after which a track may follow another object than before."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from bgsub_app.analysis.identity import Doubt
from bgsub_app.results.tables import BOX_COLUMNS, SEPARATOR, csv_rows

HEADER = csv_rows([("start", "end", "tracks", *BOX_COLUMNS, "cause", "probability")])

_DOUBT = TypeAdapter(Doubt)


def doubt_rows(doubts: Iterable[Doubt]) -> bytes:
    return csv_rows(
        (
            round(doubt.start, 6),
            round(doubt.end, 6),
            SEPARATOR.join(map(str, doubt.tracks)),
            *doubt.box,
            doubt.cause,
            round(doubt.probability, 3),
        )
        for doubt in doubts
    )


def read_doubts(path: Path) -> list[Doubt]:
    """In order of time, from a table that may be missing. A row that a power cut tore is passed over."""
    doubts = []
    with suppress(OSError, csv.Error), path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        for row in csv.DictReader(file, restval=""):
            with suppress(KeyError, ValueError):
                lists = {"tracks": row["tracks"].split(SEPARATOR), "box": [row[key] for key in BOX_COLUMNS]}
                doubts.append(_DOUBT.validate_python(row | lists))
    return sorted(doubts, key=lambda doubt: doubt.start)
