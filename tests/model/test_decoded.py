"""The model on a decoder's planes, and taking a frame back."""

import numpy as np
import pytest

from bgsub_app import Subtractor, open_source
from bgsub_app.model.bands import Bands
from bgsub_app.model.preprocessing import to_planes, working_size
from tests.jobs.footage import crossing, frames, steady
from tests.sources.test_planes import write


@pytest.mark.parametrize(
    ("size", "layout", "scale"),
    [
        ((1280, 720), "yuv420p", None),
        ((1279, 961), "yuv420p", None),
        ((704, 480), "yuvj422p", 1),
        ((704, 480), "yuv444p", 0.0625),
        ((704, 480), "yuv420p", 0.75),
    ],
)
def test_planes_from_the_decoder_are_those_from_its_image(tmp_path, size, layout, scale):
    with open_source(write(tmp_path / "a.mkv", size, layout)) as source:
        frame = next(source)
    small = working_size(size, scale)
    direct, converted = (
        to_planes(each, small, Bands(1)).astype(int) for each in (frame.picture, frame.image)
    )
    assert np.abs(direct - converted).max() <= 4


@pytest.mark.parametrize("other", [lambda image: image[::-1] // 3, lambda image: image * 5, np.copy])
def test_a_retracted_frame_leaves_no_trace(other):
    plain, diverted = Subtractor(), Subtractor()
    for frame in frames([crossing(1, 3)], steady(2), gain=lambda now: 0.3):
        if frame.index % 4 == 3:
            diverted.apply(other(frame.image), frame.time + 0.3, tentative=True)
            diverted.retract()
        one, two = (each.apply(frame.image, frame.time).posterior for each in (plain, diverted))
        assert np.array_equal(one, two)
    assert one.max() > 0.5
