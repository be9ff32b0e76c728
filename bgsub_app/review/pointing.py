"""Pointing at what the analysis missed: what a click may mean, and the decision that adds it."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bgsub_app.geometry import Point
from bgsub_app.measures.layout import Layout
from bgsub_app.results.decisions import Addition, Decision, Spot
from bgsub_app.results.items import Item
from bgsub_app.results.view import View
from bgsub_app.review.catalogue import Transaction
from bgsub_app.review.edits import spot_of
from bgsub_app.settings import Line

MOST_TRACKS = 5  # that are offered
LOST_SECONDS = 10.0  # before its start and after its end, for which a track that is not selected is offered
FIRST_SIZE = 0.05  # of the frame's sides: an animal's box, if no track shows its size
APART = 1e-6  # of the frame: two additions at one place differ by this, as later decisions name them by it


class Offer(NamedTuple):
    """What may be at `point`, in shares of the frame: a new animal, a `track`, or a crossing of a `line`."""

    text: str
    kind: Addition
    point: Point
    track: Item | None = None
    line: str = ""
    direction: str = ""


def offers(run: View, time: float, point: Point | None, selected: Collection[Item] = ()) -> list[Offer]:
    """What may have been missed at this time and place, the likeliest first. Without a place: crossings."""
    settings = run.facts.measuring
    if run.facts.bursts:  # a card's boxes make no path
        return []
    crossings = [
        Offer(f"A missed crossing of {line.name}: {way}", "crossing", _on(line, point), None, line.name, way)
        for line in sorted(
            settings.lines, key=lambda line: math.dist(_on(line, point), point) if point else 0
        )
        for way in line.direction_names
    ]
    if not point:
        return crossings
    lost = _lost(run, time, point, selected)[:MOST_TRACKS]
    animals = [Offer(f"Track {track.number} is here", "position", point, track) for track in lost]
    animals.append(Offer("A missed animal is here", "animal", point))
    return animals + crossings if settings.population else crossings + animals


def decisions(run: View, time: float, offer: Offer) -> Transaction:
    """Raises EditError."""
    track, (x, y) = offer.track, offer.point
    own = () if not track else track.spots[:1] if track.is_added else (spot_of(track, time),)
    sizes = [spot[3:] for spot in own] or [each.spots[0][3:] for each in run.tracks.values()]
    usual = np.median(sizes or [(FIRST_SIZE, FIRST_SIZE)], axis=0)
    room = 2 * np.minimum((x, y), (1 - x, 1 - y))  # so that the box is around the point, and in the frame
    width, height = np.maximum(np.minimum(usual, room), np.divide(1, run.facts.size)).tolist()
    twins = sum(each.is_addition and each.start == time for each in run.applied)
    addition = Decision(
        recording=run.recording_at(time),
        kind=offer.kind,
        start=time,
        end=time,
        spots=(Spot(time, x - width / 2 + APART * twins, y - height / 2, width, height), *own),
        line=offer.line,
        direction=offer.direction,
    )
    return [(run.folder, addition.model_copy(update={"found": run.additions.count_found(addition)}))]


def _lost(run: View, time: float, point: Point, selected: Collection[Item]) -> list[Item]:
    """The tracks that are unseen at a time and may be at a point: those selected first, then the nearest."""
    size, reach = run.facts.size, 0.5 / run.facts.fps
    layout, rows = Layout(run.facts.measuring, size), run.rows(time - reach, time + reach)
    now, place = {seen.track: seen for seen in rows}, np.multiply(point, size).tolist()
    crossings, ranked = {each.track for each in run.additions.crossings}, []
    for number, track in run.tracks.items():
        seen, usual = now.get(number), np.multiply(track.spots[0].centre, size).tolist()
        is_near = track in selected or track.start - LOST_SECONDS <= time <= track.end + LOST_SECONDS
        is_lost = not seen or seen.guessed or (track.is_added and track in selected)
        can_be = (
            track.counts and number not in crossings and layout.arena_at(*usual) == layout.arena_at(*place)
        )
        if is_near and is_lost and can_be:
            wait = max(track.start - time, time - track.end, 0)
            ranked.append(
                (track not in selected, wait, math.dist(seen.centroid if seen else usual, place), number)
            )
    return [run.tracks[number] for *_, number in sorted(ranked)]


def _on(line: Line, point: Point | None) -> Point:
    """The place on a line that is nearest to a point, or else its middle."""
    start, end = (complex(*each) for each in line.points)
    share = min(max(((complex(*point) - start) / (end - start)).real, 0), 1) if point else 0.5
    place = start + share * (end - start)
    return place.real, place.imag
