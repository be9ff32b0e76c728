"""From the user's labels to a classifier, and from that to a posterior for every track."""

import math
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

from bgsub_app.detection import Detector
from bgsub_app.images import Array
from bgsub_app.patches.classifier import NEVER, UNKNOWN, TrackClassifier
from bgsub_app.patches.description import LENGTH, describe
from bgsub_app.results.items import Item
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.pictures import crops

ROUND_SECONDS = 0.4  # of describing tracks between two rankings, so that the first comes within a second
SURE = 0.9  # a probability from which a stored label serves as an example
MOST_CARRIED = 10  # of those for each label: few, so that the user's own soon count for more


def examples(items: Iterable[Item]) -> dict[Item, str]:
    """The labelled tracks. An event's label goes to its largest track, and "never this" to all of them."""
    labelled = [item for item in items if item.verdict.label not in ("", UNKNOWN) and not item.is_unmatched]
    found: dict[Item, str] = {}
    for event in (item for item in labelled if item.kind == "event" and item.tracks):
        meant = event.tracks if event.verdict.label == NEVER else [max(event.tracks, key=lambda t: t.size)]
        found |= dict.fromkeys(meant, event.verdict.label)
    return found | {item: item.verdict.label for item in labelled if item.kind == "track"}


def carried_examples(tracks: Iterable[Item], labelled: Container[Item]) -> dict[Item, str]:
    """Tracks that the run's own model was sure of, so that correcting it does not mean starting again."""
    by_label = defaultdict(list)
    for track in tracks:
        for label, probability in track.stored_posterior.items():
            if probability >= SURE and label != UNKNOWN and track not in labelled:
                by_label[label].append(track)
    spread = {label: sure[:: math.ceil(len(sure) / MOST_CARRIED)] for label, sure in by_label.items()}
    return {track: label for label, sure in spread.items() for track in sure}


def train(
    labelled: Mapping[Item, str], reader: FrameReader, model: Detector | None = None
) -> TrackClassifier | None:
    """On the features of a pretrained `model`, if one is given. None if no example has a picture left."""
    described = {track: _description(track, reader, model) for track in labelled}
    rows = {track: row if model else row[:LENGTH] for track, row in described.items() if row.size}
    return TrackClassifier.fit([*rows.values()], [labelled[track] for track in rows], model) if rows else None


def rank(tracks: Sequence[Item], classifier: TrackClassifier | None, reader: FrameReader) -> Iterator[int]:
    """Set the posterior of each track, in rounds. After each, it yields how many have one."""
    if classifier is None:
        for track in tracks:
            track.posterior = track.stored_posterior
        yield len(tracks)
        return
    ready = [track for track in tracks if track.description is not None]
    waiting, done = [track for track in reversed(tracks) if track.description is None], 0
    while True:
        deadline = time.monotonic() + ROUND_SECONDS
        while waiting and time.monotonic() < deadline:
            _description(waiting[-1], reader)
            ready.append(waiting.pop())
        _classify(ready, classifier)
        done, ready = done + len(ready), []
        yield done
        if not waiting:
            return


def refine(
    tracks: Sequence[Item], classifier: TrackClassifier, reader: FrameReader, model: Detector
) -> Iterator[int]:
    """After `rank`, give each track its pretrained features, which is slow. Yields how many have them."""
    waiting = [track for track in tracks if _description(track, reader).size == LENGTH]
    for done, track in enumerate(waiting, len(tracks) - len(waiting) + 1):
        _description(track, reader, model)
        _classify([track], classifier)
        yield done


def most_doubtful(items: Iterable[Item]) -> Item | None:
    """The undecided item whose label is least sure: labelling it teaches most."""
    candidates = (item for item in items if not item.verdict.status and (item.kind == "doubt" or item.labels))
    return min(candidates, key=lambda item: item.confidence, default=None)


def _description(track: Item, reader: FrameReader, model: Detector | None = None) -> Array:
    """Empty if no picture of the track is left. Pretrained features stay once it has them."""
    if track.description is None or (model and track.description.size == LENGTH):
        path = np.array([(seen.time, *seen.centroid) for seen in track.run.rows_of(track)])
        pictures, size = crops(track, reader), track.run.facts.size
        features = model.features([pictures[0].image])[0] if model and pictures else None
        track.description = (
            describe(pictures, path if len(path) else None, size, features) if pictures else np.empty(0)
        )
    return track.description


def _classify(tracks: Iterable[Item], classifier: TrackClassifier) -> None:
    by_length = defaultdict[int, dict[Item, Array]](dict)  # some may have pretrained features, and some not
    for track in tracks:
        if track.description is not None and track.description.size:
            by_length[track.description.size][track] = track.description
    for described in by_length.values():
        for track, row in zip(described, classifier.posterior([*described.values()]).tolist(), strict=True):
            track.posterior = dict(zip(classifier.classes, row, strict=True))
