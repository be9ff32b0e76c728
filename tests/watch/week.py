"""A simulated week: visits, outages, restarts, a crash, midnights, and the end of summer time."""

import csv
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from bgsub_app.results.reader import Results
from tests.watch.simulation import (
    ARRIVES,
    FPS,
    VISIT_SECONDS,
    at,
    quiet,
    results_bytes,
    simulate,
    time_zone,
    visit,
)

CENTRAL_EUROPE = "CET-1CEST,M3.5.0,M10.5.0/3"
FIRST_DAY, DAYS = "2026-10-22", 7
HOUR = 3600


@dataclass
class Week:
    """`arrivals` are the true POSIX times of the visits. `faults` lists all that differs from the truth."""

    arrivals: list = field(default_factory=list)
    outages: int = 0
    frames: int = 0
    samples: list = field(default_factory=list)
    peak_bytes: int = 0
    final_bytes: int = 0
    clips: int = 0
    faults: list = field(default_factory=list)


def script(week, visits_a_day, idle_interval, sample):
    """Between visits there is one frame in `idle_interval` seconds. `sample` is called at each noon."""
    start = at(FIRST_DAY) + 60
    cut = ARRIVES + 1.6  # seconds into a visit, with the visitor still in view
    scenes = {
        start: [(start, "outage")] * 2,
        at("2026-10-22 15:10"): [*visit(at("2026-10-22 15:10"), cut), (at("2026-10-22 15:11"), "restart")],
        at("2026-10-22 23:59:57"): visit(at("2026-10-22 23:59:57")),
        at("2026-10-23 08:10"): [*visit(at("2026-10-23 08:10"), cut), (at("2026-10-23 08:11"), "outage")],
        at("2026-10-23 09:10"): [
            *visit(at("2026-10-23 09:10"), cut),
            (at("2026-10-23 09:11"), RuntimeError("x")),
        ],
        at("2026-10-23 23:50"): [(at("2026-10-23 23:50"), "restart"), *visit(at("2026-10-24 00:10"))],
        at("2026-10-25 02:40+02:00"): visit(at("2026-10-25 02:40+02:00")),
        at("2026-10-25 02:40+01:00"): visit(at("2026-10-25 02:40+01:00")),
        at("2026-10-26 23:40"): [(at("2026-10-26 23:40"), "outage"), (at("2026-10-27 00:20"), "outage")],
    }
    for day in range(DAYS):
        noon = start + (24 * day + 12) * HOUR + 45 * 60
        scenes[noon] = [(noon, sample)]
        for number in range(visits_a_day):
            begins = start + (24 * day + 24 * (number + 0.5) / visits_a_day) // 1 * HOUR + 30 * 60
            scenes[begins] = visit(begins)
    now = start
    for begins, scene in sorted(scenes.items()):
        week.arrivals += [time for time, what in scene if what == ARRIVES * FPS]
        week.outages += any(what == "outage" or isinstance(what, Exception) for _, what in scene)
        for time, what in [*quiet(now, begins - 1, idle_interval), *scene]:
            week.frames += isinstance(what, int)
            yield time, what
        now = scene[-1][0] + VISIT_SECONDS


def soak(out, cameras, visits_a_day, idle_interval, gigabytes, sample):
    """Returns the `Week` of the first camera, with the faults of all."""
    weeks = {name: Week() for name in cameras}
    first = weeks[cameras[0]]

    def measure_disk(alert):
        first.peak_bytes = max(first.peak_bytes, results_bytes(out))

    with time_zone(CENTRAL_EUROPE):
        samplers = dict.fromkeys(cameras, lambda: None) | {cameras[0]: lambda: first.samples.append(sample())}
        scripts = {name: script(weeks[name], visits_a_day, idle_interval, samplers[name]) for name in cameras}
        alerts, said = simulate(out, scripts, on_alert=measure_disk, keep_gigabytes=gigabytes)
        first.faults += [line for line in said if "overloaded" not in line]
        for name, week in weeks.items():
            own = [alert for alert in alerts if alert.camera == name]
            first.faults += [f"{name}: {fault}" for fault in faults(week, out / name, own)]
    first.final_bytes, first.clips = results_bytes(out), len(list(out.glob("*/*/clips/*")))
    return first


def faults(week, folder, alerts):
    days = sorted(path for path in folder.iterdir() if path.is_dir())
    if [day.name for day in days] != [f"2026-10-{22 + day}" for day in range(DAYS)]:
        yield f"has the folders {[day.name for day in days]}"
    stored = []
    for day in days:
        results = Results(day)
        with (day / "events.csv").open(encoding="utf-8") as table:
            rows = [int(row["event"]) for row in csv.DictReader(table)]
        if not rows == [event.number for event in results.events] == list(range(1, len(rows) + 1)):
            yield f"{day.name} numbers its events {rows}"
        tracks = [number for event in results.events for number in event.track_numbers]
        if tracks != sorted(set(tracks)) or not set(tracks) <= {track.number for track in results.tracks}:
            yield f"{day.name} numbers its tracks {tracks}"
        if not (results.report.finished and (day / "report.html").exists()):
            yield f"{day.name} is not finished"
        for event in results.events:
            stored.append(event.when.timestamp())
            off_by = stored[-1] - results.report.began.timestamp() - event.start
            local = datetime.fromtimestamp(stored[-1]).astimezone()
            if (
                abs(off_by) > 0.01
                or event.when.isoformat() != local.isoformat()
                or str(local.date()) != day.name
            ):
                yield f"{day.name} holds an event at {event.when}, {event.start} s after midnight"
    announced = [alert.time.timestamp() for alert in alerts if alert.type == "start"]
    for name, times in ("stored", stored), ("announced", announced):
        if len(times) != len(week.arrivals) or any(
            abs(a - b) > 1 for a, b in zip(times, week.arrivals, strict=True)
        ):
            yield f"{len(times)} events were {name} for {len(week.arrivals)} visits, or at other times"
    kinds = [alert.type for alert in alerts]
    if any(
        (first, second) not in (("start", "end"), ("offline", "online"))
        for first, second in zip(kinds[::2], [*kinds[1::2], ""], strict=False)
    ):
        yield f"its alerts are out of order: {kinds}"
    if Counter(kinds)["offline"] != week.outages:
        yield f"{Counter(kinds)['offline']} of {week.outages} outages were announced"
