"""Finding what a decision is about. It names a time and a place, since numbers change with each analysis."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from bgsub_app.results.assembly import Tracks
from bgsub_app.results.decisions import Decision, Spot
from bgsub_app.results.identities import Identities
from bgsub_app.results.items import Item
from bgsub_app.results.report import Report
from bgsub_app.results.store import Store

SLACK = 1.0  # seconds by which another analysis may move the start and the end of the same thing
LEAST_IOU = 0.3  # of two analyses' boxes around one object; other settings move its outline
LEAST_COVER = 0.5  # of the smaller box, for an event, whose box may hold more or fewer objects than before
NEAR_FRAMES = 3  # how far from a spot's time to look, as an object may be unseen in that very frame
_REMEMBERED_MOMENTS = 10_000  # a few megabytes


class _Held(NamedTuple):
    """A verdict on a track, and the time at which the user was shown its object."""

    decision: Decision
    time: float


class Matcher:
    """Takes decisions in the run's own times, oldest first. `matched` gets each id that finds something."""

    def __init__(self, store: Store, facts: Report, tracks: Tracks) -> None:
        self.matched: set[str] = set()
        self._tracks, self._size = tracks, facts.size
        self._reach = reach = NEAR_FRAMES / facts.fps

        def seen_near(time: float) -> list[tuple[Spot, int]]:
            rows = store.rows(lambda track, _: track, time - reach, time + reach)
            return [(Spot.of(seen.time, seen.box, facts.size), seen.track) for seen in rows]

        self._seen_near: Callable[[float], list[tuple[Spot, int]]] = lru_cache(_REMEMBERED_MOMENTS)(seen_near)

    @cached_property
    def _known(self) -> dict[Spot, int]:
        """The stored track at each spot that has been looked up, or that is a crop's."""
        crops = ((crop, track) for track, record in self._tracks.records.items() for crop in record.crops)
        return {Spot.of(crop.time, crop.box, self._size): track for crop, track in crops}

    def on_stretches(self, decisions: Iterable[Decision], items: Sequence[Item]) -> dict[Item, Decision]:
        """The verdicts on events, on dismissals or on doubts, which are in order of start."""
        verdicts, ends = {}, list(accumulate((item.end for item in items), max))
        for decision in decisions:
            for index in range(bisect_left(ends, decision.start), len(items)):
                if items[index].start > decision.end:
                    break
                if self._is_about(decision, items[index]):
                    verdicts[items[index]] = decision
                    self.matched.add(decision.id)
        return verdicts

    def on_tracks(
        self, decisions: Sequence[Decision], identities: Identities
    ) -> tuple[dict[int, Decision], dict[int, tuple[Decision, ...]]]:
        """Make the edits in `identities`. Returns the verdicts and the additions, by the tracks' new numbers.

        A verdict is matched with the tracks as they were when it was made, and then follows its object.
        """
        verdicts, added = dict[int, _Held](), dict[Spot, int]()
        for decision in (each for each in decisions if each.spots and each.kind != "position"):
            if decision.is_addition:
                added[decision.spots[0]] = identities.new_number()
            elif decision.kind == "track" and decision.spots[0] in added:
                verdicts[added[decision.spots[0]]] = _Held(decision, decision.start)
                self.matched.add(decision.id)
            elif decision.kind == "track" or (decision.is_edit and len(decision.spots) == 2):
                numbers = [identities.number(self._track_at(spot), spot.time) for spot in decision.spots]
                (self._edit if decision.is_edit else self._judge)(decision, numbers, identities, verdicts)
        additions: dict[int, tuple[Decision, ...]] = {}
        for decision, spot in (
            (each, each.spots[-1]) for each in decisions if each.spots and each.is_addition
        ):
            if number := added.get(spot) or identities.number(self._track_at(spot), spot.time):
                additions[number] = *additions.get(number, ()), decision
                self.matched.add(decision.id)
        return {number: held.decision for number, held in verdicts.items()}, additions

    def _judge(
        self, decision: Decision, numbers: list[int], identities: Identities, verdicts: dict[int, _Held]
    ) -> None:
        """The first spot is the picture that the user saw. Tracks at the others may be more of its object."""
        shown = None
        for number, spot in zip(numbers, decision.spots, strict=True):
            if not (number and (track := self._tracks.item(identities, number))):
                continue
            if shown and (
                number in verdicts or min(track.end, shown.end) - max(track.start, shown.start) > SLACK
            ):
                continue  # it has a verdict of its own, or is beside the object and so is another
            shown = shown or track
            if decision.status == "kept" or is_within(track, decision):
                verdicts[number] = _Held(decision, spot.time)
                self.matched.add(decision.id)

    def _edit(
        self, edit: Decision, numbers: list[int], identities: Identities, verdicts: dict[int, _Held]
    ) -> None:
        one, other = numbers
        if not (one and other):
            return
        self.matched.add(edit.id)
        if (one == other) != (edit.kind == "split"):
            return  # the analysis has it right
        held = {number: verdicts.pop(number) for number in numbers if number in verdicts}
        if edit.kind == "join":
            identities.join(one, other)
            whole = self._tracks.item(identities, min(numbers))
            kept = [each for each in held.values() if each.decision.status != "rejected"]
            seen = [
                each
                for each in held.values()
                if len(held) == 2 or (whole and is_within(whole, each.decision))
            ]
            verdicts |= {
                min(numbers): each for each in sorted(kept or seen, key=lambda own: own.decision.made)
            }
            return
        if edit.kind == "split":
            later = {one: identities.split(one, edit.start)}
        else:
            identities.exchange(one, other, edit.start)
            later = {one: other, other: one}
        # If both pictures show the same object, each verdict stays with the beginning of its track.
        moves = all(each.time >= edit.start for each in held.values())
        verdicts |= {later[number] if moves else number: each for number, each in held.items()}

    def _track_at(self, spot: Spot) -> int:
        """The stored track whose box fits best in the nearest frame; 0 if none fits."""
        if spot not in self._known:
            fits = (
                (abs(seen.time - spot.time), -iou, track)
                for seen, track in self._seen_near(spot.time)
                if (shared := _shared(seen, spot))
                and (iou := shared / (seen.area + spot.area - shared)) >= LEAST_IOU
            )
            self._known[spot] = min(fits, default=(0, 0, 0))[2]
        return self._known[spot]

    def _is_about(self, decision: Decision, item: Item) -> bool:
        is_kept = decision.status == "kept"
        if decision.kind != item.kind and not (
            is_kept and (decision.kind, item.kind) == ("dismissal", "event")
        ):
            return False  # but what the user brought back is still kept if it has become an event
        if decision.spots and decision.spots[0] in item.spots:
            return is_kept or is_within(item, decision)
        if decision.start >= item.end:
            return False
        spots = [spot for spot in decision.spots if item.start <= spot.time <= item.end]
        if any(self._is_occupied(spot, item.spots[0]) for spot in spots):
            return (is_kept and item.kind == "event") or is_within(item, decision)
        # The further parts of an event that is now several hold none of its spots.
        return (
            decision.kind == "event" and not spots and item.start < decision.end and is_within(item, decision)
        )

    def _is_occupied(self, spot: Spot, peak: Spot) -> bool:
        """Whether something was there: a track, or the box at a `peak` of that moment."""
        seen = [each for each, _ in self._seen_near(spot.time)]
        seen += [peak] if abs(spot.time - peak.time) <= self._reach else []
        return any(_shared(each, spot) >= LEAST_COVER * min(each.area, spot.area) for each in seen)


def is_within(item: Item, other: Item | Decision) -> bool:
    """A rejection holds only for what the user saw: a longer event or track may have a visitor in it."""
    return other.start - SLACK <= item.start and item.end <= other.end + SLACK


def _shared(one: Spot, other: Spot) -> float:
    """The area that two boxes have in common."""
    across = min(one.left + one.width, other.left + other.width) - max(one.left, other.left)
    down = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    return max(across, 0) * max(down, 0)
