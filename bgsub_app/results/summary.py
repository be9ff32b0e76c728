"""What a view adds up to. Every count, total and list that is shown of a run comes from here."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock

import numpy as np

from bgsub_app.analysis.dismissals import EXAMPLES, REASONS
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.measures import Crossing, Measures
from bgsub_app.measures.bins import Bins
from bgsub_app.measures.geometry import ROAD_SPEEDS
from bgsub_app.measures.movements import Movement, movements
from bgsub_app.measures.records import rebinned
from bgsub_app.results import folder
from bgsub_app.results.items import Item
from bgsub_app.results.records import Episode
from bgsub_app.results.report import Count, DismissalRecord, DismissedRecord, EventRecord, Report, Speed
from bgsub_app.results.view import View
from bgsub_app.results.warnings import warnings_of
from bgsub_app.tracking.records import Doubt

LEAST_PLOTTED_BINS = 8  # a short recording's plots divide the bins, so that they show a course
_DIVISORS = 1, 2, 3, 4, 6, 12, 30, 60

# After a decision, review's pane, the exports and a batch's tables each sum up a view of the same results.
_latest_measures: dict[object, Measures] = {}
_measuring = Lock()


class Summary:
    """Each part is worked out when it is first used, so make a new summary after a decision.

    Attributes
    ----------
    tracks
        Those that count, by number.
    bins, plotted_bins
        The time bins that the settings ask for, and those of the plots, which may be shorter.
    """

    def __init__(self, view: View) -> None:
        self.view, self.facts, self.settings = view, view.facts, view.facts.measuring
        self.tracks = {track.number: track for track in view.counted_tracks()}
        self.bins = Bins(self.facts.bin_origin, self.settings.bin_seconds)
        self._parts = _parts(self.bins.seconds, self.facts.end - self.facts.start)
        self.plotted_bins = self.bins._replace(seconds=self.bins.seconds / self._parts)

    @cached_property
    def report(self) -> Report:
        counts = self.measures.counts if self.settings.lines else {}
        return self.facts.model_copy(
            update={
                "events": self.events,
                "tracks": len(self.tracks),
                "counts": tuple(Count(line=way[0], direction=way[1], count=n) for way, n in counts.items()),
                "speeds": tuple(self.speeds.values()),
                "warnings": self.warnings,
                "dismissed": self.facts.dismissed and self._dismissed(self.facts.dismissed),
            }
        )

    @cached_property
    def events(self) -> list[EventRecord]:
        """With the rejected ones, which say so."""
        return list(map(self._event, self.view.events))

    @cached_property
    def plotted(self) -> Measures:
        view, state = self.view, self.view.state
        with _measuring:
            if not (self.facts.has_ended and state in _latest_measures):  # a run that goes on gains rows
                _latest_measures.clear()
                _latest_measures[state] = view.measure(view.counted(), self.plotted_bins.seconds)
            return _latest_measures[state]

    @cached_property
    def measures(self) -> Measures:
        objects = tuple(rebinned(each, self._parts) for each in self.plotted.objects)
        return replace(self.plotted, objects=objects)

    @cached_property
    def warnings(self) -> list[str]:
        """Only for a user who has asked for counts or measures. A card's boxes make no path."""
        is_asked = self.settings.is_for_measuring and not self.facts.bursts
        return warnings_of(self.view, self.measures) if is_asked else []

    @cached_property
    def arenas(self) -> dict[int, str]:
        """The name of each track's arena, which may be empty."""
        return {each.track: each.arena for each in self.measures.objects}

    @cached_property
    def empty_arenas(self) -> list[str]:
        occupied = set(self.arenas.values())
        return [arena.name for arena in self.settings.arenas if arena.name not in occupied]

    @cached_property
    def movements(self) -> list[Movement]:
        return movements(self.measures, self.settings)

    @cached_property
    def speeds(self) -> dict[tuple[str, str], Speed]:
        """By line and direction, where any crossing has a speed."""
        crossings = defaultdict(list)
        for each in self.measures.crossings if self.settings.lines else ():
            crossings[each.line, each.direction].append(each)
        speeds = {way: speed_of(crossings[way]) for way in self.measures.counts} if crossings else {}
        return {way: speed for way, speed in speeds.items() if speed}

    @property
    def is_of_animals(self) -> bool:
        """Whether freezing means anything: it does not in a count, on a road, or in a search for events."""
        settings, scale = self.settings, self.settings.calibration
        is_traffic = settings.lines or (scale and scale.unit.lower() in ROAD_SPEEDS)
        return bool(settings.population or (settings.is_for_measuring and not is_traffic))

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Those about tracks that count, with their corrected numbers."""
        numbered = ((doubt, item.numbers & self.tracks.keys()) for item, doubt in self.view.doubts.items())
        return [replace(doubt, tracks=tuple(sorted(numbers))) for doubt, numbers in numbered if numbers]

    @cached_property
    def examples(self) -> dict[str, Episode]:
        """The largest things that are still set aside, by the names of their pictures."""
        episodes = (each for item, each in self.view.dismissals.items() if each.frame and not item.event)
        ranked = sorted(episodes, key=lambda each: -each.share)
        largest = ([each for each in ranked if each.reason == reason][:EXAMPLES] for reason in REASONS)
        ordered = (each for own in largest for each in sorted(own, key=lambda episode: episode.start))
        return {folder.dismissal_name(number): each for number, each in enumerate(ordered, 1)}

    @cached_property
    def timeline(self) -> Timeline:
        """The share of the frame that objects covered, over time."""
        facts, interval = self.facts, 1 / self.facts.fps
        timeline, last_frame, last_time = Timeline(facts.start, interval), -1, facts.start - interval
        for frame, time, area in self.view.store.areas():
            # Empty frames have no rows, and neither has a gap in the recording.
            if frame > last_frame + 1 or time - last_time > max(facts.settings.event_gap, 2 * interval):
                timeline.add(min(last_time + interval, time), 0.0)
            timeline.add(time, area / math.prod(facts.size))
            last_frame, last_time = frame, time
        if last_time < facts.end:
            timeline.add(min(last_time + interval, facts.end), 0.0)
            timeline.add(facts.end, 0.0)
        return timeline

    def labels_at(self, line: str, direction: str) -> list[tuple[str, int]]:
        """How many of the crossings have each label, the commonest first."""
        tracks = (each.track for each in self.measures.crossings if each[1:3] == (line, direction))
        return Counter(label for track in tracks for label in self.tracks[track].labels).most_common()

    def recorded(self) -> dict[int, tuple[float, float, float]]:
        """For each bin that has footage: when that starts and ends, and its seconds without the gaps."""
        facts, spans = self.facts, dict[int, tuple[float, float, float]]()
        edges = [facts.start, *(time for gap in facts.gaps for time in gap), facts.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            for number, share in self.bins.shares(start, end):
                opens, closes = self.bins.span(number)
                first, _, seconds = spans.get(number, (max(opens, start), 0.0, 0.0))
                spans[number] = first, min(closes, end), seconds + share * (end - start)
        return spans

    def _event(self, item: Item) -> EventRecord:
        event = self.view.found.get(item) or self._brought_back(item)
        numbers = sorted(item.numbers & self.tracks.keys() if item.counts else item.numbers)
        corrections = {"tracks": len(numbers), "track_numbers": tuple(numbers)}
        verdict = {"decision": item.verdict.status, "decision_label": item.verdict.label}
        return (
            event.dated(self.facts.clock)
            .as_found_in(self.view.folder)
            .model_copy(update=corrections | verdict)
        )

    def _brought_back(self, item: Item) -> EventRecord:
        episode = self.view.dismissals.get(item)
        return EventRecord(
            number=item.event,
            start=item.start,
            end=item.end,
            peak=item.peak,
            activity=(episode and episode.share) or item.size,
            box=item.spots[0].box(self.facts.size),
            tracks=0,
            zones=item.zones,
            thumbnail=folder.restored_name(item.event),
            labels=tuple(item.stored_posterior),
            label_probabilities=tuple(item.stored_posterior.values()),
        )

    def _dismissed(self, stored: DismissedRecord) -> DismissedRecord:
        dismissals = self.view.dismissals
        restored = (item for item in self.view.events if item.is_set_aside)
        back = Counter(dismissals[item].reason if item in dismissals else "filtered" for item in restored)
        counts = {reason: max(count - back[reason], 0) for reason, count in stored.counts.items()}
        examples = tuple(
            DismissalRecord(**dict(each), thumbnail=name) for name, each in self.examples.items()
        )
        return stored.model_copy(update={"counts": counts, "examples": examples})


def speed_of(crossings: Sequence[Crossing]) -> Speed | None:
    """Of crossings of one line in one direction; None if none has a speed."""
    if not (speeds := [each.speed for each in crossings if each.speed is not None]):
        return None
    first, (median, high) = crossings[0], np.percentile(speeds, [50, 85]).tolist()
    unit = max(each.speed_unit for each in crossings)
    return Speed(line=first.line, direction=first.direction, median=median, percentile_85=high, unit=unit)


def _parts(bin_seconds: float, span: float) -> int:
    """Into how many parts, each of whole seconds, the plots divide a bin."""
    whole = [parts for parts in _DIVISORS if parts == 1 or bin_seconds % parts == 0]
    return next((parts for parts in whole if span * parts / bin_seconds >= LEAST_PLOTTED_BINS), whole[-1])
