"""Results folders written from a script of who was where, so that no model need run."""

import json
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from bgsub_app import Settings, open_source
from bgsub_app.analysis.pictures import crop
from bgsub_app.analysis.tracks import Crop, Track
from bgsub_app.outputs.video import H264Writer
from bgsub_app.results.appending import json_line
from bgsub_app.results.journal import TrackRecord
from bgsub_app.results.origin import Origin
from bgsub_app.results.pages import jpeg
from bgsub_app.results.report import EventRecord, Report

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


def store(folder, walks, source="yard.mp4", began=None, gap=1.0, **report):
    """A track for each walk, numbered in that order. Walks less than `gap` seconds apart are one event."""
    (folder / "thumbnails").mkdir(parents=True, exist_ok=True)
    rows, records = [], []
    for number, walk in enumerate(walks, 1):
        times = walk.times.tolist()
        for time in times:
            left, top, width, height = walk.box(time)
            centre = left + width / 2, top + height / 2
            rows.append(
                (round(time * FPS), time, number, *centre, *walk.box(time), width * height, 1, walk.zone)
            )
        best = times[len(times) // 2], times[len(times) // 4]
        crops = tuple(Crop(at, walk.box(at), crop(picture([walk], at), walk.box(at))) for at in best)
        zones = (walk.zone,) if walk.zone else ()
        track = Track(number, times[0], times[-1], np.empty((0, 3)), crops, zones, len(times))
        records.append(json_line(TrackRecord.of(track)))
    lines = ["frame,time,track,x,y,left,top,width,height,area,probability,zones"]
    lines += [",".join(map(str, row)) for row in sorted(rows)]
    (folder / "tracks.csv").write_bytes("".join(f"{line}\r\n" for line in lines).encode())
    (folder / "tracks.jsonl").write_bytes(b"".join(records))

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
                when=began and began + timedelta(seconds=first.start),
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
    stored = Report(
        source=str(source),
        size=SIZE,
        began=began,
        end=end + 1,
        tracks=len(walks),
        events=events,
        **facts | report,
    )
    stored.save(folder / "report.json")
    (folder / "journal.jsonl").write_bytes(b"")  # last, as a run ends it
    return stored


def filmed(folder, video, walks, **options):
    """`store`, and the video of it."""
    with open_source(film(video, walks)) as source:
        return store(folder, walks, video, origin=Origin.of(source), **options)


def add_doubt(folder, start, end, tracks, cause="meeting"):
    numbers = " | ".join(map(str, tracks))
    (folder / "doubts.csv").write_text(
        f"start,end,tracks,left,top,width,height,cause,probability\n{start},{end},{numbers},50,10,40,90,{cause},0.6\n"
    )


def add_dismissal(folder, walk):
    box, time = walk.box(walk.start), walk.start
    picture_text = urlsafe_b64encode(jpeg(crop(picture([walk], time), box))).decode()
    line = {
        "reason": "too_brief",
        "start": time,
        "end": walk.end,
        "time": time,
        "box": box,
        "jpeg": picture_text,
    }
    (folder / "dismissed.jsonl").write_text(f"{json.dumps(line)}\n")


def add_labels(folder, labels, keep=("person", "car")):
    """As a run with a model gives them to its tracks."""
    records = map(json.loads, (folder / "tracks.jsonl").read_text().splitlines())
    labelled = (
        record | {"label": label, "label_probability": 0.95, "kept": label in keep}
        for record, label in zip(records, labels, strict=True)
    )
    (folder / "tracks.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in labelled))


def night(top):
    """A batch of two cameras, either side of midnight, with six events of one track each."""
    evening = datetime(2024, 5, 10, 23, 59, 50)
    gate = [Walk(1, 3, zone="drive"), Walk(6, 12, "car", y=80), Walk(15, 16, "moth")]
    yard = [Walk(2, 4, "car"), Walk(7, 9, y=70), Walk(12, 14, zone="drive")]
    for name, walks in {"gate/a.mp4": gate, "yard/b.mp4": yard}.items():
        filmed(top / "out/results" / name, top / "videos" / name, walks, began=evening)
    return top / "out"
