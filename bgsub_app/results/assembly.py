"""A view's items, put together from the store."""

from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING

from bgsub_app.analysis.dismissals import REASONS
from bgsub_app.analysis.tracks import CROPS
from bgsub_app.results.decisions import Spot
from bgsub_app.results.identities import Identities, Stretch
from bgsub_app.results.items import Item, StoredCrop
from bgsub_app.results.records import EPISODE, EVENT, ONGOING, TRACK, Episode
from bgsub_app.results.report import EventRecord
from bgsub_app.results.store import Extent
from bgsub_app.tracking.records import Doubt, Observation

if TYPE_CHECKING:
    from bgsub_app.results.view import View


_CAUSES = {"meeting": "Objects met", "gap": "Unseen for a while"}


def event_items(view: "View") -> dict[Item, EventRecord]:
    """In order of start."""
    latest = {event.number: event for kind in (ONGOING, EVENT) for event in view.store.read(kind)}
    items = {}
    for event in sorted(latest.values(), key=attrgetter("start")):
        spots = (Spot.of(event.peak, event.box, view.facts.size),)
        item = Item(view, "event", event.start, event.end, spots, event.number, event.zones)
        item.thumbnail, item.event, items[item] = event.thumbnail, event.number, event
    return items


def doubt_items(view: "View", doubts: list[Doubt]) -> dict[Item, Doubt]:
    """In order of start."""
    items = {}
    for doubt in sorted(doubts, key=attrgetter("start")):
        spots = (Spot.of((doubt.start + doubt.end) / 2, doubt.box, view.facts.size),)
        item = Item(view, "doubt", doubt.start, doubt.end, spots, note=_CAUSES[doubt.cause])
        item.certainty, items[item] = doubt.probability, doubt
    return items


def dismissal_items(view: "View") -> dict[Item, Episode]:
    """In order of start. An episode that was stored several times is one item, with its latest record."""
    items, latest = {}, dict[str, Item]()
    facts, newest_first = view.facts, view.store.read(EPISODE)[::-1]
    if facts.origin and facts.finished and not (view.found or facts.bursts):  # so that the user can check
        whole = {"start": facts.start, "end": facts.end, "time": facts.start, "box": (0, 0, *facts.size)}
        newest_first.append(Episode.model_validate(whole | {"reason": "empty", "picture": ""}))
    for episode in sorted(newest_first, key=lambda each: (each.start, -each.end)):
        spot, longer = Spot.of(episode.time, episode.box, view.facts.size), latest.get(episode.reason)
        if longer and episode.end <= longer.end:
            longer.spots += (spot,)  # a decision may name the earlier record
            continue
        item = latest[episode.reason] = Item(view, "dismissal", episode.start, episode.end, (spot,))
        item.note, item.thumbnail, item.is_set_aside = REASONS[episode.reason], episode.frame, True
        item.crops, items[item] = (StoredCrop(spot, episode.picture),) if episode.picture else (), episode
    return items


class Tracks:
    """A track is all the stretches that have one number. While those are the same, so is its item.

    Attributes
    ----------
    stored
        The stored tracks that have rows.
    records
        By stored track. A track that had not ended at a kill has none.
    """

    def __init__(self, view: "View") -> None:
        self._view, self._store = view, view.store
        self.records = {record.track: record for record in view.store.read(TRACK)}
        self._extents: dict[Stretch, Extent | None] = dict(view.store.extents())
        self.stored = [whole.track for whole in self._extents]
        self._item = cache(self._make)

    def extent(self, stretch: Stretch) -> Extent | None:
        if stretch not in self._extents:
            self._extents[stretch] = self._store.extent(stretch)
        return self._extents[stretch]

    def item(self, identities: Identities, number: int) -> Item | None:
        """None if no row has that number."""
        return self._item(number, identities.stretches(number))

    def rows(self, number: int, stretches: tuple[Stretch, ...]) -> list[Observation]:
        """In order of frame. Joined tracks may share a frame, which then has the row that was seen."""
        with self._store.connected():
            rows = [seen for stretch in stretches for seen in self._store.rows_of(stretch, number)]
        rows.sort(key=lambda seen: (seen.frame, not seen.guessed, seen))
        return list({seen.frame: seen for seen in rows}.values())

    def _make(self, number: int, stretches: tuple[Stretch, ...]) -> Item | None:
        extents = {stretch: extent for stretch in stretches if (extent := self.extent(stretch))}
        if not extents:
            return None
        size = self._view.facts.size
        longest_first = sorted(stretches, key=lambda each: -extents[each].frames if each in extents else 0)
        recorded = [(each, self.records[each.track]) for each in longest_first if each.track in self.records]
        crops = tuple(
            StoredCrop(Spot.of(crop.time, crop.box, size), crop.picture)
            for stretch, record in recorded
            for crop in record.crops
            if stretch.since <= crop.time < stretch.until
        )[:CROPS]
        spots = tuple(crop.spot for crop in crops) or _best_spots(self.rows(number, stretches), size)
        start, end = min(each.start for each in extents.values()), max(each.end for each in extents.values())
        zones = tuple(sorted({name for extent in extents.values() for name in extent.zones}))
        track = Item(self._view, "track", start, end, spots, number, zones, crops=crops)
        if record := max((record for _, record in recorded), key=attrgetter("kept"), default=None):
            if record.label:
                track.posterior = track.stored_posterior = {record.label: record.label_probability or 0.0}
            if not record.kept:
                track.is_set_aside, track.note = True, "Filtered out by its label"
        return track


def _best_spots(rows: list[Observation], size: tuple[int, int]) -> tuple[Spot, ...]:
    """The largest box of each third of a track's rows, the largest first."""

    def area(seen: Observation) -> int:
        return seen.box[2] * seen.box[3]

    thirds = (rows[n * len(rows) // CROPS : (n + 1) * len(rows) // CROPS] for n in range(CROPS))
    best = sorted((max(third, key=area) for third in thirds if third), key=area, reverse=True)
    return tuple(Spot.of(seen.time, seen.box, size) for seen in best)
