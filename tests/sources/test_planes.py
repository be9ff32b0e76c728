"""Large frames come as the decoder's planes, which must show what the converted picture shows."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest

from bgsub_app import open_source
from bgsub_app.images import Planar, shrink


def write(path, size, layout="yuv420p", count=1, **tags):
    colors = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg" if "j" in layout else "ffv1", 10)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = *size, layout
        for name, value in tags.items():
            setattr(codec, name, value)
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(cv2.resize(np.roll(colors, number, 0), size), "bgr24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def largest_difference(one, other):
    assert one.shape == other.shape
    return cv2.absdiff(one, other).max()


@pytest.mark.parametrize(
    ("size", "layout", "tags"),
    [
        ((704, 480), "yuv420p", {}),
        ((1280, 720), "yuv420p", {}),
        ((701, 481), "yuv420p", {"colorspace": 1}),
        ((1280, 720), "yuv422p", {"colorspace": 6, "color_range": 2}),
        ((704, 480), "yuv444p", {"colorspace": 1, "color_range": 2}),
        ((704, 480), "yuvj420p", {}),
    ],
)
def test_parts_and_small_copies_have_the_colours_of_the_image(tmp_path, size, layout, tags):
    with open_source(write(tmp_path / "a.mkv", size, layout, **tags)) as source:
        frame = next(source)
    planar = frame.picture
    assert isinstance(planar, Planar)
    for window in np.s_[:, :], np.s_[31:77, 5:300], np.s_[-9:9999, 690:], np.s_[8:9, 3:4]:
        assert largest_difference(planar[window], frame.image[window]) <= 10
    assert planar[5:5, 0:9].shape == (0, 9, 3)
    assert largest_difference(shrink(planar, (200, 120)), shrink(frame.image, (200, 120))) <= 5
    assert (planar.shape, planar.dtype, planar.nbytes) == (frame.image.shape, np.uint8, frame.image.nbytes)


def test_what_is_drawn_on_the_image_is_in_the_picture(tmp_path):
    with open_source(write(tmp_path / "a.mkv", (704, 480))) as source:
        frame = next(source)
    frame.image[:10] = 0
    assert not frame.picture[:10, :].any()
    assert np.array_equal(pickle.loads(pickle.dumps(frame)).image, frame.image)


def test_images_can_be_asked_for_late_and_from_several_threads(tmp_path):
    video = write(tmp_path / "a.mkv", (704, 480), count=6)
    with open_source(video) as source:
        expected = [frame.image for frame in source]
    with open_source(video) as source:
        frames = list(source)
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(lambda frame: frame.image, frames)), expected)
