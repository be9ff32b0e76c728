"""A large recording in which nothing stirs is read less before it starts."""

import numpy as np
import pytest

from bgsub_app import Subtractor, open_source
from bgsub_app.initialisation import read_bootstrap
from tests.jobs.footage import steady, write_video

LARGE = 656, 368


def resting(start=0):
    return lambda now: (0.5, 0.5, 0.05) if now >= start else None


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    visits = {"empty": [], "resting": [resting()], "arriving": [resting(1.7)]}
    return {
        name: write_video(folder / f"{name}.mp4", each, steady(2.4), LARGE) for name, each in visits.items()
    }


def bootstrap(clips, name, *neighbours):
    with open_source(clips[name]) as source:
        return read_bootstrap(source, next(source), hindsight=True, neighbours=[clips[n] for n in neighbours])


def test_only_a_still_scene_gets_fewer_samples(clips):
    assert [len(bootstrap(clips, name).samples) for name in ("empty", "arriving")] == [4, 16]


def test_a_neighbour_shows_what_rests_in_a_still_clip_unless_two_others_show_it_too(clips):
    start = bootstrap(clips, "resting", "resting", "empty")
    with Subtractor(scale=0.25) as subtractor:
        start.teach(subtractor)
        mask = subtractor.apply(start.frame.picture).mask
    assert np.count_nonzero(mask) == pytest.approx(np.pi * (0.05 * LARGE[0]) ** 2, rel=0.2)
    assert not bootstrap(clips, "resting", "resting", "empty", "resting").others


def test_a_neighbour_that_has_changed_is_read_again(clips, tmp_path):
    clips = clips | {"own": tmp_path / "own.mp4"}
    for name, has_others in ("empty", False), ("arriving", True):
        clips["own"].write_bytes(clips[name].read_bytes())
        assert bool(bootstrap(clips, "empty", "own", "empty").others) == has_others
