"""A trail camera's card into a folder of results.

Each picture stands for a second, and the clock gives it its own time. A burst that shows something is an
event with one track. Any other is set aside, from where review can bring it back.
"""

import math
import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from threading import Event as Flag

from bgsub_app.analysis.classification import classifier_for
from bgsub_app.analysis.dismissals import REASONS, Reason
from bgsub_app.analysis.pictures import CROP_SIDE, thumbnail, window
from bgsub_app.analysis.tracks import CROPS
from bgsub_app.cards.cues import GRID
from bgsub_app.cards.judging import Judged, judged_bursts
from bgsub_app.cards.labelling import close_up
from bgsub_app.cards.listing import Card, find_card, media_files
from bgsub_app.cards.reading import Exposure
from bgsub_app.errors import SourceError
from bgsub_app.job.loop import Progress
from bgsub_app.job.options import Options
from bgsub_app.job.recorder import FLUSH_SECONDS
from bgsub_app.measures.geometry import measured_zones
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.outputs.text import printable
from bgsub_app.patches.classifier import is_kept
from bgsub_app.results import folder, records
from bgsub_app.results.clock import Anchor, Clock
from bgsub_app.results.decisions import Spot
from bgsub_app.results.exports.files import write_exports
from bgsub_app.results.exports.overview import boxed
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.origin import Origin, fingerprint
from bgsub_app.results.records import CropRecord, Episode, PictureRecord, TrackRecord
from bgsub_app.results.report import DismissedRecord, EventRecord, Report
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.settings import Settings
from bgsub_app.sources.base import MAX_PROBLEMS
from bgsub_app.sources.faults import FAULTS
from bgsub_app.sources.pictures.files import FROM_EXIF, upright_size
from bgsub_app.storage import AnyPath
from bgsub_app.tracking.records import Observation
from bgsub_app.zones import zone_mask

PAUSE = 10  # seconds between two bursts, so that nothing that goes by time confuses them


def card_at(source: AnyPath | int, options: Options) -> Card | None:
    """None unless the source is a card, and the options ask for nothing that only a film has."""
    is_for_a_film = options.fps or options.start or options.end or options.load_model or options.recorded_at
    if is_for_a_film or {"model", *folder.VIDEOS} & {*options.save} or isinstance(source, int):
        return None
    return find_card(top := Path(source), media_files(top, folder.is_a_run)) if os.fspath(source) else None


class CardRecorder:
    """Its `record` writes a card's results, and `inputs` are the paths that they must not replace."""

    def __init__(self, card: Card, settings: Settings, options: Options) -> None:
        self._card, self.inputs = card, [card.folder, *(file.path for file in card.files)]
        self._classifier = classifier_for(settings)
        self._counts = dict.fromkeys(REASONS, 0)
        self._facts = Report(
            source=str(card.folder),
            origin=(origin := Origin.at(card.folder)),
            recording=origin.fingerprint,
            bursts=len(card.bursts),
            size=_size(card),
            fps=1,
            began=next(file.when for file in card.files if file.when),
            when_note=FROM_EXIF,
            saved=tuple(sorted({"digest", "mot"} & {*options.save})),
            settings=settings,
        )
        self._first_anchor = Anchor(0.0, None)  # of the present burst
        self._events, self._tracks, self._emptiest = 0, 0, (2.0, b"")

    def record(
        self,
        manifest: Manifest,
        progress: Callable[[Progress], object],
        on_event: Callable[[EventRecord], object],
        cancel: Flag,
    ) -> Report:
        facts, failures, due = self._facts, list[Exposure](), 0.0
        self._manifest = manifest
        manifest.claim(folder.STORE)
        with (
            closing(StoreWriter(manifest.folder)) as self._store,
            closing(judged_bursts(self._card, facts.settings, self._classifier, failures)) as bursts,
        ):
            for burst in takewhile(lambda _: not cancel.is_set(), bursts):
                if event := self._add(burst):
                    on_event(event)
                if time.monotonic() >= due:
                    facts.note_unfinished([])
                    self._commit()
                    due = time.monotonic() + FLUSH_SECONDS
                progress(Progress(facts.frames, burst[0].exposure.burst / facts.bursts, self._events, ""))
            for each in failures:
                self._store.add(
                    records.PICTURE,
                    PictureRecord(printable(each.file.name), each.burst, failure=each.failure),
                )
            facts.problems = [
                f"{each.file.name} was skipped: {each.failure}" for each in failures[:MAX_PROBLEMS]
            ]
            facts.problems += [f"stopped on request after {facts.frames:,} pictures"] * cancel.is_set()
            facts.finished, facts.complete = not cancel.is_set(), not facts.problems
            self._commit()
        manifest.write(folder.BACKGROUND, [self._emptiest[1]])
        manifest.seal()
        summary = Summary(View(manifest.folder))
        write_exports(manifest, summary, Pictures(summary))
        return summary.report

    def _commit(self) -> None:
        self._facts.dismissed = DismissedRecord(counts=self._counts, places=(), suggests_time_lapse=False)
        self._store.add_facts(self._facts)
        self._store.commit()

    def _add(self, burst: list[Judged]) -> EventRecord | None:
        facts, store = self._facts, self._store
        start = facts.end + PAUSE if facts.frames else 0.0
        store.add(records.GAP, *[(facts.end, start)] * bool(facts.frames))
        rows = {self._add_picture(each, start + place, place == 0): each for place, each in enumerate(burst)}
        self._emptiest = min(self._emptiest, *((each.probability, each.exposure.preview) for each in burst))
        likeliest_first = sorted(rows, key=lambda seen: -seen.probability)
        shown = [seen for seen in likeliest_first if seen.probability >= facts.settings.threshold]
        best, picture = likeliest_first[0], rows[likeliest_first[0]].exposure.picture
        share, frame = best.area / math.prod(facts.size), boxed(picture, best.box, facts.size)
        span = {"start": start, "end": start + len(burst), "box": best.box}
        label, probability = rows[best].label, rows[best].label_probability
        is_wanted = not label or is_kept(label, facts.settings.keep)
        if shown:
            self._tracks += 1
            store.add_rows(seen._replace(track=self._tracks) for seen in shown)
            crops = tuple(self._crop(seen, rows[seen]) for seen in shown[:CROPS])
            store.add(records.TRACK, TrackRecord(self._tracks, label, probability, is_wanted, crops))
        if not (shown and is_wanted):
            reason: Reason = "filtered" if shown else "empty"
            self._counts[reason] += 1
            pictures = {"picture": "", "frame": store.add_picture(frame)}
            store.add(
                records.EPISODE,
                Episode.model_validate(
                    span | pictures | {"reason": reason, "time": best.time, "share": best.probability * share}
                ),
            )
            return None
        self._events += 1
        labels = {"labels": [label], "label_probabilities": [probability]} if label else {}
        tracks = {
            "tracks": 1,
            "track_numbers": [self._tracks],
            "zones": sorted({z for seen in shown for z in seen.zones}),
        }
        own = {
            "number": self._events,
            "peak": best.time,
            "activity": share,
            "thumbnail": folder.thumbnail_name(self._events),
        }
        event = EventRecord.model_validate(span | labels | tracks | own)
        self._manifest.write(event.thumbnail, [frame])
        store.add(records.EVENT, event)
        return event.dated(Clock([self._first_anchor]))

    def _add_picture(self, judged: Judged, at: float, is_first: bool) -> Observation:
        """Returns its row, which has no track yet."""
        facts, exposure, file = self._facts, judged.exposure, judged.exposure.file
        name, when = printable(file.name), file.when and file.when + timedelta(seconds=exposure.file_time)
        # Decisions know a burst by its first file, so they hold when other pictures have been deleted.
        anchor = Anchor(at, when, name, at - exposure.file_time, fingerprint(file.path) if is_first else "")
        self._first_anchor = anchor if is_first else self._first_anchor
        self._store.add(records.ANCHOR, anchor)
        frame = exposure.frame_number, exposure.frame_rate
        self._store.add(
            records.PICTURE,
            PictureRecord(name, exposure.burst, at, judged.probability, judged.box, judged.label, *frame),
        )
        facts.frames, facts.end = facts.frames + 1, at
        left, top, width, height = box = Spot(at, *judged.box).box(facts.size)
        centre = left + width / 2, top + height / 2
        return Observation(
            facts.frames - 1, at, 0, centre, box, width * height, judged.probability, self._zones(judged)
        )

    def _zones(self, judged: Judged) -> tuple[str, ...]:
        cells = window(Spot(0, *judged.box).box(GRID))
        zones = measured_zones(self._facts.settings)
        return tuple(zone.name for zone in zones if zone_mask(zone, GRID[::-1])[cells].any())

    def _crop(self, seen: Observation, judged: Judged) -> CropRecord:
        picture = thumbnail(close_up(judged.exposure.picture, judged.box), CROP_SIDE)
        return CropRecord(seen.time, seen.box, self._store.add_picture(jpeg(picture)))


def _size(card: Card) -> tuple[int, int]:
    for file in card.files:
        with suppress(*FAULTS):
            return upright_size(file.path)
    raise SourceError(f"{card.folder}: holds no picture that can be read")
