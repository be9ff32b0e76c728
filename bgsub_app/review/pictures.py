"""The small pictures of items: for their cards, and to learn labels from."""

import numpy as np

from bgsub_app.analysis.pictures import THUMBNAIL_SIDE, crop, thumbnail
from bgsub_app.analysis.tracks import Crop
from bgsub_app.images import Array
from bgsub_app.outputs.pictures import decoded
from bgsub_app.results.decisions import Spot
from bgsub_app.results.items import Item
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.overlay import Overlay

CONTEXT = 1.8  # how much more than its box a card shows of a frame
LEAST_VIEW = 0.4  # share of the frame's sides: closer would show a thumbnail's pixels, and not the place
_DRAWN_SIZE = (2 * THUMBNAIL_SIDE, 2 * THUMBNAIL_SIDE)


def stored_card(item: Item) -> Array | None:
    """From the results alone, which is quick; None if they have no picture of it."""
    if item.thumbnail and (frame := decoded(item.run.jpeg(item.thumbnail))) is not None:
        return _close_up(frame, item.spots[0])
    return decoded(item.run.jpeg(item.crops[0].picture)) if item.crops else None


def filmed_card(item: Item, reader: FrameReader) -> Array | None:
    """From the frame at its best moment. A track gets a crop, like those that are stored."""
    if item.kind == "track" and (found := crops(item, reader)):
        return found[0].image
    frame = next(reader.frames(item, item.peak, item.peak), None)
    return frame and thumbnail(_close_up(Overlay(item).draw(frame, _DRAWN_SIZE), item.spots[0]))


def crops(track: Item, reader: FrameReader) -> list[Crop]:
    """A track's stored crops, or else new ones from its video. There are none if that is gone too."""
    run, found = track.run, track.stored_crops()
    for spot in () if found else track.spots:
        frame = next(reader.frames(track, spot.time, spot.time), None)
        if frame and frame.medium in ("video", "clip"):
            height, width = frame.image.shape[:2]
            found.append(
                Crop(spot.time, spot.box(run.facts.size), crop(frame.image, spot.box((width, height))))
            )
    return found


def _close_up(frame: Array, spot: Spot) -> Array:
    """The part around a spot, in the frame's proportions."""
    share = min(max(CONTEXT * spot.width, CONTEXT * spot.height, LEAST_VIEW), 1)
    centre = np.array([spot.top + spot.height / 2, spot.left + spot.width / 2])
    top, left = (np.clip(centre - share / 2, 0, 1 - share) * frame.shape[:2]).astype(int)
    height, width = np.ceil(share * np.array(frame.shape[:2])).astype(int)
    return frame[top : top + height, left : left + width]
