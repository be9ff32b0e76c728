"""Labelling tracks as they go, with the classifier that the setting `labels` names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.pictures import crop
from bgsub_app.analysis.tracks import Crop, Track, TrackedObject
from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.patches.classifier import UNKNOWN, TrackClassifier, is_kept
from bgsub_app.patches.description import describe
from bgsub_app.settings import Settings

SURE = 0.9  # probability of the taught labels that are kept, at which an object is let through at once
WHOLE_VIEW_TIME = 0.5  # seconds of being wholly in view, after which the most probable label decides
LONGEST_WAIT = 3.0  # seconds after which it decides anyway, since a near object may never be wholly in view
SURE_VIEWS = 2  # single views in a row that overrule an older track's best crops; one may be a fragment
SHORTEST_INTERVAL = 0.15  # seconds between two classifications of a new track, for a prompt alert
LONGEST_INTERVAL = 1.0  # seconds, for an old one, which has little new to show
KEPT_INTERVAL = 5.0  # seconds, for an old one that is kept already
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
    sure_views: int = 0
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
        self._reconsider(self._classifier, step)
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

    def _reconsider(self, classifier: TrackClassifier, step: Step) -> None:
        now = step.frame.time
        for seen in step.sightings:
            verdict = self._verdicts.setdefault(seen.track, _Verdict())
            if not seen.touches_edge(self._size):
                verdict.whole_since = min(verdict.whole_since, seen.time)
        for seen in step.objects:
            verdict = self._verdicts.setdefault(seen.track, _Verdict())
            if not (now >= verdict.due and (track := self._so_far(seen.track))):
                continue
            age = now - track.start
            longest = KEPT_INTERVAL if verdict.kept else LONGEST_INTERVAL
            verdict.due = now + min(max(INTERVAL_SHARE * age, SHORTEST_INTERVAL), longest)
            has_shown_itself = now - verdict.whole_since >= WHOLE_VIEW_TIME or age >= LONGEST_WAIT
            label, probability, is_sure = self._classify(classifier, track.crops, track.path)
            is_wanted = is_kept(label, self._keep)
            if is_wanted or not verdict.kept:
                verdict.label, verdict.probability = label, probability
            verdict.kept |= is_sure or (has_shown_itself and is_wanted)
            if (
                not verdict.kept
                and age >= LONGEST_WAIT
                and not (seen.guessed or seen.touches_edge(self._size))
            ):
                # If the track has passed from a car to a person, its best crops go on showing the car.
                present = Crop(now, seen.box, crop(step.frame.picture, seen.box))
                recent = track.path[track.path[:, 0] >= now - LONGEST_WAIT]
                label, probability, is_sure = self._classify(classifier, [present], recent)
                verdict.sure_views = verdict.sure_views + 1 if is_sure else 0
                if verdict.sure_views >= SURE_VIEWS:
                    verdict.label, verdict.probability, verdict.kept = label, probability, True

    def _classify(
        self, classifier: TrackClassifier, crops: Sequence[Crop], path: Array
    ) -> tuple[str, float, bool]:
        """The most probable label, its probability, and whether it is surely a taught one that is kept."""
        [posterior] = classifier.posterior([describe(crops, path, self._size)])
        wanted = [label != UNKNOWN and is_kept(label, self._keep) for label in classifier.classes]
        return (
            classifier.classes[posterior.argmax()],
            float(posterior.max()),
            bool(posterior[wanted].sum() >= SURE),
        )

    def _labelled(self, seen: TrackedObject) -> TrackedObject:
        verdict = self._verdicts[seen.track]
        return replace(seen, label=verdict.label, label_probability=verdict.probability, kept=verdict.kept)
