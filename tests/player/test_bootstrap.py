"""The background is learned on a side thread, and nothing waits for it."""

import threading
from itertools import islice

import numpy as np
import pytest

from bgsub_app import Pipeline, Settings, SourceError, Subtractor, open_source, seeking
from bgsub_app.initialisation import initialise
from bgsub_app.player import Phase
from tests.jobs.footage import crossing, steady, wait_for, write_video
from tests.player.driving import mask, open_paused, seek, shown

HINDSIGHT = Settings(warm_start=True)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A disc is in view from the first frame to the last."""
    return write_video(tmp_path_factory.mktemp("busy") / "busy.mp4", [crossing(0, 6, radius=0.08)], steady(6))


@pytest.fixture
def gate(player, monkeypatch):
    """A bootstrap reads only while this is set. `sources` are those that it has read."""
    gate, read = threading.Event(), seeking.read_bootstrap
    gate.sources = []

    def held(source, *arguments, **options):
        gate.sources.append(source)
        gate.wait()
        return read(source, *arguments, **options)

    monkeypatch.setattr(seeking, "read_bootstrap", held)
    player.configure(settings=HINDSIGHT)
    yield gate
    gate.set()


def test_a_paused_first_frame_gets_hindsight_and_then_the_masks_of_a_run(player, gate, video):
    state = open_paused(player, video, Phase.LEARNING)
    assert not mask(state).any()  # the provisional model takes the disc for background
    gate.set()
    assert mask(shown(player))[60, 16]
    assert state.source not in gate.sources

    player.step(20)
    with open_source(video) as source, Pipeline(HINDSIGHT) as pipeline:
        initialise(pipeline.subtractor, source)
        *_, last = (pipeline.process(next(source)) for _ in range(21))
    assert np.array_equal(mask(shown(player, lambda state: state.frame.index == 20)), last.result.mask > 0)


def test_playing_goes_on_meanwhile_and_no_frame_comes_twice(player, gate, video):
    open_paused(player, video, Phase.LEARNING)
    read = []
    player.listen(lambda frame: read.append(frame.index))
    player.configure(speed=1000.0)
    player.play()
    assert mask(shown(player, lambda state: state.frame.index == 59, Phase.LEARNING))[60, 142]
    gate.set()
    state = shown(player)
    assert state.frame.index == 59
    assert mask(state)[60, 142]
    assert not mask(state)[:, :100].any()  # no ghost where the disc began
    assert read == list(range(read[0], 60))


def test_a_seek_shows_the_old_models_mask_at_once_and_only_the_last_seek_is_prepared_for(player, gate, video):
    gate.set()
    open_paused(player, video)
    gate.clear()
    gate.sources.clear()
    assert seek(player, 5, Phase.LEARNING)[60, 123]
    wait_for(lambda: gate.sources)
    for seconds in (1, 5, 1, 3):
        seek(player, seconds, Phase.LEARNING)
    gate.set()
    found = mask(shown(player))
    assert found[60, 80]
    assert found.mean() < 0.05
    assert len(gate.sources) == 2


def test_a_reset_is_not_undone_by_a_bootstrap_that_was_under_way(player, gate, video):
    open_paused(player, video, Phase.LEARNING)
    wait_for(lambda: gate.sources)
    player.reset()
    shown(player)
    gate.set()
    player.step(1)
    with open_source(video) as source, Subtractor() as fresh:
        *_, expected = (fresh.apply(frame.picture, frame.time).mask for frame in islice(source, 2))
    assert expected[60, 4]  # a ghost, which a model with hindsight does not have
    assert np.array_equal(mask(shown(player, lambda state: state.frame.index == 1)) > 0, expected > 0)


def test_a_model_saved_meanwhile_is_the_one_with_hindsight(player, gate, video, tmp_path):
    frame = open_paused(player, video, Phase.LEARNING).frame
    saved = player.save_model(str(tmp_path / "model.npz"))
    gate.set()
    saved.result(120)
    with Subtractor.load(tmp_path / "model.npz") as loaded:
        assert loaded.apply(frame.image).mask[60, 16]


def test_a_bootstrap_that_fails_is_reported_and_the_live_model_plays_on(player, video, monkeypatch):
    def fail(*_, **__):
        raise SourceError("busy.mp4: the drive has gone")

    monkeypatch.setattr(seeking, "read_bootstrap", fail)
    player.configure(settings=HINDSIGHT)
    assert "the drive has gone" in open_paused(player, video).problem
    player.step(30)
    assert mask(shown(player, lambda state: state.frame.index == 30))[60, 80]
