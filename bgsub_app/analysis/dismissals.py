"""What changed in the picture but made no event: how often, why, and a few pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import cv2

from bgsub_app.analysis.analyser import Analyser, Step
from bgsub_app.analysis.pictures import CROP_MARGIN, thumbnail, window
from bgsub_app.analysis.regions import Region, find_regions
from bgsub_app.geometry import Box, overlap
from bgsub_app.images import Array, Picture

Reason = Literal["light", "in_place", "too_brief", "too_small", "filtered", "empty"]

REASONS: dict[Reason, str] = {
    "light": "Changes of light",
    "in_place": "Changes in place, such as clocks, screens and blinking lights",
    "too_brief": "Too brief, such as insects and flashes",
    "too_small": "Too small, such as specks and snow",
    "filtered": "Tracks whose label is not kept",
    "empty": "Nothing was found",
}

EXAMPLES = 4  # for each reason, with their whole frames
EPISODES = 100  # for each reason, with a close-up: at most 14 MB in all
CLOSE_UP_SIDE = 96  # pixels, at most
LEAST_CLOSE_UP = 32  # pixels of the frame, so that a speck is seen with its surroundings
EPISODE_GAP = 2.0  # seconds: dismissals closer than this count once, or a shower would count each drop
PICTURE_GAIN = 1.2  # an episode's picture gives way only to a thing so much larger, which keeps copying rare
SIZEABLE = 0.003  # share of the frame: larger than a drop, so it may have been a visitor
SAMPLE_INTERVAL = 0.25  # seconds between looks for light and for small things
LEAST_LIGHT = 0.005  # share of the frame: a smaller change of light is not worth a mention
BRIEF_PER_EVENT = 100  # with more sizeable but brief things for each event, the frame rate is suspect


@dataclass(frozen=True)
class Dismissal:
    """A stretch of time, in seconds, in which things were set aside for one reason.

    The largest of them covered `share` of the frame, within `box`, at `time`. `thumbnail` shows it, in BGR.
    """

    reason: Reason
    start: float
    end: float
    time: float
    box: Box
    thumbnail: Array = field(repr=False, compare=False)
    share: float = 0.0


@dataclass(frozen=True)
class Dismissed:
    """All that a pipeline has set aside.

    Attributes:
        counts: For each reason, the number of separate stretches of time.
        examples: Those with the largest things, up to four for each reason, each with its whole frame.
        places: The boxes, in the input's pixels, that were learned to change in place.
        suggests_time_lapse: Sizeable things came, but nearly all too briefly, as in a time-lapse that
            is stored at playing speed.
        episodes: Up to a hundred for each reason, each with a close-up, from which review can bring one back.
            What was filtered out is not among them, since it has its tracks.
    """

    counts: dict[Reason, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    examples: tuple[Dismissal, ...] = ()
    places: tuple[Box, ...] = ()
    suggests_time_lapse: bool = False
    episodes: tuple[Dismissal, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """For a recording whose spans were analysed apart."""
        return cls(
            {reason: sum(part.counts[reason] for part in parts) for reason in REASONS},
            _most_prominent([each for part in parts for each in part.examples], EXAMPLES),
            tuple(dict.fromkeys(box for part in parts for box in part.places)),
            bool(parts) and all(part.suggests_time_lapse for part in parts),
            _most_prominent([each for part in parts for each in part.episodes], EPISODES),
        )


@dataclass(frozen=True)
class Glimpse:
    """A thing that covers `share` of the frame `image`, within `box`. Without a frame it is only counted.

    `scale` is the size of `image` over that of the input, in whose pixels `box` is.
    """

    time: float
    box: Box
    share: float
    image: Picture | None
    scale: float = 1.0


@dataclass(eq=False)
class _Episode:
    start: float
    end: float
    share: float = 0.0
    close_up: Dismissal | None = None
    frame: Array | None = None  # only while it is among the EXAMPLES most prominent


class DismissalLog:
    """Counts dismissals, and keeps the most prominent, in a fixed amount of memory."""

    def __init__(self) -> None:
        self._counts = dict.fromkeys(REASONS, 0)
        self._latest: dict[Reason, _Episode] = {}
        self._kept: dict[Reason, list[_Episode]] = {reason: [] for reason in REASONS}  # the largest first
        self._sizeable_but_brief = 0

    def add(self, reason: Reason, start: float, end: float, glimpse: Glimpse) -> None:
        episode = self._latest.get(reason)
        if not episode or max(start - episode.end, episode.start - end) > EPISODE_GAP:
            episode = self._latest[reason] = _Episode(start, end)
            self._counts[reason] += 1
        episode.start, episode.end = min(episode.start, start), max(episode.end, end)
        self._sizeable_but_brief += reason == "too_brief" and glimpse.share >= SIZEABLE
        kept, image, share = self._kept[reason], glimpse.image, glimpse.share
        to_beat = max(PICTURE_GAIN * episode.share, kept[-1].share if len(kept) == EPISODES else 0)
        if image is None or share <= to_beat:
            return
        episode.share = share
        episode.close_up = Dismissal(
            reason, start, end, glimpse.time, glimpse.box, _close_up(image, glimpse), share
        )
        kept[:] = sorted(dict.fromkeys([*kept, episode]), key=lambda each: -each.share)[:EPISODES]
        if episode in kept[:EXAMPLES]:
            episode.frame = thumbnail(image)
        for other in kept[EXAMPLES : EXAMPLES + 1]:
            other.frame = None

    def summary(self, places: tuple[Box, ...], events: int) -> Dismissed:
        examples, episodes = [], []
        for kept in (each for of_one_reason in self._kept.values() for each in of_one_reason):
            if kept.close_up:
                episodes.append(replace(kept.close_up, start=kept.start, end=kept.end))
                if kept.frame is not None:
                    examples.append(replace(episodes[-1], thumbnail=kept.frame))
        return Dismissed(
            dict(self._counts),
            _most_prominent(examples, EXAMPLES),
            places,
            self._sizeable_but_brief > BRIEF_PER_EVENT * events,
            _most_prominent([each for each in episodes if each.reason != "filtered"], EPISODES),
        )


def _most_prominent(dismissals: Sequence[Dismissal], most: int) -> tuple[Dismissal, ...]:
    """So many for each reason, by reason and then by start."""
    ranked = sorted(dismissals, key=lambda each: -each.share)
    best = ([each for each in ranked if each.reason == reason][:most] for reason in REASONS)
    return tuple(each for of_one_reason in best for each in sorted(of_one_reason, key=lambda one: one.start))


def _close_up(image: Picture, glimpse: Glimpse) -> Array:
    left, top, width, height = (int(each * glimpse.scale) for each in glimpse.box)
    margin = max(round(CROP_MARGIN * max(width, height)), (LEAST_CLOSE_UP - min(width, height)) // 2)
    return thumbnail(image[window((left, top, width, height), margin)], CLOSE_UP_SIDE)


class UntrackedChanges(Analyser):
    """Logs what never reaches the tracker: changes of light, and regions under `min_area`."""

    def __init__(self, log: DismissalLog) -> None:
        self._log, self._time = log, -math.inf

    def update(self, step: Step) -> None:
        if abs(step.frame.time - self._time) < SAMPLE_INTERVAL - step.interval / 2:
            return
        self._time, result = step.frame.time, step.result
        if any(seen.moving for seen in step.objects):  # shadows and loose pieces belong to an event
            return
        light, mask = result.working_light, result.working_mask
        if cv2.countNonZero(light) >= LEAST_LIGHT * light.size:
            self._add("light", find_regions(light, light, result.size, LEAST_LIGHT), step)
        largest = step.settings.min_area * math.prod(result.size)
        self._add(
            "too_small", [each for each in find_regions(mask, mask, result.size) if each.area < largest], step
        )

    def _add(self, reason: Reason, regions: list[Region], step: Step) -> None:
        apart = (each for each in regions if not any(overlap(each.box, seen.box) for seen in step.objects))
        if region := next(apart, None):
            time, share = step.frame.time, region.area / math.prod(step.result.size)
            self._log.add(reason, time, time, Glimpse(time, region.box, share, step.frame.picture))
