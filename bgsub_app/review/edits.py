"""Joining, splitting and exchanging tracks: which ones may be meant, and the decision that does it."""

import math
from typing import NamedTuple

from bgsub_app.errors import BgsubError
from bgsub_app.outputs.text import clock
from bgsub_app.results.decisions import Decision, Edit, Spot, Verdict
from bgsub_app.results.items import Item
from bgsub_app.review.catalogue import Transaction, decision_on

CLEARANCE = (
    0.5  # seconds from the moment of an edit at which its spots are taken, so that objects have parted
)
SECONDS_A_FRAME_WIDTH = 10.0  # weighs a candidate's distance against the time for which nothing was seen
LONGEST_OVERLAP = 2.0  # seconds: tracks that are seen together for longer are not offered as one object
MOST_CHOICES = 9


class EditError(BgsubError):
    """The tracks cannot be edited in that way."""


class Choice(NamedTuple):
    """The one track to split, or the two to join or exchange."""

    edit: Edit
    tracks: tuple[Item, ...]

    @property
    def text(self) -> str:
        return f"{self.edit.capitalize()} " + " and ".join(
            f"track {track.number} ({clock(track.start)} to {clock(track.end)})" for track in self.tracks
        )


def choices(edit: Edit, selected: list[Item], time: float) -> list[Choice]:
    """What the command may mean for these items at this time, the likeliest first. Raises EditError."""
    tracks = list(dict.fromkeys(track for item in selected for track in item.tracks or [item]))
    tracks = [track for track in tracks if track.kind == "track" and not track.is_unmatched]
    if not tracks:
        raise EditError("There is no track here to edit")
    if any(track.is_added for track in tracks):
        raise EditError("A track that you added cannot be mended: point at its animal again, or reject it")
    if len({track.run for track in tracks}) > 1:
        raise EditError("Those tracks are in different recordings")
    present = [track for track in tracks if track.start < time <= track.end]
    if edit == "split":
        found = [Choice(edit, (track,)) for track in present]
    elif len(tracks) == 2:
        found = [Choice(edit, tuple(tracks))]
    else:
        pairs = {
            tuple(sorted((track, other), key=lambda each: each.number))
            for track in (tracks if edit == "join" else present)[:MOST_CHOICES]
            for other in _nearest(
                track, tracks if len(tracks) > 1 else list(track.run.tracks.values()), edit, time
            )
        }
        found = [Choice(edit, pair) for pair in sorted(pairs, key=lambda pair: _distance(pair, edit, time))]
    if not found and edit == "join":
        raise EditError("No other track comes before or after this one; select the two to join")
    if not found:
        raise EditError(f"There is nothing to {edit} at {clock(time)}; move to the moment with , and .")
    return found[:MOST_CHOICES]


def decisions(choice: Choice, time: float, doubt: Item | None = None) -> Transaction:
    """The edit at this time, and the settling of the doubt from which it starts. Raises EditError."""
    one, other = choice.tracks[0], choice.tracks[-1]
    before, after = (min(time, doubt.start), max(time, doubt.end)) if doubt else (time, time)
    if choice.edit == "join":
        one, other = sorted((one, other), key=lambda track: track.start)
        time = other.start
        spots = spot_of(one, one.end - CLEARANCE), spot_of(other, other.start + CLEARANCE)
    else:
        if not (one.start < time <= other.end):
            one, other = other, one
        spots = spot_of(one, before - CLEARANCE, until=time), spot_of(other, after + CLEARANCE, since=time)
    edit = Decision(recording=one.run.recording_at(time), kind=choice.edit, start=time, end=time, spots=spots)
    return [(one.run.folder, edit), *([decision_on(doubt, Verdict("kept"))] if doubt else [])]


def spot_of(track: Item, near: float, since: float = -math.inf, until: float = math.inf) -> Spot:
    """The track's sighting nearest to a time, from `since` to before `until`, that no other track has too."""
    own = (seen for seen in track.run.stored_rows_of(track) if since <= seen.time < until)
    for seen in sorted(own, key=lambda each: (each.guessed, abs(each.time - near))):
        stored = track.run.store.rows(track.run.identities.number, seen.time, seen.time)
        if {each.track for each in stored if each.box == seen.box} == {track.number}:
            return Spot.of(seen.time, seen.box, track.run.facts.size)
    side, moment = ("after", since) if math.isfinite(since) else ("before", min(until, track.end))
    raise EditError(f"Track {track.number} is not seen by itself {side} {clock(moment)}")


def _nearest(track: Item, others: list[Item], edit: Edit, time: float) -> list[Item]:
    others = [other for other in others if other is not track and not other.is_added]
    if edit == "exchange":
        return [other for other in others if other.start < time <= other.end]
    others = [other for other in others if _gap(track, other) >= -LONGEST_OVERLAP]
    return sorted(others, key=lambda other: abs(_gap(track, other)))[: 2 * MOST_CHOICES]


def _gap(one: Item, other: Item) -> float:
    """The seconds from the end of one to the start of the other; negative if they overlap."""
    return max(one.start, other.start) - min(one.end, other.end)


def _distance(pair: tuple[Item, ...], edit: Edit, time: float) -> float:
    """Between two tracks where they would meet, in frame widths."""
    one, other = sorted(pair, key=lambda track: track.start)
    moments = (one.end, other.start) if edit == "join" else (time, time)
    places = []
    for track, moment in zip((one, other), moments, strict=True):
        rows = track.run.rows(moment - CLEARANCE, moment + CLEARANCE)
        if not (
            near := [(abs(seen.time - moment), seen.centroid) for seen in rows if seen.track == track.number]
        ):
            return math.inf
        places.append(min(near)[1])
    waited = abs(_gap(one, other)) / SECONDS_A_FRAME_WIDTH if edit == "join" else 0
    return math.dist(*places) / one.run.facts.size[0] + waited
