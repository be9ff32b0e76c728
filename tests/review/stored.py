"""Results folders written from a script of who was where, so that no model need run."""

from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from bgsub_app import Settings, open_source
from bgsub_app.analysis.pictures import crop
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.outputs.video import H264Writer
from bgsub_app.results import records
from bgsub_app.results.clock import Anchor
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.origin import Origin
from bgsub_app.results.records import CropRecord, Episode, TrackRecord
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.store import Store
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.tracking.records import Doubt, Observation

SIZE, FPS = (160, 120), 10
SHAPES = {
    "person": ((10, 34), (40, 40, 220)),
    "car": ((36, 16), (230, 120, 20)),
    "moth": ((5, 5), (250,) * 3),
}


@dataclass
class Walk:
    """A rectangle that goes from `x[0]` to `x[1]` along row `y`."""

    start: float
    end: float
    shape: str = "person"
    y: int = 40
    x: tuple[int, int] = (5, 115)
    zone: str = ""

    @property
    def times(self):
        return np.arange(round(self.start * FPS), round(self.end * FPS)) / FPS

    def box(self, time):
        return round(np.interp(time, (self.start, self.end), self.x)), self.y, *SHAPES[self.shape][0]


def picture(walks, time):
    image = np.full((*SIZE[::-1], 3), 110, np.uint8)
    for walk in walks:
        if walk.start <= time < walk.end:
            left, top, width, height = walk.box(time)
            image[top : top + height, left : left + width] = SHAPES[walk.shape][1]
    return image


def film(path, walks, start=0.0, end=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with H264Writer(path, FPS) as writer:
        for time in Walk(start, end or max(walk.end for walk in walks) + 1).times:
            writer.write(picture(walks, time), time)
    return path


@contextmanager
def appending(folder):
    (manifest := Manifest(folder)).begin()
    with manifest.writing("store.sqlite"), closing(StoreWriter(folder)) as writer:
        yield writer
        writer.commit()


def store(folder, walks, source="yard.mp4", began=None, gap=1.0, anchors=(), unended=0, **report):
    """A track for each walk, numbered in that order. Walks less than `gap` seconds apart are one event.

    The last `unended` tracks have only their rows.
    """
    (folder / "thumbnails").mkdir(parents=True, exist_ok=True)
    (folder / "store.sqlite").unlink(missing_ok=True)
    groups, end = [], -np.inf
    for number, walk in sorted(enumerate(walks, 1), key=lambda each: each[1].start):
        if walk.start > end + gap:
            groups.append({})
        groups[-1][number], end = walk, max(end, walk.end)
    events = []
    for number, group in enumerate(groups, 1):
        first = next(iter(group.values()))
        peak, name = float(first.times[len(first.times) // 2]), f"thumbnails/event-{number:04}.jpg"
        (folder / name).write_bytes(jpeg(picture(walks, peak)))
        events.append(
            EventRecord(
                number=number,
                start=first.start,
                end=max(walk.end for walk in group.values()),
                peak=peak,
                activity=0.02,
                box=first.box(peak),
                tracks=len(group),
                track_numbers=tuple(group),
                zones=tuple({walk.zone for walk in group.values()} - {""}),
                thumbnail=name,
                clip=f"clips/event-{number:04}.mp4",
            )
        )
    facts = {"files": 1, "finished": True, "complete": True, "saved": (), "settings": Settings(), "fps": FPS}
    facts["recording"] = report["origin"].fingerprint if "origin" in report else Path(source).name
    stored = Report(source=str(source), size=SIZE, began=began, end=end + 1, events=events, **facts | report)
    with appending(folder) as writer:
        for number, walk in enumerate(walks, 1):
            writer.add_rows(rows_of(walk, number))
            best = walk.times[len(walk.times) // 2], walk.times[len(walk.times) // 4]
            crops = (CropRecord(time=at, box=walk.box(at), picture=close_up(writer, walk, at)) for at in best)
            if number <= len(walks) - unended:
                writer.add(records.TRACK, TrackRecord(track=number, crops=tuple(crops)))
        writer.add(records.EVENT, *events)
        writer.add(records.ANCHOR, Anchor(0, began), *anchors)
        writer.add_facts(stored)
    return stored


def rows_of(walk, number):
    for time in walk.times.tolist():
        left, top, width, height = box = walk.box(time)
        centre, zones = (left + width / 2, top + height / 2), (walk.zone,) if walk.zone else ()
        yield Observation(round(time * FPS), time, number, centre, box, width * height, 1, zones)


def close_up(writer, walk, time):
    return writer.add_picture(jpeg(crop(picture([walk], time), walk.box(time))))


def filmed(folder, video, walks, **options):
    """`store`, and the video of it."""
    with open_source(film(video, walks)) as source:
        return store(folder, walks, video, origin=Origin.of(source), **options)


def add_doubt(folder, start, end, tracks, cause="meeting"):
    with appending(folder) as writer:
        writer.add(records.DOUBT, Doubt(start, end, tuple(tracks), (50, 10, 40, 90), cause, 0.6))


def add_dismissal(folder, walk):
    with appending(folder) as writer:
        place = {
            "time": walk.start,
            "box": walk.box(walk.start),
            "picture": close_up(writer, walk, walk.start),
        }
        writer.add(records.EPISODE, Episode(reason="too_brief", start=walk.start, end=walk.end, **place))


def add_labels(folder, labels, keep=("person", "car"), probability=0.95):
    """As a run with a model gives them to its tracks."""
    stored = Store(folder).read(records.TRACK)
    with appending(folder) as writer:
        for record, label in zip(stored, labels, strict=True):
            labelled = {"label": label, "label_probability": probability, "kept": label in keep}
            writer.add(records.TRACK, replace(record, **labelled))


def night(top):
    """A batch of two cameras, either side of midnight, with six events of one track each."""
    evening = datetime(2024, 5, 10, 23, 59, 50)
    gate = [Walk(1, 3, zone="drive"), Walk(6, 12, "car", y=80), Walk(15, 16, "moth")]
    yard = [Walk(2, 4, "car"), Walk(7, 9, y=70), Walk(12, 14, zone="drive")]
    for name, walks in {"gate/a.mp4": gate, "yard/b.mp4": yard}.items():
        filmed(top / "out/results" / name, top / "videos" / name, walks, began=evening)
    return top / "out"


def store_rows(folder, rows, size, settings, **report):
    """Only these rows, in a recording that lasts as long as they do."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "store.sqlite").unlink(missing_ok=True)
    last = max(rows)
    facts = {
        "files": 1,
        "finished": True,
        "complete": True,
        "saved": (),
        "recording": "rows",
        "end": last.time,
    }
    facts |= {"fps": last.frame / last.time, "frames": last.frame + 1}
    with appending(folder) as writer:
        writer.add_rows(rows)
        writer.add(records.GAP, *report.pop("gaps", ()))
        writer.add_facts(Report(source="rows.mp4", size=size, settings=settings, **facts | report))


def box_zone(name, kind, left, right):
    """From the top of the frame to its bottom."""
    return {"name": name, "kind": kind, "points": [(left, 0), (right, 0), (right, 1), (left, 1)]}
