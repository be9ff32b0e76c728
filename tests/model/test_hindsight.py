"""A recording's empty scene, worked out from all of it."""

import numpy as np
import pytest

from bgsub_app import Subtractor, open_source
from bgsub_app.initialisation import initialise
from bgsub_app.model.hindsight import hidden_places
from bgsub_app.outputs.video import H264Writer
from tests.model.stage import STILL, disc, film, painted


def recording(path, change, seconds, still=STILL):
    with H264Writer(path, 5) as video:
        for index, frame in enumerate(
            film(lambda picture, index: change(picture, index / 5), 5 * seconds, still)
        ):
            video.write(frame, index / 5)
    return path


def staying(first, last):
    return lambda picture, time: painted(picture, disc(160, 110, 30) & (first <= time < last))


def first_mask(path, start=0.0, **options):
    with open_source(path) as source, Subtractor() as subtractor:
        initialise(subtractor, source, start, **options)
        frame = next(source)
        assert frame.time == pytest.approx(start)
        return subtractor.apply(frame.image, frame.time).mask > 0


@pytest.mark.parametrize(("first", "last", "start"), [(0, 3, 0), (0, 32, 0), (6, 40, 0), (6, 40, 25)])
def test_a_visitor_is_foreground_however_long_the_stay(tmp_path, first, last, start):
    mask = first_mask(recording(tmp_path / "a.mp4", staying(first, last), 40), start, end=start + 5)
    assert mask[disc(160, 110, 28)].mean() == pytest.approx(float(first <= start), abs=0.02)
    assert not mask[~disc(160, 110, 34)].any()


def test_neighbouring_clips_show_what_is_hidden_and_other_scenes_do_no_harm(tmp_path):
    clip = recording(tmp_path / "a.mp4", staying(0, 4), 4)
    empty = recording(tmp_path / "b.mp4", lambda picture, _: 0.8 * picture, 4)
    (tmp_path / "damaged.mp4").write_text("no video")
    strangers = [
        recording(tmp_path / "c.mp4", staying(0, 0), 4, STILL[::-1].copy()),
        recording(tmp_path / "d.mp4", staying(0, 0), 4, np.full_like(STILL, 90)),
        recording(tmp_path / "e.mp4", lambda picture, _: picture, 4, STILL[:90].copy()),
        tmp_path / "damaged.mp4",
    ]
    assert not first_mask(clip, neighbours=strangers).any()
    mask = first_mask(clip, neighbours=[empty, *strangers])
    assert mask[disc(160, 110, 28)].mean() > 0.98
    assert not mask[~disc(160, 110, 34)].any()


def test_an_object_that_rests_is_told_from_a_place_that_has_two_states():
    def picture(index):
        rests, flickers = disc(60) & (index < 12), disc(200) & (index % 3 > 0)
        return painted(STILL.copy(), rests | flickers).transpose(0, 2, 1).copy()

    hidden = hidden_places([picture(index) for index in range(16)], [], STILL.transpose(0, 2, 1).copy())
    assert hidden[disc(60, radius=14)].all()
    assert not hidden[~disc(60, radius=22)].any()


def test_a_warm_start_takes_views_of_larger_pictures():
    view, subtractor = STILL[20:120, 30:200], Subtractor(threads=1)
    subtractor.warm_start([view] * 3, [view], [view])
    assert not subtractor.apply(view).mask.any()
