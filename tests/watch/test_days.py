"""What a watch stores and announces, with scripted cameras."""

import gc
import shutil
import time
from collections import Counter
from threading import Event

import numpy as np
import pytest

from bgsub_app import Settings, Subtractor
from bgsub_app.results.reader import Results
from bgsub_app.settings import Line
from bgsub_app.watch import day, folders
from tests.jobs.footage import decode, read_table
from tests.watch.simulation import ARRIVES, FPS, LEAVES, at, quiet, simulate, visit
from tests.watch.week import soak

NOON = at("2026-05-10 12:00")
TODAY = "gate/2026-05-10"
LIMIT = 7_000_000  # bytes


def kinds(alerts, camera="gate"):
    return [alert.type for alert in alerts if alert.camera == camera]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")
def test_a_week_loses_and_doubles_nothing_and_keeps_to_its_limit(tmp_path):
    def live_objects():
        gc.collect()
        counts = Counter(type(each).__name__ for each in gc.get_objects())
        return [counts[name] for name in ("Step", "Frame", "Packet", "Pipeline", "Day")]

    week = soak(tmp_path, ["gate"], 1, 3 * 3600, LIMIT / 1e9, live_objects)
    assert week.faults == []
    assert (len(week.arrivals), week.outages) == (14, 4)
    assert week.final_bytes <= LIMIT
    assert 0 < week.clips < 14
    assert all(last <= first + 2 for first, last in zip(week.samples[2], week.samples[-2], strict=True))


def test_alerts_name_a_picture_and_a_clip_that_are_there_and_the_day_can_be_read_meanwhile(tmp_path):
    seen = []

    def look(alert):
        seen.append(([event.number for event in Results(alert.folder).events], alert.picture, alert.clip))

    (start, end), said = simulate(tmp_path, {"gate": visit(NOON)}, on_alert=look)
    folder = tmp_path / TODAY
    assert seen[0][:2] == seen[1][:2] == ([1], str(folder / "thumbnails/event-0001.jpg"))
    assert (start.type, end.type, end.clip, said) == (
        "start",
        "end",
        str(folder / "clips/event-0001.mp4"),
        [],
    )
    assert start.time.timestamp() == pytest.approx(NOON + ARRIVES, abs=0.5)
    assert end.time.timestamp() == pytest.approx(NOON + LEAVES, abs=0.5)
    [event] = Results(folder).events
    assert event.start == pytest.approx(12 * 3600 + ARRIVES, abs=0.5)
    first_shown = next(time for time, picture in decode(end.clip) if (picture[..., 2] > 190).any())
    assert first_shown >= 1
    assert event.clip_start + first_shown == pytest.approx(12 * 3600 + ARRIVES, abs=0.01)


def test_an_outage_ends_the_event_at_its_last_frame_without_waiting_for_the_camera(tmp_path):
    cut = visit(NOON, 3.6)
    alerts, _ = simulate(tmp_path, {"gate": [*cut, (NOON + 9, "outage")]})
    assert kinds(alerts) == ["start", "end", "offline"]
    assert [alert.time.timestamp() for alert in alerts[1:]] == pytest.approx(
        [cut[-1][0]] * 2, abs=0.01, rel=0
    )
    assert alerts[2].cause == "the connection was lost"


def test_a_camera_that_hangs_or_crashes_costs_another_nothing(tmp_path):
    other_is_done = Event()
    crash = RuntimeError("no rtsp://admin:s3cret@127.0.0.1/")
    scripts = {
        "hangs": [*quiet(NOON, NOON + 1), (NOON + 1, lambda: other_is_done.wait(300))],
        "crashes": [*quiet(NOON, NOON + 1), (NOON + 1, crash), *visit(NOON + 5)],
        "gate": [*visit(NOON), (NOON + 9, other_is_done.set)],
    }
    alerts, _ = simulate(tmp_path, scripts)
    assert (kinds(alerts), kinds(alerts, "crashes")) == (
        ["start", "end"],
        ["offline", "online", "start", "end"],
    )
    assert [alert.cause for alert in alerts if alert.cause] == [
        "RuntimeError: no rtsp://admin:***@127.0.0.1/"
    ]


def test_the_background_comes_back_after_a_restart(tmp_path):
    """A new model would take the visitor in its first frame for part of the scene."""
    in_view = visit(NOON + 60)[round(2.6 * FPS) :]
    simulate(tmp_path, {"gate": [*quiet(NOON, NOON + 4), (NOON + 5, "restart"), *in_view]})
    first = next(Results(tmp_path / TODAY).observations())
    assert first.time == pytest.approx(in_view[0][0] - NOON + 12 * 3600, abs=0.01)
    with Subtractor.load(tmp_path / "gate/background.npz") as saved:
        assert saved.background()[..., 2].max() < 160


def test_a_background_of_another_size_is_learned_anew_and_a_foreign_file_stays(tmp_path):
    for name in ("gate", "yard"):
        (tmp_path / name).mkdir()
    with Subtractor() as other:
        other.apply(np.zeros((40, 40, 3), np.uint8))
        other.save(tmp_path / "gate/background.npz")
    (tmp_path / "yard/background.npz").write_text("mine")
    alerts, said = simulate(tmp_path, {"gate": visit(NOON), "yard": visit(NOON)})
    assert kinds(alerts) == kinds(alerts, "yard") == ["start", "end"]
    assert any("learned anew" in line for line in said)
    assert (tmp_path / "yard/background.npz").read_text() == "mine"


def test_an_event_that_a_power_cut_interrupts_is_kept_and_ended_once(tmp_path):
    def cut_power():
        shutil.copytree(tmp_path / "before", tmp_path / "after", ignore=shutil.ignore_patterns(".bgsub-lock"))
        for name in ("events.csv", "tracks.csv"):
            with (tmp_path / "after" / TODAY / name).open("a") as file:
                file.write("17,")

    simulate(tmp_path / "before", {"gate": [*visit(NOON), *visit(NOON + 8, 3.8), (NOON + 12, cut_power)]})
    alerts, said = simulate(
        tmp_path / "after",
        {"gate": [*visit(NOON + 60), (NOON + 70, "restart"), *quiet(NOON + 80, NOON + 81)]},
    )
    assert ([(alert.type, alert.event) for alert in alerts], said) == (
        [("end", 2), ("start", 3), ("end", 3)],
        [],
    )
    results = Results(tmp_path / "after" / TODAY)
    assert [row["event"] for row in read_table(results.folder / "events.csv")] == ["1", "2", "3"]
    assert [event.track_numbers for event in results.events] == [(1,), (2,), (3,)]
    assert [track.number for track in results.tracks] == [1, 2, 3]
    assert all(decode(results.folder / event.clip) for event in results.events)
    assert "nothing was watched from 12:00:10 to 12:01:00" in results.report.problems


def test_other_settings_or_an_edited_table_get_a_folder_beside_the_days(tmp_path):
    simulate(tmp_path, {"gate": visit(NOON)})
    simulate(tmp_path, {"gate": visit(NOON + 60)}, Settings(min_event=0.4))
    edited = tmp_path / f"{TODAY}_2/events.csv"
    edited.write_text("my notes")
    simulate(tmp_path, {"gate": visit(NOON + 120)}, Settings(min_event=0.4))
    assert [len(Results(tmp_path / f"{TODAY}{suffix}").events) for suffix in ("", "_2", "_3")] == [1, 1, 1]
    assert edited.read_text() == "my notes"


def test_a_clock_that_was_set_back_keeps_the_tables_in_order(tmp_path):
    simulate(tmp_path, {"gate": [*visit(NOON), (NOON + 9, "restart"), *visit(NOON - 600)]})
    results = Results(tmp_path / TODAY)
    first, second = results.events
    assert first.end < second.start
    assert second.when.timestamp() == pytest.approx(NOON - 600 + ARRIVES, abs=0.5, rel=0)
    assert len(results.tracks) == 2


def test_an_endless_event_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(day, "LONGEST_EVENT_SECONDS", 5)
    to_and_fro = [*range(ARRIVES * FPS, LEAVES * FPS), *range(LEAVES * FPS - 2, ARRIVES * FPS, -1)] * 3
    script = [
        *quiet(NOON - 2, NOON),
        *((NOON + step / FPS, shot) for step, shot in enumerate(to_and_fro[:45])),
    ]
    alerts, _ = simulate(tmp_path, {"gate": script})
    assert kinds(alerts) == ["start", "end"] * 2


def test_a_long_days_page_is_made_by_another_process(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "LONG_TABLE_BYTES", 0)
    monkeypatch.setattr(folders, "remake_report", pytest.fail)
    _, said = simulate(tmp_path, {"gate": visit(NOON)})
    assert (said, (tmp_path / TODAY / "report.html").exists()) == ([], True)


def test_counts_and_what_was_set_aside_add_up_over_a_restart(tmp_path):
    def with_a_glimpse(start):
        return [*visit(start), *quiet(start + 8, start + 9), (start + 9, 15), *quiet(start + 9.2, start + 14)]

    settings = Settings(lines=[Line(name="path", points=[(0.5, 0), (0.5, 1)])])
    simulate(tmp_path, {"gate": with_a_glimpse(NOON)}, settings)
    before = Results(tmp_path / TODAY).report.dismissed.counts
    simulate(tmp_path, {"gate": with_a_glimpse(NOON + 60)}, settings)
    results = Results(tmp_path / TODAY)
    assert sum(results.report.dismissed.counts.values()) == 2 * sum(before.values()) > 0
    assert [row["track"] for row in read_table(results.folder / "crossings.csv")] == ["1", "2"]
    assert [row["track"] for row in read_table(results.folder / "objects.csv")] == ["1", "2"]
    assert results.report.gaps == [pytest.approx((12 * 3600 + 13.8, 12 * 3600 + 60))]
