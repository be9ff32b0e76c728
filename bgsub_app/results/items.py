"""The things of a view about which a user decides."""

import math
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from bgsub_app.analysis.tracks import Crop
from bgsub_app.images import Array
from bgsub_app.outputs.pictures import decoded
from bgsub_app.outputs.text import clock, date_and_time
from bgsub_app.patches.classifier import UNKNOWN
from bgsub_app.results.decisions import Kind, Spot, Verdict

if TYPE_CHECKING:
    from bgsub_app.results.view import View

UNDECIDED = Verdict()
_LOCAL_OFFSET = time.localtime().tm_gmtoff  # seconds; taken for that of a camera's clock that states none


class StoredCrop(NamedTuple):
    """The name of a spot's picture in the store."""

    spot: Spot
    picture: str


@dataclass(slots=True, eq=False)
class Item:
    """An event, a track, a dismissal or a moment in doubt. Times are the run's seconds.

    Attributes
    ----------
    number
        Of an event, or the corrected one of a track; else 0.
    event
        Its number among the events, which a thing that was set aside gets once it is kept; else 0.
    spots
        Where it was, at its best moment first.
    when, timestamp
        The clock time at its start, and the same as a number that sorts undated items last.
    tracks
        The items of the tracks in an event or a doubt.
    thumbnail
        The name of a stored picture of the whole frame at its best moment.
    note
        Why it was set aside, or is in doubt.
    is_set_aside
        It made no event: it is a dismissal, or a track that was filtered out by its label.
    is_added
        It is an animal or a crossing that the analysis missed, and the user pointed at.
    is_unmatched
        It stands for a verdict on something that this analysis does not have.
    posterior, stored_posterior
        The probability of each label by the classifier being taught, or else as the run stored it.
    chance
        For a burst of a card, the probability that it shows something.
    certainty
        For a doubt, the probability that the identities are right.
    size
        The share of the frame in its box; for an event, in that of its largest object.
    description
        A track's features, once they have been needed.
    """

    run: "View"
    kind: Kind
    start: float
    end: float
    spots: tuple[Spot, ...]
    number: int = 0
    zones: tuple[str, ...] = ()
    event: int = 0
    when: datetime | None = None
    timestamp: float = math.inf
    tracks: "tuple[Item, ...]" = ()
    thumbnail: str = ""
    crops: tuple[StoredCrop, ...] = ()
    note: str = ""
    is_set_aside: bool = False
    is_added: bool = False
    is_unmatched: bool = False
    verdict: Verdict = UNDECIDED
    posterior: dict[str, float] = field(default_factory=dict)
    stored_posterior: dict[str, float] = field(default_factory=dict)
    chance: float | None = None
    certainty: float = 1.0
    description: Array | None = None
    size: float = field(init=False)

    def __post_init__(self) -> None:
        self.measure()

    def measure(self) -> None:
        """Set `size` after a change of spots or tracks. It is stored, for sorting reads it of all items."""
        self.size = max([track.size for track in self.tracks], default=self.spots[0].area)

    def date(self, when: datetime | None) -> None:
        if when:
            # Subtracting works for any year, which `timestamp` does not on Windows.
            offset = _LOCAL_OFFSET if (own := when.utcoffset()) is None else own.total_seconds()
            self.when, self.timestamp = (
                when,
                (when.replace(tzinfo=None) - datetime.min).total_seconds() - offset,
            )

    def stored_crops(self) -> list[Crop]:
        size = self.run.facts.size
        images = ((spot, decoded(self.run.jpeg(picture))) for spot, picture in self.crops)
        return [Crop(spot.time, spot.box(size), image) for spot, image in images if image is not None]

    @property
    def counts(self) -> bool:
        """Whether it belongs in the totals."""
        return self.verdict.status == "kept" or not (self.verdict.status or self.is_set_aside)

    @property
    def key(self) -> tuple[object, ...]:
        """The same for this item after its run has been read again."""
        return self.run.folder, self.kind, self.number, self.start, self.note

    @property
    def peak(self) -> float:
        return self.spots[0].time

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def numbers(self) -> set[int]:
        """Of the tracks that it is about."""
        return {self.number} if self.kind == "track" else {track.number for track in self.tracks}

    @property
    def labels(self) -> dict[str, float]:
        """The user's label, or else the likeliest of each of its tracks, with their probabilities."""
        if self.verdict.label:
            return {self.verdict.label: 1.0}
        if self.posterior:
            likeliest = max(self.posterior, key=self.posterior.__getitem__)
            return {likeliest: self.posterior[likeliest]}
        labels: dict[str, float] = {}
        for track in self.tracks:
            for label, probability in track.labels.items():
                labels[label] = max(probability, labels.get(label, 0))
        return labels

    @property
    def label(self) -> tuple[str | None, float | None]:
        """A track's one entry in `labels`, if it has any."""
        return next(iter(self.labels.items()), (None, None))

    def probability(self, label: str) -> float:
        """That it is, or holds, a thing of this label; without a label, that it shows anything."""
        if not label:
            return self.chance or 0.0
        if self.verdict.label:
            return float(self.verdict.label == label)
        if self.tracks:
            return max([track.probability(label) for track in self.tracks])
        return self.posterior.get(label, 0.0)

    @property
    def confidence(self) -> float:
        """How sure a doubt's identities are, or the best taught label of its least sure track."""
        if self.kind == "doubt" or self.verdict.label:
            return self.certainty
        if self.tracks:
            return min([track.confidence for track in self.tracks])
        taught = [probability for label, probability in self.posterior.items() if label != UNKNOWN]
        return max(taught, default=0.0 if self.posterior else 1.0)

    @property
    def title(self) -> str:
        if self.kind == "doubt":
            return f"Track{'s' * (len(self.tracks) != 1)} {', '.join(map(str, sorted(self.numbers)))}"
        if self.kind == "dismissal":
            return f"Event {self.event}" if self.event else "Set aside"
        name = self.kind.capitalize()
        return f"{name} {self.number}" if self.number else name

    @property
    def time_text(self) -> str:
        """Its clock time if that is known, and else the time in its recording."""
        return date_and_time(self.when) if self.when else clock(self.start)
