"""The one loop, and that its users agree."""

from threading import Event

import pytest

from bgsub_app import Settings, job
from bgsub_app.outputs.drawing import OverlayStyle
from tests.jobs.footage import decode, steady, write_video


def spans(events):
    return [(round(event.start, 6), round(event.end, 6)) for event in events]


def test_finding_events_agrees_with_a_run(video, tmp_path):
    found = spans(job.find_events(video).events)
    assert found == spans(job.run(video, tmp_path).events) != []


def test_both_start_from_a_loaded_model(tmp_path):
    """The disc is there throughout, so only a model of the empty floor can see it."""
    empty = write_video(tmp_path / "empty.mp4", [], steady(2))
    job.run(empty, tmp_path, options=job.Options(save=("model",)))
    resting = write_video(tmp_path / "resting.mp4", [lambda now: (0.5, 0.5, 0.15)], steady(3))
    for sees, model in enumerate([None, tmp_path / "model.npz"]):
        options = job.Options(load_model=model)
        assert any(job.find_events(resting, options=options).activity) == sees
        assert job.run(resting, tmp_path / f"{sees}", options=options).tracks == sees


def test_a_search_that_is_cancelled_at_once_reports_nothing(video):
    cancel, seen = Event(), []
    cancel.set()
    job.find_events(video, on_findings=seen.append, cancel=cancel)
    assert seen == [job.Findings()]


def test_every_sink_is_ended_and_closed_when_one_fails(video):
    calls = []

    class Failing(job.Sink):
        def write(self, step):
            if step.frame.time > 2.5:
                raise KeyError("mine")

    class Listening(job.Sink):
        end, close = calls.append, calls.append

    with job.Job(video, Settings()) as running, pytest.raises(KeyError) as failure:
        running.run(Failing(), Listening())
    assert [len(calls[0].events), calls[1]] == [1, failure.value]


def test_the_overlay_video_has_the_chosen_style(video, tmp_path):
    style = OverlayStyle(color=(0, 255, 0), opacity=1, boxes=False, trails=False)
    job.run(video, tmp_path, options=job.Options(save=("overlay",), style=style, end=2.5))
    assert decode(tmp_path / "overlay.mp4")[20][1][36, 80].tolist() == pytest.approx((0, 255, 0), abs=20)
