"""From a video with exact truth to the tables."""

import cmath
import shutil

import cv2
import numpy as np
import pytest

from bgsub_app import Settings, job
from bgsub_app.tracking.records import Doubt
from tests.jobs.footage import SIZE, crossing, read_report, read_table, steady, write_video

SECONDS = 14
ARENA = """
[calibration]
points = [[0.1, 0.5], [0.9, 0.5]]
length = 40
unit = "cm"

[[zones]]
name = "centre"
kind = "measure"
points = [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]]
"""
ROAD = Settings(lines=[{"name": "road", "points": [(0.5, 0), (0.5, 1)]}])


def mouse(now):
    """In pixels: across the arena, a rest, half a circle, and into the centre to stay."""
    if 5.5 < now < 8.5:
        return 80 + 60j + 45 * cmath.exp(1j * np.pi * (now - 5.5) / 3)
    times, places = (
        (0, 3, 5.5, 8.5, 10, 12, 14),
        (20 + 20j, 125 + 60j, 125 + 60j, 35 + 60j, 90 + 50j, 90 + 50j, 130 + 20j),
    )
    return complex(np.interp(now, times, places))


@pytest.mark.parametrize("fps", [10, 60])
def test_distance_and_zone_time_are_within_two_percent(bgsub, tmp_path, fps):
    times = np.append(steady(SECONDS, fps), SECONDS)
    video = write_video(
        tmp_path / "arena.mp4", [lambda now: (mouse(now).real / 160, mouse(now).imag / 120, 0.04)], times
    )
    (tmp_path / "arena.toml").write_text(ARENA)
    out = tmp_path / "out"
    assert (
        bgsub("run", video, "--out", out, "--settings", tmp_path / "arena.toml", "--bin-seconds", 5)[0] == 0
    )

    path = np.array([mouse(now) for now in steady(SECONDS, 1000)]) + 0.5 + 0.5j
    is_inside = (abs(path.real - 80) < 32) & (abs(path.imag - 60) < 24)
    steps = np.abs(np.diff(path)) * 40 / 128
    [animal], [centre] = read_table(out / "objects.csv"), read_table(out / "zones.csv")
    assert (float(animal["distance"]), animal["unit"]) == (pytest.approx(steps.sum(), rel=0.02), "cm")
    assert float(animal["mean_speed"]) == pytest.approx(steps.sum() / SECONDS, rel=0.02)
    assert float(animal["still_seconds"]) == pytest.approx(4.5, abs=0.25)
    assert animal["freezing_bouts"] == centre["entries"] == "2"
    assert float(centre["seconds"]) == pytest.approx(is_inside.sum() / 1000, rel=0.02)
    assert float(centre["first_entry"]) == pytest.approx(is_inside.argmax() / 1000, abs=0.05)
    by_time = [float(row["distance"]) for row in read_table(out / "objects_by_time.csv")]
    assert by_time == pytest.approx(np.add.reduceat(steps, [0, 5000, 10_000]), rel=0.04)


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    """A red disc goes right at 2 s, and a blue one left at 5.2 s."""
    top = tmp_path_factory.mktemp("road")
    paths = [crossing(1, 3, y=0.3), lambda now: crossing(4.2, 6.2, y=0.7)(10.4 - now)]
    job.run(write_video(top / "road.mp4", paths, steady(7)), top / "out", ROAD, job.Options(save=("mot",)))
    return top


def colors(picture):
    blue, _, red = cv2.split(cv2.imread(str(picture)).astype(int))
    green = cv2.imread(str(picture))[..., 1]
    is_dark = green < 150
    return {
        name
        for name, excess in (("red", red - blue), ("blue", blue - red))
        if (is_dark & (excess > 120)).sum() > 2500
    }


def test_each_crossing_has_a_row_and_a_picture_of_its_object(road):
    rows = read_table(road / "out/crossings.csv")
    assert [(row["line"], row["direction"], row["track"]) for row in rows] == [
        ("road", "right", "1"),
        ("road", "left", "2"),
    ]
    assert [float(row["time"]) for row in rows] == pytest.approx([2, 5.2], abs=0.05)
    assert [colors(road / "out" / row["picture"]) for row in rows] == [{"red"}, {"blue"}]
    assert all(row["picture"].startswith("crossings/frame-") for row in rows)
    page = (road / "out/report.html").read_text(encoding="utf-8")
    assert page.index('id="counts"') < page.index('id="activity"') < page.index('id="crossings"')


def test_a_new_line_gets_its_counts_and_pictures_without_the_video(bgsub, road, tmp_path):
    out, settings = shutil.copytree(road / "out", tmp_path / "out"), tmp_path / "new.toml"
    before = (out / "crossings.csv").read_bytes()
    gate = {"name": "gate", "directions": ("out", "in"), "points": [(0.7, 0), (0.7, 1)]}
    Settings(lines=[gate], min_area=0.1).save(settings)
    status, printed = bgsub("report", out, "--settings", settings, "--bin-seconds", 3)
    assert (status, "gate: 1 out, 1 in" in printed.err) == (0, True)
    assert "Only a new run applies: min_area\n" in printed.err
    assert bgsub("report", out)[0] == 0  # the new settings hold
    rows = read_table(out / "crossings.csv")
    assert [float(row["time"]) for row in rows] == pytest.approx([2.5, 4.7], abs=0.05)
    assert [colors(out / row["picture"]) for row in rows] == [{"red"}, {"blue"}]
    counts = [
        (row["start"], row["direction"]) for row in read_table(out / "counts.csv") if row["count"] == "1"
    ]
    assert counts == [("0.0", "in"), ("3.0", "out")]
    assert read_report(out)["settings"]["lines"][0]["name"] == "road"

    ROAD.save(settings)
    bgsub("report", out, "--settings", settings)
    assert (out / "crossings.csv").read_bytes() == before
    assert not list(out.glob("crossings/reconstructed*"))


def test_mot_counts_frames_and_pixels_from_one(road):
    rows = [
        [int(row[key]) for key in ("frame", "track", "left", "top", "width", "height")]
        for row in read_table(road / "out/tracks.csv")
    ]
    mot = np.loadtxt(road / "out/mot.txt", delimiter=",")
    assert mot.shape[1] == 10
    assert np.array_equal(mot[:, :6], np.add(rows, (1, 0, 1, 1, 0, 0)))


def test_every_file_follows_the_repair(road, tmp_path, monkeypatch):
    class Joining:
        def __init__(self, *_):
            self.count, self.doubts = 1, [Doubt(2.9, 4.3, (1,), (1, 2, 3, 4), "gap", 0.25)]

        def number(self, track, time):
            return 1

        def apply(self, observations):
            return (seen._replace(track=1, guessed=2 < seen.time < 2.55) for seen in observations)

    monkeypatch.setattr("bgsub_app.tracking.repair.Repair", Joining)
    report = job.run(road / "road.mp4", tmp_path, ROAD)
    results = job.Results(tmp_path)
    [track], [row] = results.tracks, read_table(tmp_path / "objects.csv")
    assert (report.tracks, results.report.tracks, len(track.crops), track.frames) == (
        1,
        1,
        3,
        len(track.path) - 5,
    )
    assert [event["track_numbers"] for event in read_table(tmp_path / "events.csv")] == ["1"]
    assert (row["doubts"], float(row["guessed_seconds"])) == ("1", pytest.approx(0.5 + 1.4, abs=0.11))
    assert [row["track"] for row in read_table(tmp_path / "crossings.csv")] == ["1", "1"]
    assert "1 moment at which" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_gap_in_the_recording_has_no_counts_of_zero(tmp_path):
    video = write_video(tmp_path / "gap.mp4", [crossing(1, 3)], [*steady(4), *(40 + steady(1))], SIZE)
    assert job.run(video, tmp_path, ROAD.replace(bin_seconds=10)).gaps == [(3.9, 40)]
    rows = [(row["bin"], row["seconds"], row["count"]) for row in read_table(tmp_path / "counts.csv")]
    assert rows == [("1", "3.9", "0"), ("1", "3.9", "1"), ("5", "0.9", "0"), ("5", "0.9", "0")]
