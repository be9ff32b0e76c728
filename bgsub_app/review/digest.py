"""One video of many items, each frame with its camera and time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.outputs.text import clock, date_and_time
from bgsub_app.outputs.video import H264Writer
from bgsub_app.results.items import Item
from bgsub_app.review.frames import FrameReader, TimedFrame
from bgsub_app.review.overlay import Overlay

MARGIN = 0.5  # seconds shown before and after each item
LARGEST = (1920, 1080)  # pixels of a frame
LEAST_WIDTH = 480  # pixels, for a caption that can be read
LEAST_RATE, MOST_RATE = 2.0, 60.0  # frames a second; a time-lapse is quickened to the least
STILL_SECONDS = 2.0  # for an item whose video and clip are both gone
BURST_SECONDS = 1.5  # for the picture of a card's burst
CAPTION_SHARE = 0.036  # of the width: the height of the bar below the picture

Progress = Callable[[int], object]
"""Is told, at each frame or file, how many items are done. It may raise to end the work."""


def write_digest(items: Sequence[Item], path: Path, reader: FrameReader, progress: Progress) -> int:
    """Write at least one item, in this order, and return how many are only stills. Raises OutputError."""
    reports = [run.facts for run in {item.run for item in items}]
    size = _frame_size([report.size for report in reports])
    bar = 2 * round(CAPTION_SHARE * size[0] / 2)
    rate = float(np.clip(max(report.fps for report in reports), LEAST_RATE, MOST_RATE))
    now, stills = 0.0, 0
    with H264Writer(path, rate) as writer:
        for place, item in enumerate(items):
            overlay, previous = Overlay(item), None
            for frame in _frames(item, reader, rate):
                progress(place)
                step = frame.time - previous if previous is not None else 0
                now += min(step, 1 / LEAST_RATE) if step > 0 else 1 / rate
                stills += previous is None and frame.medium == "still"
                picture = np.zeros((size[1] + bar, size[0], 3), np.uint8)
                _paste(overlay.draw(frame, size), picture[: size[1]])
                _caption(picture[size[1] :], item, frame, f"{place + 1}/{len(items)}")
                writer.write(picture, now)
                previous = frame.time
            now += BURST_SECONDS - 1 / rate if item.run.facts.bursts else 0
    return stills


def _frames(item: Item, reader: FrameReader, rate: float) -> Iterator[TimedFrame]:
    if item.run.facts.bursts:  # its likeliest picture says all, in a fraction of the bytes
        yield from islice(reader.frames(item, item.peak, item.peak), 1)
        return
    frames = reader.frames(item, item.start - MARGIN, item.end + MARGIN)
    for first in islice(frames, 1):
        if first.medium == "still":
            yield from [first._replace(time=item.peak)] * round(STILL_SECONDS * rate)
        else:
            yield first
            yield from frames


def _frame_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    """Even sides, which every player takes, with room for the widest and the tallest recording."""
    width, height = np.max(sizes, axis=0).tolist()
    scale = min(max(LEAST_WIDTH / width, 1), LARGEST[0] / width, LARGEST[1] / height)
    return max(2 * round(width * scale / 2), LEAST_WIDTH), max(2 * round(height * scale / 2), 2)


def _paste(picture: Array, frame: Array) -> None:
    top, left = ((whole - part) // 2 for whole, part in zip(frame.shape[:2], picture.shape[:2], strict=True))
    frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture


def caption(item: Item, frame: TimedFrame) -> str:
    when = item.run.when(frame.time)
    parts = date_and_time(when) if when else clock(frame.time), item.run.name, item.title, *item.labels
    return "   ".join([*parts, *(["(still picture)"] if frame.medium == "still" else [])])


def _caption(bar: Array, item: Item, frame: TimedFrame, count: str) -> None:
    height, font, white = bar.shape[0], cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)
    text, corner = f"{count}   {caption(item, frame)}", (height // 3, round(0.76 * height))
    scale = cv2.getFontScaleFromHeight(font, round(0.6 * height))
    (width, _), _ = cv2.getTextSize(text, font, scale, 1)
    cv2.putText(
        bar, text, corner, font, scale * min((bar.shape[1] - height) / width, 1), white, 1, cv2.LINE_AA
    )
