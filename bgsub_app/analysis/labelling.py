"""Labelling tracks as they go, with the classifier that the setting `labels` names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.tracks import Track, TrackedObject
from bgsub_app.errors import SettingsError
from bgsub_app.patches.classifier import UNKNOWN, TrackClassifier, is_kept
from bgsub_app.patches.description import describe
from bgsub_app.settings import Settings

SURE = 0.9  # probability of the taught labels that are kept, at which an object is let through at once
WHOLE_VIEW_TIME = 0.5  # seconds of being wholly in view, after which the most probable label decides
LONGEST_WAIT = 3.0  # seconds after which it decides anyway, since a near object may never be wholly in view
SHORTEST_INTERVAL = 0.15  # seconds between two classifications of a new track, for a prompt alert
LONGEST_INTERVAL = 2.0  # seconds, for an old one, which has little new to show
INTERVAL_SHARE = 0.2  # of a track's age: the interval between those limits


def classifier_for(settings: Settings) -> TrackClassifier | None:
    """The classifier that the settings name, if any. Raises SettingsError if `keep` does not suit it."""
    if not settings.labels:
        if settings.keep:
            raise SettingsError("keep: needs `labels`, a file from `bgsub review` or `bgsub teach`")
        return None
    classifier = TrackClassifier.load(settings.labels)
    for label in settings.keep:
        if label not in classifier.classes:
            known = ", ".join(map(repr, classifier.classes))
            raise SettingsError(f"keep: {settings.labels} has no label {label!r}; it has {known}")
    return classifier


@dataclass
class _Verdict:
    label: str = UNKNOWN
    probability: float = 1.0
    kept: bool = False
    due: float = -math.inf  # the time of the next classification
    whole_since: float = math.inf  # the time at which it was first wholly in view


class Labeller(Analyser):
    """Gives objects and tracks their `label`, `label_probability` and `kept`. It comes before `EventFinder`.

    An object is not kept until it has been recognised, and from then on it always is, since an alert cannot
    be taken back. A track that has ended is judged afresh, by its best views.

    Args:
        so_far: Gives the record of a track that has not ended, by its number.
    """

    def __init__(self, so_far: Callable[[int], Track | None]) -> None:
        self._so_far = so_far
        self._classifier: TrackClassifier | None = None
        self._file: str | None = None
        self._keep: tuple[str, ...] = ()
        self._size = (1, 1)
        self._verdicts: dict[int, _Verdict] = {}

    def update(self, step: Step) -> None:
        settings, self._size = step.settings, step.result.size
        if (settings.labels, settings.keep) != (self._file, self._keep):
            self._classifier, self._verdicts = classifier_for(settings), {}
            self._file, self._keep = settings.labels, settings.keep
        if not self._classifier:
            return
        self._reconsider(self._classifier, step.sightings, step.frame.time)
        if step.sightings:
            labelled = {id(seen): self._labelled(seen) for seen in (*step.objects, *step.sightings)}
            step.objects[:] = [labelled[id(seen)] for seen in step.objects]
            step.sightings[:] = [labelled[id(seen)] for seen in step.sightings]
        self.finish(step)

    def finish(self, records: Records) -> None:
        if not (self._classifier and records.tracks):
            return
        descriptions = [describe(track.crops, track.path, self._size) for track in records.tracks]
        for index, (label, probability) in enumerate(
            zip(*self._classifier.predict(descriptions), strict=True)
        ):
            track, kept = records.tracks[index], is_kept(label, self._keep)
            records.tracks[index] = replace(
                track, label=label, label_probability=float(probability), kept=kept
            )
            self._verdicts.pop(track.number, None)

    def _reconsider(
        self, classifier: TrackClassifier, sightings: Sequence[TrackedObject], now: float
    ) -> None:
        due: dict[int, Track | None] = {}
        for seen in sightings:
            verdict = self._verdicts.setdefault(seen.track, _Verdict())
            if not seen.touches_edge(self._size):
                verdict.whole_since = min(verdict.whole_since, seen.time)
            if now >= verdict.due and seen.track not in due:
                due[seen.track] = self._so_far(seen.track)
        if not (tracks := list(filter(None, due.values()))):
            return
        wanted = [label != UNKNOWN and is_kept(label, self._keep) for label in classifier.classes]
        posteriors = classifier.posterior([describe(track.crops, track.path, self._size) for track in tracks])
        for track, posterior in zip(tracks, posteriors, strict=True):
            verdict, age = self._verdicts[track.number], now - track.start
            verdict.label, verdict.probability = (
                classifier.classes[posterior.argmax()],
                float(posterior.max()),
            )
            has_shown_itself = now - verdict.whole_since >= WHOLE_VIEW_TIME or age >= LONGEST_WAIT
            verdict.kept |= bool(posterior[wanted].sum() >= SURE)
            verdict.kept |= has_shown_itself and is_kept(verdict.label, self._keep)
            verdict.due = now + min(max(INTERVAL_SHARE * age, SHORTEST_INTERVAL), LONGEST_INTERVAL)

    def _labelled(self, seen: TrackedObject) -> TrackedObject:
        verdict = self._verdicts.get(seen.track) or _Verdict()
        return replace(seen, label=verdict.label, label_probability=verdict.probability, kept=verdict.kept)
