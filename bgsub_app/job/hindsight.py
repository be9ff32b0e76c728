"""Hindsight on a finished recording. It adds to the store what it would change, and edits nothing."""

import math
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

from pydantic import TypeAdapter

from bgsub_app.results.identities import Identities
from bgsub_app.results.records import HINDSIGHT, Hindsight, Kind
from bgsub_app.results.report import Report
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.tracking.filling import Moment
from bgsub_app.tracking.records import Observation, Tracklet

# Nothing else reads these, so they may change with the tracker. In the store they keep a run's memory flat.
TRACKLETS: Kind[tuple[Tracklet, ...]] = Kind(
    "tracklets",
    TypeAdapter(tuple[Tracklet, ...], config={"ser_json_bytes": "base64", "val_json_bytes": "base64"}),
)


def add_hindsight(store: StoreWriter, facts: Report, spans: Sequence[tuple[Moment, Moment]]) -> None:
    """All or nothing. No track leads from one of the `spans`, each a first and a last frame, to the next."""
    from bgsub_app.tracking.repair import Repair

    if not (tracklets := [each for of_a_track in store.read(TRACKLETS) for each in of_a_track]):
        return
    starts, repairs = [first for (first, _), _ in spans], dict[int, Repair]()

    def span_of(frame: int) -> int:
        return bisect_right(starts, frame) - 1

    pieces, number = defaultdict(list), 1
    tracklets.sort(key=lambda each: each.first.frame)
    for span, group in groupby(tracklets, lambda each: span_of(each.first.frame)):
        repair = repairs[span] = Repair(own := list(group), facts.settings, facts.size, spans[span], number)
        number += repair.count
        for each in own:
            pieces[each.track].append((round(each.first.time, 6), repair.number(each.track, each.first.time)))
    identities = Identities(pieces)
    waiting = OrderedDict[tuple[Any, ...], int]()  # the stored track of each row, under its new number

    def stored(rows: Iterable[Observation]) -> Iterator[Observation]:
        for seen in rows:
            key = *seen[:2], identities.number(seen.track, seen.time), *seen[3:]
            if waiting.setdefault(key, seen.track) != seen.track:
                store.withdraw(seen.track, seen.frame)
            yield seen

    def withdraw(before: float) -> None:
        while waiting and (frame := next(iter(waiting))[0]) < before:
            store.withdraw(waiting.popitem(last=False)[1], frame)

    with store.transaction():
        by_span = groupby(store.rows(lambda track, _: max(track, 0)), lambda seen: span_of(seen.frame))
        for seen in chain.from_iterable(
            repairs[span].apply(stored(rows)) for span, rows in by_span if span in repairs
        ):
            if waiting.pop(seen, None) is None:
                store.add_rows([seen._replace(track=-seen.track)])
                withdraw(seen.frame)
                store.spill()
        withdraw(math.inf)
        doubts = [
            replace(each, tracks=tuple(-number for number in each.tracks))
            for repair in repairs.values()
            for each in repair.doubts
        ]
        store.add(HINDSIGHT, Hindsight(tracklets=pieces, doubts=doubts))
