"""Files that do not follow on from each other share no track."""

from types import SimpleNamespace

import numpy as np
import pytest

from bgsub_app import Settings, open_source
from bgsub_app.analysis.analyser import Records
from bgsub_app.job import Job
from bgsub_app.measures import LiveMeasures
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources import Frame
from bgsub_app.spans.chunks import Chunk, PackedStep
from bgsub_app.spans.joining import JoinedPipeline
from tests.jobs.footage import steady, write_video
from tests.study.conftest import walk


def film(folder, *ways, names=("a.mp4", "b.mp4", "c.mp4")):
    """Two seconds of each way."""
    for name, way in zip(names, ways, strict=False):
        write_video(folder / name, [walk(*way, 0.5, seconds=2)] if way else [], steady(2))
    return folder


def cuts(frames):
    return [round(frame.time) for frame in frames if frame.is_cut]


@pytest.mark.parametrize(
    ("ways", "expected"),
    [
        ([(0.1, 0.3), (0.3, 0.5), (0.8, 0.6)], [4]),
        ([(0.2, 0.2), (0.2, 0.6), (0.6, 0.6)], []),
        ([(0.2, 0.2), (0.7, 0.7), ()], [2, 4]),
    ],
    ids=["walks on and then jumps", "starts and stops at the seams", "rests elsewhere and then is gone"],
)
def test_by_their_pictures_and_after_any_seek(tmp_path, ways, expected):
    with open_source(film(tmp_path, *ways)) as source:
        source.seek_time(4)
        assert cuts(source) == expected[-1:]
        source.seek_time(4.5)
        assert cuts(source) == []
        source.seek(0)
        assert cuts(source) == expected


def test_edges_that_a_new_key_frame_shifts_make_no_cut(tmp_path):
    blinds = np.tile(np.repeat(np.uint8([40, 200]), 20), (240, 9))
    for shift, name in enumerate(("a.mp4", "b.mp4")):
        with H264Writer(tmp_path / name, 10) as video:
            for number in range(6):
                video.write(np.dstack([blinds[:, 10 + shift : 330 + shift]] * 3), number / 10)
    with open_source(tmp_path) as source:
        assert [frame.is_cut for frame in source] == [False] * 12


def test_clock_times_come_before_pictures(tmp_path):
    names = [f"2024-05-10_10-00-{second:02}.mp4" for second in (0, 2, 8)]
    with open_source(film(tmp_path, (0.1, 0.3), (0.8, 0.6), (0.6, 0.4), names=names)) as source:
        assert cuts(source) == [8]


def test_live_distances_are_those_of_the_trials_themselves(tmp_path):
    live, numbers = LiveMeasures(), [set(), set()]
    with Job(film(tmp_path, (0.1, 0.4), (0.6, 0.9)), Settings(objects=1), analysers=[live]) as job:
        for step in job.steps(every_frame=True):
            for seen in step.sightings:
                numbers[seen.time >= 2].add(seen.track)
    assert all(numbers)
    assert numbers[0].isdisjoint(numbers[1])
    assert sum(each.distance for each in live.summary().objects) < 0.65 * job.source.size[0]


def test_a_cut_in_a_quiet_stretch_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr("bgsub_app.sources.segments.source.is_cut", lambda *_: True)
    for name in "abc":
        write_video(tmp_path / f"{name}.mp4", [], steady(2.08))
    with Job(tmp_path) as job:
        steps = list(job.steps(every_frame=False))
    assert any(step.passed for step in steps)
    assert cuts(step.frame for step in steps) == [2, 4]


def test_a_cut_reaches_the_process_that_joins_spans():
    chunk, result = Chunk(), SimpleNamespace(working_mask=np.zeros((4, 4), np.uint8), size=(4, 4))
    for index in range(9):
        frame = Frame(result.working_mask, index, index / 2)
        frame.is_cut = index == 4
        step = SimpleNamespace(frame=frame, result=result, sightings=[], interval=0.5, passed=0, activity=0)
        step.settled = frame.time
        chunk.add(PackedStep.of(step, [], Records(), []))
    chunk.background = result.working_mask
    with JoinedPipeline(Settings()) as joined:
        assert cuts(step.frame for step in joined.steps(chunk)) == [2]
