"""A run's tracks, dismissals and doubts as items. Pictures stay on the disk until they are shown."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from bgsub_app.analysis.dismissals import REASONS, Reason
from bgsub_app.analysis.regions import Box
from bgsub_app.analysis.tracks import CROPS
from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.results import doubts
from bgsub_app.results.decisions import Spot
from bgsub_app.results.folder import DISMISSED, DOUBTS, TRACK_RECORDS
from bgsub_app.results.journal import TrackLabel
from bgsub_app.results.lookup import boxes
from bgsub_app.results.pages import decoded
from bgsub_app.review.items import Item, StoredCrop

if TYPE_CHECKING:
    from bgsub_app.review.run import Run

_CAUSES = {"meeting": "Objects met", "gap": "Unseen for a while"}
_TAIL = 2.0  # seconds at the end of an unfinished run, in which any track that has not ended has a row
_LATEST_CONFIRMATION = 20.0  # seconds by which a track may begin before one with a lower number

Line = TypeVar("Line", bound=BaseModel)


class _Place(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    time: float
    box: Box


class _Track(TrackLabel):
    start: float
    end: float
    zones: tuple[str, ...]
    crops: tuple[_Place, ...]


class _Dismissal(_Place):
    reason: Reason
    start: float
    end: float


class _Pictures(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64")

    jpeg: bytes = b""
    crops: "tuple[_Pictures, ...]" = ()


def read_tracks(run: "Run") -> dict[int, Item]:
    """By their stored numbers. The table gives those without a record: from 0.1.0, or not ended at a kill."""
    tracks, size = {}, run.report.size
    for offset, line in _lines(run.folder / TRACK_RECORDS, _Track):
        crops = tuple(
            StoredCrop(Spot.of(crop.time, crop.box, size), TRACK_RECORDS, offset, place)
            for place, crop in enumerate(line.crops)
        )
        spots = tuple(crop.spot for crop in crops)
        if not spots:
            rows = run.rows(line.start, line.end)
            spots = _best_spots(rows[rows["track"] == line.number], size)
        if spots:
            track = tracks[line.number] = Item(run, "track", line.start, line.end, spots, line.number)
            track.zones, track.crops = line.zones, crops
            if line.label:
                track.posterior = track.stored_posterior = {line.label: line.label_probability or 0.0}
            if not line.kept:
                track.is_set_aside, track.note = True, "Filtered out by its label"
    since = _start_of_unrecorded(run, tracks) if tracks else -math.inf
    if since is not None:
        rows = run.rows(since, math.inf)
        rows = rows[~np.isin(rows["track"], list(tracks))]
        tracks |= tracks_in(run, rows, rows["track"])
    return tracks


def tracks_in(run: "Run", rows: Array, numbers: Array) -> dict[int, Item]:
    """A track without crops for each of the `numbers` that these rows of the table have."""
    order = np.argsort(numbers, kind="stable")
    distinct, firsts = np.unique(numbers[order], return_index=True)
    return {
        number: Item(
            run,
            "track",
            own["time"][0].item(),
            own["time"][-1].item(),
            _best_spots(own, run.report.size),
            number,
        )
        for number, own in zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=False)
    }


def read_dismissals(run: "Run") -> list[Item]:
    """In order of start. A few have a whole frame, and the others a crop."""
    found, size = {}, run.report.size
    for offset, line in _lines(run.folder / DISMISSED, _Dismissal):
        spot = Spot.of(line.time, line.box, size)
        item = found[line.reason, round(line.start, 3)] = Item(
            run, "dismissal", line.start, line.end, (spot,)
        )
        item.note, item.crops = REASONS[line.reason], (StoredCrop(spot, DISMISSED, offset),)
    for example in run.report.dismissed.examples if run.report.dismissed else ():
        if example.reason != "filtered":  # which are tracks
            spots = (Spot.of(example.time, example.box, size),)
            item = Item(run, "dismissal", example.start, example.end, spots, note=REASONS[example.reason])
            item.thumbnail, found[example.reason, round(example.start, 3)] = example.thumbnail, item
    for item in found.values():
        item.is_set_aside = True
    return sorted(found.values(), key=lambda item: item.start)


def read_doubts(run: "Run") -> dict[Item, tuple[int, ...]]:
    """In order of start, each with the stored numbers of its tracks."""
    found = {}
    for doubt in doubts.read_doubts(run.folder / DOUBTS):
        spots = (Spot.of((doubt.start + doubt.end) / 2, doubt.box, run.report.size),)
        item = Item(run, "doubt", doubt.start, doubt.end, spots, note=_CAUSES.get(doubt.cause, ""))
        item.certainty, found[item] = doubt.probability, doubt.tracks
    return found


def read_crop(folder: Path, crop: StoredCrop) -> Array | None:
    """BGR; None if the file has since gone or changed."""
    with suppress(OSError, ValueError, IndexError), (folder / crop.file).open("rb") as file:
        file.seek(crop.offset)
        line = _Pictures.model_validate_json(file.readline())
        return decoded(line.jpeg or line.crops[crop.place].jpeg)
    return None


def _lines(path: Path, model: type[Line]) -> Iterator[tuple[int, Line]]:
    """The whole records of a file that may be missing, each with its offset."""
    try:
        with suppress(FileNotFoundError), path.open("rb", buffering=1 << 20) as file:
            offset = 0
            for line in file:
                with suppress(ValueError):
                    yield offset, model.model_validate_json(line)
                offset += len(line)
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


def _start_of_unrecorded(run: "Run", tracks: dict[int, Item]) -> float | None:
    if run.report.finished:
        return None
    missing = set(run.rows(run.report.end - _TAIL, math.inf)["track"].tolist()) - tracks.keys()
    if not missing:
        return None
    first = min(missing)
    earlier = [track.start for number, track in tracks.items() if number < first]
    return max(earlier, default=-math.inf) - _LATEST_CONFIRMATION


def _best_spots(rows: Array, size: tuple[int, int]) -> tuple[Spot, ...]:
    """The largest box of each third of one track's rows, the largest first."""
    parts = (part for part in np.array_split(rows, CROPS) if len(part))
    best = np.array([part[np.argmax(part["width"] * part["height"])] for part in parts], rows.dtype)
    best = best[np.argsort(-best["width"] * best["height"], kind="stable")]
    return tuple(
        Spot.of(*each, size) for each in zip(best["time"].tolist(), boxes(best).tolist(), strict=True)
    )
