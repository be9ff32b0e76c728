import math
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

from bgsub_app import Frame, Pipeline, Settings, Zone, job, open_source
from bgsub_app.pipeline import warm_start
from tests.jobs.footage import analyse, crossing, frames, steady, write_video

ROOM = Path(__file__).parents[3] / "shared/data/clips/room.mp4"
VISITS = [(6.0, 20.2), (22.7, 45.3), (50.2, 70.1), (74.5, 87.4), (92.1, 120.2), (123.5, 136.6)]


def spans(events):
    return np.array([(event.start, event.end) for event in events])


@pytest.mark.parametrize("size", [(320, 240), (1280, 720)])
def test_centroids_are_within_two_pixels_and_no_identity_switches(size):
    paths = [
        crossing(1, 5, y=0.2, radius=0.03),
        lambda now: (0.9 - 0.2 * (now - 1), 0.34, 0.025) if 1 <= now < 5 else None,
        lambda now: (
            (0.5 + 0.3 * math.cos(now * 1.5), 0.7 + 0.15 * math.sin(now * 1.5), 0.035) if now >= 1 else None
        ),
    ]
    sightings, _ = analyse(frames(paths, steady(5, 20), size))
    pairs = Counter()
    for seen in sightings:
        errors = [math.dist(seen.centroid, np.multiply(path(seen.time)[:2], size)) for path in paths]
        assert min(errors) < 2
        pairs[seen.track, np.argmin(errors)] += 1
    assert list(pairs.values()) == [80, 80, 80]


def test_event_times_are_right_at_a_variable_frame_rate(tmp_path):
    times = np.concatenate([np.arange(0, 4, 0.04), np.arange(4, 12, 0.25), np.arange(12, 17, 0.1)])
    video = write_video(tmp_path / "phone.mp4", [crossing(1, 3), crossing(6, 10), crossing(13, 15)], times)
    with open_source(video) as source:
        _, events = analyse(source)
    np.testing.assert_allclose(spans(events), [(1, 3), (6, 10), (13, 15)], atol=0.11)


@pytest.mark.parametrize(
    "gain",
    [
        pytest.param(lambda now: 1.0 if now < 4 else 1.6, id="lamp"),
        pytest.param(lambda now: np.interp(now, (3, 5, 7, 8), (1, 0.55, 0.55, 1.1)), id="cloud"),
        pytest.param(lambda now: 1 + 0.15 * math.sin(now * 3), id="hunting exposure"),
    ],
)
def test_changes_of_light_alone_give_no_event(gain):
    assert analyse(frames([], steady(12), (320, 240), gain))[1] == []


def test_a_small_animal_makes_an_event():
    _, events = analyse(frames([crossing(2, 8, radius=0.006)], steady(10, 15), (640, 360)))
    np.testing.assert_allclose(spans(events), [(2, 8)], atol=0.2)


def test_zones_choose_what_counts_and_are_named_in_events():
    def band(name, kind, top, bottom):
        return Zone(name=name, kind=kind, points=((0, top), (1, top), (1, bottom), (0, bottom)))

    zones = band("path", "watch", 0, 0.35), band("lawn", "watch", 0.35, 0.65), band("flag", "ignore", 0.65, 1)
    paths = [crossing(1, 3, y=0.2), crossing(5, 7, y=0.85), crossing(9, 11, y=0.5)]
    _, events = analyse(frames(paths, steady(12)), Settings(zones=zones))
    assert [(round(event.start), event.zones) for event in events] == [(1, ("path",)), (9, ("lawn",))]


def test_a_change_of_settings_acts_on_the_next_frame():
    with Pipeline() as pipeline:
        video = frames([crossing(1, 4)], steady(4))
        assert [pipeline.process(next(video)) for _ in range(25)][-1].objects
        pipeline.settings = pipeline.settings.replace(min_area=0.2)
        assert not pipeline.process(next(video)).objects


def test_going_back_in_time_ends_the_event():
    video = list(frames([crossing(1, 4)], steady(3)))
    with Pipeline() as pipeline:
        assert [pipeline.process(frame) for frame in video][-1].ongoing.number == 1
        step = pipeline.process(video[0])
    assert (spans(step.events).tolist(), step.ongoing) == ([[1, 2.9]], None)


def test_a_warm_start_finds_what_is_there_from_the_first_frame(tmp_path):
    video = write_video(tmp_path / "busy.mp4", [crossing(0, 6)], steady(6))
    with open_source(video) as source, Pipeline() as pipeline:
        warm_start(pipeline.subtractor, source)
        step = pipeline.process(next(source))
    assert step.frame.index == 0
    assert step.result.mask[60, 16] == 255


@pytest.mark.xfail(strict=True, reason="what has never moved is taken for a change in place")
def test_a_soft_edged_animal_that_rests_in_every_sample_is_not_learned():
    ground = cv2.resize(np.random.default_rng(0).integers(8, 22, (20, 20), np.uint8), (120, 120))
    y, x = np.indices(ground.shape)
    fly = (170 * np.exp(-(((x - 60) / 11) ** 2) - ((y - 60) / 4.5) ** 2)).astype(np.uint8)
    with Pipeline() as pipeline:
        pipeline.subtractor.warm_start([ground + fly] * 16, [ground] * 3, [ground + fly] * 16)
        steps = [pipeline.process(Frame(ground + fly, index, index / 10)) for index in range(200)]
    assert [seen.centroid for seen in steps[-1].objects] == [pytest.approx((60, 60), abs=2)]


@pytest.mark.skipif(not ROOM.exists(), reason="needs ../shared/data/clips/room.mp4")
def test_the_room_has_six_visits_each_with_one_main_track():
    with open_source(ROOM) as source:
        sightings, events = analyse(source)
    np.testing.assert_allclose(spans(events), VISITS, atol=2)
    for start, end in VISITS:
        tracks = Counter(seen.track for seen in sightings if start <= seen.time <= end)
        assert max(tracks.values()) / source.fps > 0.8 * (end - start)


@pytest.mark.skipif(not ROOM.exists(), reason="needs ../shared/data/clips")
@pytest.mark.parametrize(("name", "events", "tracks"), [("room.mp4", 6, 6), ("carpark.mp4", 3, 4)])
def test_a_full_pass_of_real_footage_agrees_with_a_sampled_one(tmp_path, name, events, tracks):
    distances = []
    for out, save in ("sampled", ()), ("full", ("masks",)):
        job.run(ROOM.with_name(name), tmp_path / out, options=job.Options(save=save))
        results = job.Results(tmp_path / out)
        distances.append([each.distance for each in results.measures.objects])
        assert (len(results.events), len(distances[-1])) == (events, tracks)
    np.testing.assert_allclose(*distances, rtol=0.04)
