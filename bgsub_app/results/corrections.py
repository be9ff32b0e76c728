"""A folder's decisions, matched to the events and tracks of the analysis that is there now."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from bgsub_app.images import Array
from bgsub_app.results.decisions import Decision, Kind, Recording, Spot, Verdict, read_decisions
from bgsub_app.results.identities import Identities
from bgsub_app.results.locator import Locator
from bgsub_app.results.report import Report

SLACK = 1.0  # seconds by which another analysis may move the start and the end of the same thing


class Span(Protocol):
    """Something that lasts from `start` to `end` seconds."""

    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


class Stretch(Span, Protocol):
    """An event, a dismissal or a moment in doubt. Its first spot is its peak."""

    @property
    def spots(self) -> tuple[Spot, ...]: ...


class _Stretch(NamedTuple):
    start: float
    end: float
    spots: tuple[Spot, ...] = ()


class Corrections:
    """What the user decided about one run. It is false if there is nothing to apply.

    Parameters
    ----------
    folder, report
        The run's folder, and `Results(folder).report`.
    decisions, locator
        In place of reading the folder's, and of a new one.

    Attributes
    ----------
    decisions
        Those about this recording, in its present times.
    matched
        The ids of those that have found what they are about, in the calls so far.

    Raises
    ------
    SourceError
        If the decisions or the tracks cannot be read.
    """

    def __init__(
        self,
        folder: Path,
        report: Report,
        decisions: Sequence[Decision] | None = None,
        locator: Locator | None = None,
    ) -> None:
        self._report, self._locator = report, locator or Locator(folder, report)
        recording, stored = Recording.of(report), read_decisions(folder) if decisions is None else decisions
        self.decisions = [moved for each in stored if (moved := each.moved_to(recording))]
        self.matched: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self.decisions)

    @cached_property
    def identities(self) -> Identities:
        """The edits, applied in the order in which they were made."""
        identities = Identities(self._report.tracks + 1)
        for edit in self.decisions:
            if not edit.is_edit or len(edit.spots) != 2:
                continue
            one, other = (identities.number(self._locator.track_at(spot), spot.time) for spot in edit.spots)
            if one and other:
                self.matched.add(edit.id)
                if edit.kind == "join" and one != other:
                    identities.join(one, other)
                elif edit.kind == "exchange" and one != other:
                    identities.exchange(one, other, edit.start)
                elif edit.kind == "split" and one == other:
                    identities.split(one, edit.start)
        return identities

    def stretches(self, kind: Kind, stretches: Sequence[Stretch]) -> dict[int, Verdict]:
        """The verdicts on events, dismissals or doubts that are in order of start, by their indices.

        A dismissal that the user brought back is still kept if it has become an event.
        """
        kinds = ("doubt",) if kind == "doubt" else ("event", "dismissal")
        latest = {(each.start, each.end, each.spots): each for each in self.decisions if each.kind in kinds}
        ends = list(accumulate((each.end for each in stretches), max)) if latest else []
        verdicts = {}
        for decision in sorted(latest.values(), key=lambda each: each.made):
            for index in range(bisect_left(ends, decision.start), len(stretches)):
                stretch = stretches[index]
                if stretch.start > decision.end:
                    break
                is_same = stretch.spots == decision.spots and _is_within(stretch, decision)
                if is_same or self._matches(decision, stretch, kind):
                    verdicts[index] = decision.verdict
                    self.matched.add(decision.id)
        return verdicts

    @cached_property
    def events(self) -> dict[int, Verdict]:
        """The verdicts on events, by their numbers."""
        events, size = self._report.events if self else [], self._report.size
        stretches = [_Stretch(each.start, each.end, (Spot.of(each.peak, each.box, size),)) for each in events]
        return {
            events[index].number: verdict for index, verdict in self.stretches("event", stretches).items()
        }

    def tracks(self, spans: Mapping[int, Span], rejected: Sequence[Span]) -> dict[int, Verdict]:
        """The verdicts on tracks with these corrected numbers and spans.

        One that has none is rejected if it lies within one of the `rejected` events, which are in order.
        """
        verdicts = {}
        starts = [event.start - SLACK for event in rejected]
        for number, span in spans.items() if rejected else ():
            event = rejected[max(bisect_right(starts, span.start) - 1, 0)]
            if event.start <= span.end and span.start <= event.end and _is_within(span, event):
                verdicts[number] = Verdict("rejected")
        for decision, number in self._on_tracks:
            if number in spans and (decision.status == "kept" or _is_within(spans[number], decision)):
                verdicts[number] = decision.verdict
                self.matched.add(decision.id)
        return verdicts

    @property
    def labels(self) -> dict[int, str]:
        """The user's labels of tracks, by their corrected numbers."""
        labels = {number: decision.label for decision, number in self._on_tracks}
        return {number: label for number, label in labels.items() if label}

    @property
    def kept(self) -> set[int]:
        """The corrected numbers of the tracks that the user kept, whatever the labelling made of them."""
        statuses = {number: decision.status for decision, number in self._on_tracks}
        return {number for number, status in statuses.items() if status == "kept"}

    def renumber(self, tracks: Array, times: Array) -> Array:
        """The corrected number for each row of the whole of tracks.csv.

        It is 0 for a rejected track, and for all but the first of a frame's rows that a join gave one number.
        """
        numbers = self.identities.numbers(tracks, times)
        order = np.lexsort((times, numbers))
        ordered, at = numbers[order], times[order]
        distinct, firsts, counts = np.unique(ordered, return_index=True, return_counts=True)
        spans = dict(zip(distinct.tolist(), map(_Stretch, at[firsts], at[firsts + counts - 1]), strict=True))
        gone = {number for number, verdict in self.events.items() if verdict.status == "rejected"}
        verdicts = self.tracks(spans, [event for event in self._report.events if event.number in gone])
        numbers[order[1:][(ordered[1:] == ordered[:-1]) & (at[1:] == at[:-1])]] = 0
        numbers[np.isin(numbers, [n for n, verdict in verdicts.items() if verdict.status == "rejected"])] = 0
        return numbers

    @cached_property
    def _on_tracks(self) -> list[tuple[Decision, int]]:
        """Each verdict on a track, with each corrected number that is at its spots."""
        return [
            (decision, self.identities.number(track, spot.time))
            for decision in self.decisions
            if decision.kind == "track"
            for spot in decision.spots
            if (track := self._locator.track_at(spot))
        ]

    def _matches(self, decision: Decision, stretch: Stretch, kind: Kind) -> bool:
        """Whether a decision from another analysis is about this stretch."""
        if decision.start >= stretch.end:
            return False
        if decision.kind != kind and (decision.status != "kept" or kind == "dismissal"):
            return False
        spots = [spot for spot in decision.spots if stretch.start <= spot.time <= stretch.end]
        if any(self._locator.is_occupied(spot, stretch.spots[0]) for spot in spots):
            return (decision.status == "kept" and kind == "event") or _is_within(stretch, decision)
        # The further parts of an event that is now several hold none of its spots.
        is_a_part = decision.kind == "event" and not spots and stretch.start < decision.end
        return is_a_part and _is_within(stretch, decision)


def _is_within(span: Span, other: Span) -> bool:
    """A rejection holds only for what the user saw: a longer event or track may have a visitor in it."""
    return other.start - SLACK <= span.start and span.end <= other.end + SLACK
