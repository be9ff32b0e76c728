"""The rows of tracks.csv for a span of time, found by bisection, so that a night's table need not be read."""

import io
import math
import os
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array

ROW = np.dtype(
    [
        ("time", "f8"),
        ("track", "i8"),
        *((name, "f4") for name in ("x", "y", "left", "top", "width", "height")),
    ]
)
_BLOCK = 4096  # bytes: reading so few costs less than finding the very row


def rows_between(table: Path, start: float = -math.inf, end: float = math.inf) -> Array:
    """The rows from `start` to `end` seconds, as an array of `ROW`. The table may be growing, or missing."""
    try:
        with table.open("rb") as file:
            names = file.readline().decode("utf-8-sig").strip().split(",")
            head, size = file.tell(), os.fstat(file.fileno()).st_size
            if size == head:
                return np.empty(0, ROW)
            columns = [names.index(name) for name in ROW.names or ()]
            blocks = range(head - 1, size + _BLOCK, _BLOCK)

            def block_after(time: float) -> int:
                return bisect_left(blocks, time, key=lambda offset: _next_row(file, offset, columns[0])[1])

            first, last = max(block_after(start) - 1, 0), block_after(math.nextafter(end, math.inf))
            first, last = (_next_row(file, head - 1 + _BLOCK * n, columns[0])[0] for n in (first, last))
            file.seek(first)
            text = file.read(max(last - first, 0))
        text = text[: text.rfind(b"\n") + 1]
        if not text.strip():
            return np.empty(0, ROW)
        rows = np.loadtxt(
            io.BytesIO(text), ROW, comments=None, delimiter=",", usecols=columns, quotechar='"', ndmin=1
        )
    except FileNotFoundError:
        return np.empty(0, ROW)
    except OSError as error:
        raise SourceError(f"{table}: {error.strerror}") from None
    except ValueError:
        raise SourceError(
            f"{table}: is not as bgsub writes it: UTF-8, with commas and decimal points"
        ) from None
    return rows[(start <= rows["time"]) & (rows["time"] <= end)]


def boxes(rows: Array) -> Array:
    """N x 4: left, top, width and height."""
    return np.column_stack([rows[name] for name in ("left", "top", "width", "height")])


def _next_row(file: BinaryIO, offset: int, column: int) -> tuple[int, float]:
    """Where the first row after `offset` begins, and its time, which is infinite past the last."""
    file.seek(offset)
    file.readline()
    while True:
        place, line = file.tell(), file.readline()
        if not line.endswith(b"\n"):
            return place, math.inf
        with suppress(ValueError, IndexError):  # a blank line, or the rest of a zone's name
            return place, float(line.split(b",")[column])
