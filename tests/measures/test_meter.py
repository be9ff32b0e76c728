"""Measures of paths whose truth is known exactly."""

import cmath
import math
import pickle
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from bgsub_app.measures import LiveMeasures, measure
from bgsub_app.measures.geometry import depth_in
from bgsub_app.results.exports.snapshots import SnapshotTaker
from bgsub_app.settings import Settings, Zone
from bgsub_app.tracking.records import Observation

SIZE = (640, 480)
ROAD = {"name": "road", "points": [(0.25, 0.5), (0.75, 0.5)]}
CENTRE = {
    "name": "centre",
    "kind": "measure",
    "points": [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)],
}


def observed(path, seconds, fps=25, noise=0.0, box=lambda now: (30, 20), track=1):
    """`path` gives x + yj in pixels from the frame's corner, or None while the object is unseen."""
    jitter = np.random.default_rng(0).normal(0, noise, (round(seconds * fps) + 1, 2))
    for frame, (across, down) in enumerate(jitter.tolist()):
        if (place := path(frame / fps)) is not None:
            x, y, (width, height) = place.real - 0.5 + across, place.imag - 0.5 + down, box(frame / fps)
            bounds = round(x + 0.5 - width / 2), round(y + 0.5 - height / 2), width, height
            yield Observation(frame, frame / fps, track, (x, y), bounds, width * height, 1.0, ())


def through(*stops):
    """Straight between (time, place) pairs."""
    return lambda now: complex(np.interp(now, *zip(*stops, strict=True)))


def measured(observations, **settings):
    return measure(observations, Settings(**settings), SIZE)


@pytest.mark.parametrize("fps", [10, 25, 60, 200])
@pytest.mark.parametrize(
    ("path", "truth"),
    [
        (lambda now: 320 + 240j + 150 * cmath.exp(0.8j * now), 2400),
        (lambda now: 320 + 240j + 40 * cmath.exp(1.5j * now), 1200),
        (lambda now: 100 + 240j + 100 * abs(now % 8 - 4), 2000),
        (lambda now: 100 + 240j + 100 * abs(now % 2 - 1), 2000),
        (lambda now: 100 + 240j + 3 * now, 60),
        (through((0, 50 + 50j), (3, 350 + 50j), (12, 350 + 50j), (16, 350 + 450j)), 700),
    ],
    ids=["circle", "tight circle", "to and fro", "sharp turns", "creeping", "with rests"],
)
def test_distance_follows_neither_jitter_nor_frame_rate(path, truth, fps):
    [animal] = measured(observed(path, 20, fps, noise=0.4)).objects
    assert animal.distance == pytest.approx(truth, rel=0.02)
    assert animal.mean_speed == pytest.approx(truth / 20, rel=0.02)


@pytest.mark.parametrize("anchor", ["centre", "bottom"])
@pytest.mark.parametrize("way", [1, -1, 1j, -1j])
def test_a_car_that_passes_through_keeps_its_speed_while_the_edge_cuts_it(way, anchor):
    def cut(seen):
        corner = np.clip(seen.box[:2], 0, SIZE)
        sides = np.clip(np.add(seen.box[:2], seen.box[2:]), 0, SIZE) - corner
        if 0 < sides[0] < 30:  # a bumper
            sides[1] -= 30
        return seen._replace(centroid=tuple(corner + sides / 2 - 0.5), box=(*corner, *sides))

    passage = map(cut, observed(lambda now: 320 + 240j + way * 200 * (now - 3), 6, box=lambda _: (130, 90)))
    everywhere = CENTRE | {"points": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    [car] = measured(
        (seen for seen in passage if all(seen.box[2:])), anchor=anchor, zones=[everywhere]
    ).objects
    assert car.mean_speed == pytest.approx(200, rel=0.02)
    assert car.zones["centre"].seconds == pytest.approx(car.seconds)


def test_a_mask_that_flickers_for_single_frames_adds_no_distance():
    [animal] = measured(
        observed(lambda now: 99 + 20j * now + 10 * (round(60 * now) % 50 == 25), 20, 60)
    ).objects
    assert animal.distance == pytest.approx(400, rel=0.02)


@pytest.mark.parametrize("fps", [10, 60])
def test_a_resting_animal_travels_nothing(fps):
    [animal] = measured(observed(lambda now: 99 + 99j, 120, fps, noise=0.5)).objects
    assert (animal.distance, animal.freezing_bouts) == (0, 1)
    assert animal.still_seconds == animal.freezing_seconds == pytest.approx(120)


@pytest.mark.parametrize("fps", [10, 60])
def test_freezing_is_stillness_that_lasts_and_keeps_its_shape(fps):
    path = through((0, 50), (2, 250), (7, 250), (8, 350), (8.5, 350), (9.5, 450), (29.5, 450), (30.5, 550))

    def box(now):
        return (30, round(20 + 8 * math.sin(7 * now))) if 12 < now < 20 else (30, 20)

    [animal] = measured(observed(lambda now: path(now) + 99j, 30.5, fps, 0.3, box)).objects
    assert animal.still_seconds == pytest.approx(25.5, rel=0.02)
    assert (animal.freezing_bouts, animal.freezing_seconds) == (3, pytest.approx(17, abs=0.6))


@pytest.mark.parametrize("fps", [2, 10, 60])
def test_zone_time_goes_by_the_centre_and_bins_add_up(fps):
    path = through((0, 0 + 240j), (6, 600 + 240j), (12, 0 + 240j))
    dish = {"name": "dish", "kind": "measure", "shape": "circle", "points": [(0.5, 0.5), (0.5, 0.25)]}
    hedge = CENTRE | {"name": "hedge", "kind": "ignore"}
    [animal] = measured(observed(path, 12, fps), zones=[CENTRE, dish, hedge], bin_seconds=5).objects
    assert animal.zones == {"centre": pytest.approx((6.4, 2, 1.6)), "dish": pytest.approx((4.8, 2, 2))}
    parts = list(animal.bins.values())
    assert [(part.start, part.end) for part in parts] == [(0, 5), (5, 10), (10, 12)]
    assert [part.distance for part in parts] == pytest.approx([500, 500, 200], rel=0.02)
    assert [part.zones["centre"][:2] for part in parts] == [
        pytest.approx(each) for each in [(3.2, 1), (2.8, 1), (0.4, 0)]
    ]


def test_resting_on_a_border_is_one_entry():
    path = through((0, 50 + 240j), (1, 160 + 240j), (100, 160 + 240j), (101, 300 + 240j))
    assert measured(observed(path, 101, noise=0.5), zones=[CENTRE]).zones["centre"].entries == 1


def test_depth_in_a_concave_zone_agrees_with_opencv():
    random = np.random.default_rng(0)
    zone = Zone(name="a", points=[(0.1, 0.1), (0.9, 0.1), (0.9, 0.1), (0.5, 0.4), (0.8, 0.9), (0.1, 0.9)])
    points, outline = random.uniform(0, 480, (300, 2)), np.float32(zone.points) * np.float32(SIZE) - 0.5
    expected = [cv2.pointPolygonTest(outline, point, True) for point in points.tolist()]
    assert depth_in(zone, SIZE, points @ (1, 1j)) == pytest.approx(expected, abs=1e-3)


def test_two_points_give_real_units_in_any_direction():
    scale = {"points": [(0, 0), (1, 1)], "length": 80, "unit": "cm"}
    measures = measured(observed(lambda now: 99 + 100j * now, 4), calibration=scale)
    assert (measures.unit, measures.objects[0].distance) == ("cm", pytest.approx(40))


def test_four_points_undo_an_oblique_view():
    def seen_at(x, depth):  # by a camera 5 m up, with the horizon at row 60
        return complex(320 + 600 * x / depth, 60 + 3000 / depth)

    corners = [(-3, 10), (3, 10), (3, 30), (-3, 30)]
    shares = [(place.real / 640, place.imag / 480) for place in (seen_at(*each) for each in corners)]
    ground = {"points": shares, "ground": np.add(corners, 5_400_000.3).tolist(), "unit": "m"}

    def centre(now):  # of an object 20 pixels tall
        return seen_at(1, 8 + 3 * now) - 10j

    [car] = measured(observed(centre, 10), calibration=ground, anchor="bottom").objects
    assert car.mean_speed == pytest.approx(3, rel=0.01)
    [bird] = measured(observed(lambda now: 40j + 50 * now, 4), calibration=ground).objects
    assert bird.distance == 0


@pytest.mark.parametrize(
    ("stops", "expected"),
    [
        ([(0, 300 + 140j), (4, 300 + 340j)], [(2, "down")]),
        ([(0, 300 + 340j), (2, 300 + 140j), (4, 300 + 340j)], [(1, "up"), (3, "down")]),
        ([(0, 100 + 140j), (4, 100 + 340j)], []),
        ([(0, 300 + 140j), (1, 300 + 240j), (3, 300 + 240j), (4, 300 + 340j)], [(3, "down")]),
        ([(0, 300 + 140j), (1, 300 + 240j), (3, 300 + 240j), (4, 300 + 140j)], []),
        ([(0, 300 + 240j), (4, 400 + 240j)], []),
        ([(0, 300 + 44j), (4, 300 + 244j)], [(3.92, "down")]),
    ],
    ids=["across", "and back", "past its end", "waits on it", "turns on it", "along it", "ends just beyond"],
)
def test_crossings(stops, expected):
    measures = measured(observed(through(*stops), 4, noise=0.7), lines=[ROAD])
    assert [each.direction for each in measures.crossings] == [way for _, way in expected]
    assert [each.time for each in measures.crossings] == pytest.approx([t for t, _ in expected], abs=0.25)
    assert sum(measures.counts.values()) == len(expected)


def test_an_unseen_stretch_is_a_guess_and_a_gap_in_the_recording_is_left_out():
    rows = list(observed(lambda now: None if 1 < now < 3 else 300 + 140j + 50j * now, 4))
    hidden = measured(rows, lines=[ROAD])
    assert (hidden.objects[0].distance, hidden.objects[0].guessed_seconds) == pytest.approx((200, 2))
    assert len(hidden.crossings) == 1
    cut = measure(rows, Settings(lines=[ROAD]), SIZE, gaps=[(1, 3)])
    assert (cut.objects[0].distance, cut.objects[0].seconds, cut.crossings) == (pytest.approx(100), 2, ())


def test_a_track_of_one_frame_measures_nothing():
    [speck] = measured(observed(lambda now: 320 + 240j, 0), zones=[CENTRE]).objects
    assert (speck.seconds, speck.distance, speck.mean_speed) == (0, 0, 0)


def step(seen, settings, ended=()):
    sighting = SimpleNamespace(**seen._asdict(), kept=True)
    tracks = [SimpleNamespace(number=number, kept=True) for number in ended]
    return SimpleNamespace(
        settings=settings, frame=seen, result=SimpleNamespace(size=SIZE), sightings=[sighting], tracks=tracks
    )


def test_live_totals_are_those_of_the_recording_and_follow_the_settings():
    rows = list(observed(lambda now: 320 + 240j + 130 * cmath.exp(1j * now), 90, noise=0.4))
    settings, live = Settings(zones=[CENTRE], lines=[ROAD]), LiveMeasures()
    for seen in rows:
        live.update(step(seen, settings))
        if seen.frame % 300 == 0:
            live.summary()
    summary, whole = live.summary(), measure(rows, settings, SIZE)
    assert (summary.counts, summary.zones) == (whole.counts, whole.zones)
    assert summary.objects[0].distance == whole.objects[0].distance
    assert summary.counts["road", "up"] == 14
    live.update(step(rows[-1], settings.replace(prior=0.1)))
    assert live.summary().counts == whole.counts
    live.update(step(rows[-1], settings.replace(zones=())))
    assert not any(live.summary().counts.values())


def test_a_track_that_crossed_thrice_before_it_was_confirmed_gets_its_snapshots():
    rows = observed(lambda now: 300 + 240j - 60j * math.cos(now), 3 * math.pi)
    late = SimpleNamespace(
        sightings=[SimpleNamespace(**seen._asdict(), kept=True, label=None) for seen in rows],
        frame=SimpleNamespace(index=0, picture=np.zeros((480, 640), np.uint16)),
    )
    snapshots = SnapshotTaker(Settings(lines=[ROAD]), SIZE).update(late)
    assert [each.crossing.direction for each in snapshots] == ["down", "up", "down"]


def test_live_memory_does_not_grow(monkeypatch):
    monkeypatch.setattr("bgsub_app.measures.track.PIECE", 51)
    settings, live, used = Settings(zones=[CENTRE], lines=[ROAD], bin_seconds=1), LiveMeasures(), []
    for seen in observed(lambda now: 320 + 240j + 130 * cmath.exp(1j * now), 1500, fps=1):
        visitor = 2 + seen.frame // 10
        live.update(step(seen, settings))
        live.update(step(seen._replace(track=visitor), settings, [visitor] * (seen.frame % 10 == 9)))
        if seen.frame in (490, 1490):
            used.append(len(pickle.dumps(live)))
    assert used[1] - used[0] < 300
