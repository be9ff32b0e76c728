from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest

from bgsub_app import Settings
from bgsub_app.analysis.pictures import window
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.analysis.tracks import PATH_POINTS, TrackedObject, TrackHistory
from bgsub_app.tracking.inputs import MaskedFrame
from bgsub_app.tracking.networks import Perceptron, built_in
from bgsub_app.tracking.segmentation import segment
from tests.analysis.drawn import result_of

FPS = 25
BLANK = np.zeros((360, 640), np.uint8)
COAT = cv2.resize(np.random.default_rng(0).integers(120, 220, (60, 110), np.uint8), BLANK.shape[::-1])


def block(x, y, width=20, height=None):
    height = height or width
    return Region(
        (round(x - width / 2), round(y - height / 2), width, height), (x, y), width * height, 1.0, ()
    )


def painted(regions, shows):
    """A picture in which each region has a coat that moves with it, and its posterior."""
    image, posterior = np.full_like(BLANK, 60), np.zeros(BLANK.shape, np.float32)
    for region in regions:
        left, top, width, height = region.box
        where = window(region.box)
        image[where] = COAT[max(-top, 0) : height, max(-left, 0) : width][
            : len(image[where]), : image[where].shape[1]
        ]
        posterior[where] = region.probability
    return image if shows else BLANK, posterior


def follow(regions_at, frames, gap=1.0, fps=FPS, networks=None, shows=True):
    """Each track's sightings. Unless it `shows`, a region is only in the mask."""
    tracker, tracks = Tracker(networks), {}
    settings = Settings(track_gap=gap)
    for frame in range(frames):
        image, posterior = painted(regions_at(frame), shows)
        working = MaskedFrame(frame, frame / fps, 1 / fps, image, result := result_of(image, posterior))
        for seen in tracker.update(segment(result, settings), working, settings).observations:
            tracks.setdefault(seen.track, []).append(seen)
    return list(tracks.values())


def middle(seen):
    """As `block` takes it: pixels' centres are whole numbers."""
    return seen.centroid[0] + 0.5, seen.centroid[1] + 0.5


def history_of(*views):
    history = TrackHistory(1, 0, BLANK.shape[::-1], built_in())
    for time, region in views:
        history.add(TrackedObject(*astuple(region), 1, 0, time, 0, ()))
    return history


def test_a_track_is_reported_from_its_very_first_frame():
    [track] = follow(lambda n: [block(50 + 3 * n, 100)] * (n >= 10), 60)
    assert [seen.frame for seen in track] == list(range(10, 60))
    assert {seen.since for seen in track} == {10 / FPS}


@pytest.mark.parametrize(("hidden", "tracks"), [(20, 1), (30, 2)])
def test_a_track_outlasts_a_gap_up_to_the_setting(hidden, tracks):
    assert len(follow(lambda n: [block(50 + 4 * n, 100)] * (not 40 <= n < 40 + hidden), 120)) == tracks


def test_a_track_outlasts_a_long_rest():
    [track] = follow(lambda n: [block(50 + 4 * (min(n, 30) + max(n - 500, 0)), 100)], 560)
    assert len(track) == 560


def test_an_object_that_stops_while_hidden_keeps_its_track():
    assert len(follow(lambda n: [block(50 + 6 * min(n, 40), 100)] * (not 40 < n < 60), 140)) == 1


def test_objects_that_pass_closely_keep_their_numbers():
    tracks = follow(lambda n: [block(20 + 6 * n, 100), block(620 - 6 * n, 122)][:: (-1) ** n], 100)
    assert sorted({middle(seen)[1] for seen in track} for track in tracks) == [{100}, {122}]


def test_objects_that_merge_for_a_moment_come_out_as_they_went_in():
    def regions(n):
        left, right = 20 + 4 * n, 420 - 4 * n
        if abs(left - right) <= 20:
            return [block(220, 101, 20 + abs(left - right), 22)]
        return [block(left, 100), block(right, 102)]

    ends = [(middle(track[0])[1], middle(track[-1])[1]) for track in follow(regions, 100)]
    assert sorted(ends) == [(100, 100), (102, 102)]


def test_a_figure_that_falls_into_pieces_stays_one_object():
    def regions(n):
        x = 50 + 3 * n
        return [block(x, 165, 40, 70), block(x, 110, 40, 20)] if 30 <= n < 120 else [block(x, 150, 40, 100)]

    [track] = follow(regions, 150)
    assert {seen.box[3] for seen in track} == {100}


def test_a_car_that_passes_behind_a_post_stays_one_object():
    def regions(n):
        spans = (4 * n, min(4 * n + 80, 300)), (max(4 * n, 312), 4 * n + 80)
        return [block((left + right) / 2, 200, right - left, 40) for left, right in spans if right > left]

    [track] = follow(regions, 120)
    assert len(track) == 120


def test_two_that_arrive_as_one_get_a_track_each_once_they_part():
    def regions(n):
        x, apart = 50 + 3 * n, max(n - 40, 0)
        return [block(x, 170 - apart), block(x, 190 + apart)] if apart else [block(x, 180, 20, 40)]

    assert sorted(middle(track[-1])[1] for track in follow(regions, 101)) == [110, 250]


def test_a_bird_that_flies_several_lengths_a_frame_is_tracked():
    [track] = follow(lambda n: [block(10 + 25 * n, 60 + n * n / 8, 6)], 24)
    assert len(track) == 24


def test_an_animal_is_tracked_at_one_frame_a_second():
    [track] = follow(lambda n: [block(50 + 60 * n, 200, 16)], 8, fps=1)
    assert len(track) == 8


def test_a_single_sighting_counts_in_a_time_lapse_but_is_a_flash_in_a_video():
    assert len(follow(lambda n: [block(100, 100, 30)] * (n == 3), 6, fps=0.2)) == 1
    assert not follow(lambda n: [block(320, 180, 640, 360)] * (n == 3), 6)


def test_a_small_thing_that_appears_and_stays_is_an_object():
    [track] = follow(lambda n: [block(100, 100, 8)], 100)
    assert len(track) == 100


@pytest.mark.xfail(strict=True, reason="what has never moved is taken for a change in place")
def test_a_doubtful_patch_must_last_longer_than_a_certain_one():
    leaf = replace(block(100, 100, 8), probability=0.65)
    assert not follow(lambda n: [leaf], 4 * FPS)
    assert follow(lambda n: [leaf], 8 * FPS)


@pytest.mark.parametrize(
    ("probability", "tracks"),
    [
        pytest.param(
            0.7,
            0,
            marks=pytest.mark.xfail(
                strict=True, reason="a doubtful patch that carries its texture along is an object"
            ),
        ),
        (0.9, 1),
    ],
)
def test_a_large_patch_that_sweeps_by_is_light_if_it_is_always_doubtful(probability, tracks):
    assert (
        len(follow(lambda n: [replace(block(60 + 12 * n, 150, 90), probability=probability)], 40)) == tracks
    )


def test_specks_of_noise_are_not_objects():
    random = np.random.default_rng(1)
    assert not follow(lambda n: [block(*random.uniform(0, (640, 360)), 4) for _ in range(8)], 3000)


def test_leaves_that_flicker_on_the_spot_are_not_objects():
    random = np.random.default_rng(2)
    leaves = [(random.uniform(0, (640, 360)), random.integers(60), random.integers(2, 25)) for _ in range(20)]

    def regions(n):
        lit = (place for place, phase, length in leaves if (n + phase) % 60 < length)
        return [block(*place + random.normal(0, 1.5, 2), int(random.integers(5, 12))) for place in lit]

    assert not follow(regions, 1500)


@pytest.mark.xfail(strict=True, reason="a mask that shifts in a still picture counts as motion")
def test_a_patch_whose_mask_shifts_by_fragments_has_not_moved():
    steps = [(200, 50), (170, 70), (170, 70), (140, 50), (140, 50), (110, 70)]
    [track] = follow(lambda n: [block(steps[min(n, 5)][0], 150, steps[min(n, 5)][1])], 50, shows=False)
    assert not any(seen.moving for seen in track)


def test_networks_can_be_passed_in():
    *hidden, last = built_in().track.layers
    doubter = built_in()._replace(track=Perceptron((*hidden, np.zeros_like(last))))
    assert follow(lambda n: [block(50 + 3 * n, 100)], 30)
    assert not follow(lambda n: [block(50 + 3 * n, 100)], 30, networks=doubter)


@pytest.mark.parametrize("frames", [1, 2, PATH_POINTS - 1, PATH_POINTS, PATH_POINTS + 1, 20_001])
def test_a_path_of_any_length_is_bounded_even_and_keeps_both_ends(frames):
    track = history_of(*((frame, block(frame, 100)) for frame in range(frames))).record()
    assert (track.start, track.end, track.frames) == (0, frames - 1, frames)
    assert min(frames, PATH_POINTS // 2) <= len(track.path) <= PATH_POINTS
    assert len(set(np.diff(track.path[:-1, 0]))) <= 1
    assert (track.path[:, 1] == track.path[:, 0]).all()


def test_the_best_crops_are_large_whole_and_apart_in_time():
    history = history_of((0, block(30, 100)))
    views = {0: block(30, 100, 60), 2: block(99, 99, 40), 2.5: block(99, 99, 50), 4: block(99, 99, 35)}
    for time, region in (views | {6: block(99, 99, 44), 8: block(99, 99, 10)}).items():
        history.offer_crop(region, time, np.full_like(BLANK, 10 * time))
    crops = history.record().crops
    assert [(crop.time, crop.image.max()) for crop in crops] == [(2.5, 25), (6, 60), (4, 40)]
    assert crops[0].image.shape == (60, 60, 3)


def test_each_observation_keeps_its_own_trail():
    [track] = follow(lambda n: [block(20 + 2 * n, 100)], 300)
    for seen in track:
        expected = tuple((19.5 + 2 * n, 99.5) for n in range(max(seen.frame - 59, 0), seen.frame + 1))
        assert (seen.trail, seen.trail[-2:], len(seen.trail)) == (expected, expected[-2:], len(expected))
    assert np.array(track[-1].trail).shape == (60, 2)
