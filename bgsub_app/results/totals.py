"""The counts of a stored run, as a sentence for the terminal."""

import csv
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from bgsub_app.results.tables import plain_text


def count_lines(table: Path) -> list[str]:
    """From a counts.csv, if it is there: for each line, such as "road: 24 down, 28 up"."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with suppress(OSError), table.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            totals[plain_text(row["line"])][plain_text(row["direction"])] += int(row["count"])
    return [
        f"{line}: {', '.join(f'{n:,} {way}' for way, n in ways.items())}" for line, ways in totals.items()
    ]
