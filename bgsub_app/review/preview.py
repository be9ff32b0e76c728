"""What a join would do, before it is made."""

from collections.abc import Sequence

import numpy as np

from bgsub_app.images import Array
from bgsub_app.outputs.text import clock
from bgsub_app.results.items import Item
from bgsub_app.review.edits import CLEARANCE
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.overlay import Overlay

BETWEEN = 6  # pixels


def join_preview(tracks: Sequence[Item], reader: FrameReader, room: tuple[int, int]) -> tuple[Array, str]:
    """The earlier track near its end beside the later one near its start, and a sentence about them."""
    one, other = sorted(tracks, key=lambda track: track.start)
    moments = max(one.end - CLEARANCE, one.start), min(other.start + CLEARANCE, other.end)
    left, right = (
        Overlay(track).draw(next(reader.frames(track, time, time + CLEARANCE)), (room[0] // 2, room[1]))
        for track, time in zip((one, other), moments, strict=True)
    )
    gap = other.start - one.end
    return np.hstack([left, np.zeros_like(left[:, :BETWEEN]), right]), (
        f"Are they one object? Track {one.number} ends at {clock(one.end)}, and track {other.number} begins "
        f"{abs(gap):.1f} s {'later' if gap >= 0 else 'earlier'}."
    )
