"""The player without a window."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from bgsub_app import Pipeline, Settings, Subtractor, open_source
from bgsub_app.initialisation import same_scene
from bgsub_app.outputs.video import H264Writer
from bgsub_app.player import Phase, Player, PlayerConfig, Request, ViewStyle, compiler
from tests.jobs.footage import crossing, frames, steady, wait_for, write_video
from tests.player.driving import MASK, open_paused, seek, shown


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "disc.mp4", [crossing(1, 5, radius=0.08)], steady(4))


def test_it_imports_neither_qt_nor_numba():
    code = "import sys, bgsub_app.player; print({'PySide6', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_played_at_any_speed_a_file_gives_the_librarys_own_mask(player, video):
    open_paused(player, video)
    player.configure(speed=1000.0)
    player.play()
    state = shown(player, lambda state: not state.playing and state.frame.index == 39)
    with open_source(video) as source, Pipeline(player.config.settings) as pipeline:
        *_, last = (pipeline.process(frame).result for frame in source)
    assert last.mask.any()
    assert np.array_equal(state.pictures[0].image[..., 0], last.mask)


def test_only_the_views_that_are_shown_are_worked_out(player, video, monkeypatch):
    asked, background = [], Subtractor.background
    monkeypatch.setattr(Subtractor, "background", lambda self: asked.append(None) or background(self))
    open_paused(player, video)
    player.step(5)
    shown(player, lambda state: state.frame.index == 5)
    assert not asked
    player.configure(style=ViewStyle(views=("mask", "background")))
    shown(player, lambda state: len(state.pictures) == 2)
    assert len(asked) == 1


def test_frames_wait_for_their_own_timestamps(player, tmp_path):
    open_paused(player, write_video(tmp_path / "uneven.mp4", [], [0, 0.1, 0.2, 1.7, 1.8]))
    player.configure(speed=2.0)
    began = time.monotonic()
    player.play()
    shown(player, lambda state: state.frame.index == 4)
    assert time.monotonic() - began > 0.8


def test_a_long_gap_in_a_recording_is_not_waited_out(player, tmp_path):
    open_paused(player, write_video(tmp_path / "gap.mp4", [], [*steady(1), *steady(1) + 3600]))
    player.configure(speed=8.0)
    player.play()
    assert shown(player, lambda state: not state.playing and state.frame.index).frame.time > 3600


def test_video_plays_while_the_kernels_compile(player, tmp_path, monkeypatch):
    video = write_video(
        tmp_path / "stands.mp4", [lambda now: (0.5, 0.5, 0.1) if now > 1 else None], steady(4)
    )
    compiled, compile_common = threading.Event(), compiler.compile_common
    monkeypatch.setattr(
        compiler, "compile_common", lambda *arguments: (compiled.wait(), compile_common(*arguments))
    )
    player.open(Request(str(video)))
    bare = wait_for(lambda: not (state := player.take()).playing and state.frame and state)
    assert (bare.frame.index, bare.phase, bare.config) == (39, Phase.COMPILING, None)
    compiled.set()
    assert shown(player).pictures[0].image[60, 80].all()  # though it has stood there most of the time


def test_a_state_is_announced_once_until_it_is_taken(video):
    calls = []
    player = Player(PlayerConfig(speed=1000.0, loop=False), lambda: calls.append(None))
    player.open(Request(str(video)))
    wait_for(lambda: not player.snapshot().exception())
    for _ in range(5):
        player.step(1)
        player.snapshot().result()
    assert len(calls) == 1
    player.take()
    player.configure(style=MASK)
    wait_for(lambda: len(calls) == 2)
    player.close(120)


def test_a_seek_keeps_a_model_that_sees_what_stands_for_long(player, tmp_path):
    stands = [lambda now: (0.5, 0.5, 0.1) if 3 < now < 27 else None]
    open_paused(player, write_video(tmp_path / "stands.mp4", stands, steady(30, fps=5)))
    assert seek(player, 15)[60, 80]
    player.step(10)  # the model had seen one frame, and so young a model learns fast
    assert shown(player, lambda state: state.frame.index == 85).pictures[0].image[60, 80].all()


def test_a_seek_drops_a_model_that_began_with_traffic_in_it(player, tmp_path):
    open_paused(player, write_video(tmp_path / "busy.mp4", [crossing(0, 6, radius=0.08)], steady(6)))
    mask = seek(player, 3)
    assert mask[60, 80]
    assert not mask[:, :40].any()  # no ghost where the disc began


def test_turning_warm_start_on_acts_at_once(player, tmp_path):
    open_paused(player, write_video(tmp_path / "busy.mp4", [crossing(0, 6, radius=0.08)], steady(6)))
    player.configure(settings=Settings(warm_start=True))
    state = shown(player, lambda state: state.config.settings.warm_start)
    assert state.frame.index == 0
    assert state.pictures[0].image[60, 16].all()


def test_only_the_last_of_many_seeks_counts(player, video):
    open_paused(player, video)
    for seconds in [3, 0.5, 99, -4, 2.5, 1.2, 3.3]:
        player.seek(seconds)
    player.skip(-1)
    assert shown(player, lambda state: state.frame.index == 23).pictures[0].image.any()


def test_a_stored_model_is_kept_across_seeks(player, tmp_path):
    with H264Writer(tmp_path / "parked.mp4", 10) as writer, Subtractor() as floor:
        for empty, parked in zip(
            frames([], steady(4)), frames([lambda now: (0.5, 0.5, 0.1)], steady(4)), strict=True
        ):
            floor.apply(empty.image)
            writer.write(parked.image, parked.time)
        floor.save(tmp_path / "floor.npz")
    open_paused(player, tmp_path / "parked.mp4")
    assert player.load_model(str(tmp_path / "floor.npz")).result(120) is None
    assert player.config.settings == Settings()
    assert seek(player, 3)[60, 80]


def test_ripples_leave_a_scene_the_same():
    water = np.random.default_rng(0).integers(40, 220, (2, 240, 320, 1), np.uint8).repeat(3, axis=3)
    assert same_scene(*water)


def test_a_change_of_exposure_is_the_same_scene_but_night_and_a_cut_are_not():
    image = np.random.default_rng(0).integers(20, 160, (12, 16, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    assert same_scene(image, (image * 1.5).astype(np.uint8))
    assert not same_scene(image // 10, image)
    assert not same_scene(image, image[::-1])
