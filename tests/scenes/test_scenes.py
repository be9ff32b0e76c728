from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pytest

from bgsub_app import SourceError, Subtractor, open_source
from bgsub_app.analysis.scoring import Counts
from bgsub_app.labelled import truth_for
from bgsub_app.sources.scenes import SCENES, Scene, SceneSource

VIDEOS = Path(__file__).parents[2] / "videos"
SMALL = (320, 180)


def change(first, second):
    return cv2.absdiff(first, second).max(axis=2)


@pytest.mark.parametrize("name", SCENES)
def test_a_frame_is_the_same_however_it_is_reached(name):
    with SceneSource(name, size=SMALL, frames=70) as source:
        played = list(source)
        source.seek(60)
        sought = next(source)
    assert [frame.index for frame in played] == list(range(70))
    assert (sought.index, sought.time) == (60, 2.4)
    assert np.array_equal(sought.image, played[60].image)
    assert np.array_equal(Scene(name, size=SMALL).image(60), played[60].image)


@pytest.mark.parametrize("name", SCENES)
def test_seeds_give_different_places(name):
    first, second = (Scene(name, seed, SMALL).image(0) for seed in (1, 2))
    assert np.mean(change(first, second) > 20) > 0.2


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("seed", range(3))
def test_it_starts_empty_and_someone_comes_within_two_seconds(name, seed):
    scene = Scene(name, seed, SMALL)
    assert not scene.labels(0).any()
    assert (scene.labels(50) == 255).any()


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("size", [(16, 16), (101, 57), (90, 160), (400, 40)])
def test_any_size_and_any_moment(name, size):
    scene = Scene(name, size=size)
    for index in (0, 40, 111, 10_000_000):
        assert scene.image(index).shape == (size[1], size[0], 3)
        assert scene.labels(index).shape == (size[1], size[0])
        assert set(np.unique(scene.labels(index))) <= {0, 50, 255}
        assert bool(scene.objects(index)) == (scene.labels(index) == 255).any()


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(SourceError, match="plain, foliage, light"):
        Scene("beach")
    with pytest.raises(SourceError, match="16 to 4096"):
        Scene("plain", size=(100_000, 100))


def test_labels_mark_exactly_what_changes():
    scene = Scene("plain")
    empty, busy, labels = scene.image(0), scene.image(110), scene.labels(110)
    near = cv2.dilate(labels, np.ones((7, 7))) > 0
    assert np.mean(change(empty, busy)[~near] > 16) < 1e-4
    assert np.mean(change(empty, busy)[labels == 255] > 12) > 0.9
    assert 0.6 < np.median(busy[labels == 50] / empty[labels == 50]) < 0.85


def test_objects_keep_their_ids_and_cross_at_a_steady_pace():
    scene, paths = Scene("plain", size=SMALL), defaultdict(list)
    for index in range(0, 300, 5):
        boxed = np.zeros(SMALL[::-1], bool)
        for seen in scene.objects(index):
            x, y, width, height = seen.box
            boxed[y : y + height, x : x + width] = True
            if seen.kind == "car" and 0 < x < SMALL[0] - width:
                paths[seen.id].append(x)
        assert boxed[scene.labels(index) == 255].all()
    steps = [np.diff(xs) for xs in paths.values() if len(xs) > 5]
    assert len(steps) >= 2
    assert all(np.ptp(step) <= 2 and abs(step.mean()) > 10 for step in steps)


def test_leaf_pixels_have_two_looks_and_nothing_between():
    scene = Scene("foliage", size=SMALL)
    blue = np.array([scene.image(index)[:120, :, 0] for index in range(28)])
    swaying = (blue.min(axis=0) < 100) & (blue.max(axis=0) > 180)
    assert swaying.mean() > 0.1
    assert np.mean((blue[:, swaying] > 100) & (blue[:, swaying] < 180)) < 0.01


def test_one_gaussian_loses_walkers_in_front_of_leaves():
    scene = Scene("foliage", size=SMALL)
    recall = {}
    for model in ("gaussian", "mixture"):
        subtractor, counts = Subtractor(model=model, refine=False), Counts()
        for index in range(200):
            mask = subtractor.apply(scene.image(index)).mask
            if index >= 100:
                counts.add(mask[:140], scene.labels(index)[:140])
        recall[model] = counts.measures()["recall"]
    assert recall["mixture"] > recall["gaussian"] + 0.25


def test_the_light_changes_and_shadows_are_long():
    scene = Scene("light", size=SMALL)
    ground = [scene.image(index)[120:].mean() for index in range(0, 300, 10)]
    assert min(ground) < 0.75 * max(ground)
    labels = scene.labels(150)
    assert np.sum(labels == 50) > 0.15 * np.sum(labels == 255)


@pytest.mark.parametrize("name", SCENES)
def test_the_shipped_clips_are_what_the_generator_makes(name):
    scene, clip = Scene(name), VIDEOS / name / "input.mp4"
    with open_source(clip) as source:
        source.seek(120)
        assert cv2.PSNR(next(source).image, scene.image(120)) > 22
    assert np.mean(truth_for(clip)[120] != scene.labels(120)) < 1e-4
