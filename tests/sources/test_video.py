"""Healthy video files, as people have them."""

import random
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from bgsub_app import SourceError, open_source
from bgsub_app.sources import read_ahead
from bgsub_app.sources.video import decoder, index
from tests.sources import footage
from tests.sources.fields import write_field_coded
from tests.sources.footage import H264, colour_error, number_in, picture, read_all, write_video

KINDS = {
    "h264.mp4": H264,
    "fragmented.mp4": H264 | {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "open.mp4": footage.H264_OPEN,
    "open.mkv": footage.H264_OPEN,
    "open.ts": footage.H264_OPEN,
    "open.avi": footage.H264_OPEN,
    "open.h264": footage.H264_OPEN,
    "unindexed.mkv": H264 | {"muxer": {"live": "1"}},
    "camcorder.m2ts": H264,
    "h264.flv": H264,
    "hevc.mov": footage.HEVC,
    "hevc.ts": footage.HEVC,
    "raw.hevc": footage.HEVC,
    "dvd.mpg": footage.MPEG2,
    "dvr.mpg": footage.H264_OPEN,
    "refresh.mp4": {"codec": "libx264", "options": {"x264-params": "keyint=12:intra-refresh=1"}},
    "xvid.avi": footage.MPEG4,
    "vp9.webm": footage.VP9,
    "mjpeg.avi": footage.MJPEG,
    "raw.mjpeg": footage.MJPEG,
    "ffv1.mkv": footage.FFV1,
    "windows.wmv": {"codec": "wmv2", "options": {"qmax": "4"}},
    "plain.y4m": {"codec": "rawvideo"},
    "animated.gif": {"codec": "gif", "pixels": "rgb8"},
    "animated.apng": {"codec": "apng", "pixels": "rgb24"},
}


def assert_reads_exactly(path, numbers, times, **options):
    """In order and after any seek, each frame has the right picture, number and time."""
    expected = [
        (i, n, pytest.approx(t, abs=1e-3)) for i, (n, t) in enumerate(zip(numbers, times, strict=True))
    ]

    def seen(frame):
        return frame.index, number_in(frame.image), frame.time

    with open_source(path, **options) as source:
        assert [seen(frame) for frame in source] == expected
        for i in random.Random(0).sample(range(len(expected)), len(expected)):
            if i % 3:
                source.seek(i)
            else:
                source.seek_time(times[i] - 0.0002)
            assert seen(next(source)) == expected[i]
        source.seek(len(expected))
        assert list(source) == []
        assert source.problems == []


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file_is_read_and_sought_exactly(tmp_path, monkeypatch, name, threads):
    monkeypatch.setattr(index, "OPENING_BYTES", 0)  # as if the file were too long to index at once
    assert_reads_exactly(write_video(tmp_path / name, 70, **KINDS[name]), range(70), np.arange(70) / 25)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_variable_rate_and_a_late_start_keep_true_times(tmp_path, suffix):
    times = np.cumsum([0] + [0.04] * 15 + [0.2] * 10 + [30] + [0.04] * 13)
    assert_reads_exactly(write_video(tmp_path / f"v.{suffix}", times=times + 3600, **H264), range(40), times)


@pytest.mark.parametrize("fps", [Fraction(1, 10), 10, Fraction(30000, 1001), 240])
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "h264"])
def test_the_rate_and_length_are_known(tmp_path, fps, suffix):
    with open_source(write_video(tmp_path / f"v.{suffix}", fps=fps, **H264)) as source:
        assert source.fps == pytest.approx(float(fps), rel=1e-3)
        assert (source.frame_count, len(list(source)), source.problems) == (40, 40, [])
        assert source.duration == pytest.approx(40 / fps, rel=0.01)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "h264"])
def test_a_stated_rate_replaces_the_times(tmp_path, suffix):
    path = write_video(tmp_path / f"slowed.{suffix}", **footage.H264_OPEN)
    assert_reads_exactly(path, range(40), np.arange(40) / 500, fps=500)


def test_joined_recordings_keep_one_clock_and_one_size(tmp_path):
    later = [cv2.resize(picture(number), None, fx=2, fy=2) for number in range(30, 60)]
    parts = write_video(tmp_path / "a.ts", 30, **H264), write_video(tmp_path / "b.ts", later, **H264)
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_reads_exactly(joined, range(60), np.arange(60) / 25)
    assert {frame.image.shape for frame in read_all(joined)[0]} == {(64, 96, 3)}


@pytest.mark.parametrize("suffix", ["avi", "mkv", "flv"])
def test_a_file_written_through_a_pipe_is_whole(tmp_path, suffix):
    path = write_video(tmp_path / f"v.{suffix}", piped=True, **H264)
    assert_reads_exactly(path, range(40), np.arange(40) / 25)


def test_a_recording_may_begin_between_key_frames(tmp_path):
    path = write_video(tmp_path / "v.ts", **H264)
    path.write_bytes(path.read_bytes()[footage.packets_of(path)[3][0] :])
    assert_reads_exactly(path, range(12, 40), np.arange(28) / 25)


def test_frames_that_an_edit_list_hides_are_not_shown(tmp_path):
    path = write_video(tmp_path / "trimmed.mp4", times=np.arange(-5, 35) / 25, **H264)
    assert_reads_exactly(path, range(5, 40), np.arange(35) / 25)


@pytest.mark.parametrize("suffix", ["ts", "h264"])
def test_no_frame_is_lost_where_reordering_begins_in_mid_file(tmp_path, suffix):
    plain = write_video(tmp_path / f"a.{suffix}", 70, codec="libx264", options={"profile": "baseline"})
    reordered = write_video(
        tmp_path / f"b.{suffix}", [picture(n) for n in range(70, 120)], **footage.H264_OPEN
    )
    plain.write_bytes(plain.read_bytes() + reordered.read_bytes())
    frames, problems = read_all(plain)
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(120)), [])
    assert frames[-1].time == pytest.approx(119 / 25)


def test_a_table_of_only_the_first_fragment_does_not_shorten_the_file(tmp_path):
    path = write_video(
        tmp_path / "download.mp4", 300, muxer={"movflags": "dash+global_sidx+frag_keyframe"}, **H264
    )
    with open_source(path) as source:
        assert (source.frame_count, source.duration) == (300, 12)


@pytest.mark.parametrize("name", ["camcorder.ts", "rewrapped.mp4"])
def test_two_fields_in_two_packets_are_one_frame(tmp_path, name):
    assert_reads_exactly(write_field_coded(tmp_path / name, 30), range(30), np.arange(30) / 25)


@pytest.mark.parametrize("name", ["open.mp4", "open.mkv", "open.ts", "open.avi", "open.h264", "dvd.mpg"])
def test_a_far_seek_decodes_little(tmp_path, monkeypatch, name):
    decoded = []
    placed = decoder.Decoder._placed
    monkeypatch.setattr(decoder.Decoder, "_placed", lambda *args: decoded.append(1) or placed(*args))
    with open_source(write_video(tmp_path / name, 600, **KINDS[name])) as source:
        source.seek(590)
        assert number_in(next(source).image) == 590
    assert len(decoded) < 60


@pytest.mark.parametrize("name", ["h264.mp4", "open.ts", "mjpeg.avi", "animated.gif"])
def test_samples_spread_over_the_span(tmp_path, name):
    with open_source(write_video(tmp_path / name, 200, **KINDS[name])) as source:
        numbers = [number_in(image) for image in source.sample(10, 2.0, 6.0)]
    assert len(numbers) >= 9
    assert numbers == sorted(set(numbers))
    assert 50 <= numbers[0] < 60
    assert 135 < numbers[-1] <= 150


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_turned_and_mirrored_clips_are_upright(tmp_path, quarters, mirrored):
    stored = np.rot90(picture(5)[:, ::-1] if mirrored else picture(5), -quarters)
    path = write_video(
        tmp_path / "phone.mp4",
        [np.ascontiguousarray(stored)] * 2,
        prepare=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
        **H264,
    )
    with open_source(path) as source:
        image = next(source).image
    assert (source.size, image.shape, number_in(image)) == ((96, 64), (64, 96, 3), 5)
    assert colour_error(image) < 8


@pytest.mark.parametrize(("stored", "shape"), [((48, 64), Fraction(2)), ((96, 32), Fraction(1, 2))])
def test_oblong_pixels_are_made_square(tmp_path, stored, shape):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = shape

    path = write_video(tmp_path / "v.mp4", [cv2.resize(picture(0), stored)] * 2, prepare=prepare, **H264)
    assert read_all(path)[0][0].image.shape == (64, 96, 3)


@pytest.mark.parametrize(
    ("size", "pixels", "matrix", "levels", "tagged"),
    [
        ((96, 64), "yuv420p", Colorspace.ITU601, ColorRange.MPEG, False),
        ((1280, 720), "yuv420p", Colorspace.ITU709, ColorRange.MPEG, False),
        ((96, 64), "yuv420p", Colorspace.ITU709, ColorRange.JPEG, True),
        ((96, 64), "yuv420p10le", Colorspace.ITU709, ColorRange.MPEG, True),
        ((97, 65), "yuv444p", Colorspace.ITU709, ColorRange.MPEG, True),
    ],
)
def test_colours_are_true(tmp_path, size, pixels, matrix, levels, tagged):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, levels

    path = write_video(
        tmp_path / "v.mp4",
        [cv2.resize(picture(0), size)] * 2,
        pixels=pixels,
        colours={"dst_colorspace": matrix, "dst_color_range": levels},
        prepare=tag if tagged else None,
        **H264,
    )
    image = read_all(path)[0][0].image
    assert (image.shape, image.flags.c_contiguous) == ((size[1], size[0], 3), True)
    assert colour_error(image) < 9


def pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize(("transfer", "signal"), [(ColorTrc.SMPTE2084, pq), (ColorTrc.ARIB_STD_B67, hlg)])
def test_hdr_looks_like_the_same_scene_in_sdr(tmp_path, transfer, signal):
    def tag(stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, ColorPrimaries.BT2020, transfer

    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (picture(0)[..., ::-1] / 255) ** 2.4 @ to_bt2020.T
    frame = av.VideoFrame.from_ndarray((signal(nits) * 65535).astype(np.uint16), "rgb48le")
    colours = {"dst_colorspace": Colorspace.BT2020, "dst_color_range": ColorRange.MPEG}
    path = write_video(
        tmp_path / "v.mp4", [frame], pixels="yuv420p10le", prepare=tag, colours=colours, **H264
    )
    assert colour_error(read_all(path)[0][0].image) < 10


def test_thermal_video_keeps_its_contrast_in_one_window(tmp_path):
    scenes = [7000 + picture(0)[..., 0].astype(np.uint16) for _ in range(20)]
    scenes[-1][20:30, 20:30] = 7600
    frames = [av.VideoFrame.from_ndarray(scene, "gray16le") for scene in scenes]
    first, *_, last = read_all(write_video(tmp_path / "v.mkv", frames, codec="ffv1", pixels="gray16le"))[0]
    assert first.image.dtype == np.uint16
    assert np.ptp(first.image) > 60 * 257
    assert np.array_equal(first.image[40:], last.image[40:])
    assert first.image.max() < last.image.max() < 65535


def test_frames_stay_valid_and_may_be_drawn_on(tmp_path):
    path = write_video(tmp_path / "grey.mp4", pixels="gray", **footage.HEVC)
    kept, _ = read_all(path)
    with open_source(path) as source:
        for frame, untouched in zip(source, kept, strict=True):
            assert np.array_equal(frame.image, untouched.image)
            frame.image[:] = 0
    assert [number_in(frame.image) for frame in kept] == list(range(40))


@pytest.mark.parametrize("name", ["cam1:front.mp4", "vidéo 日本.mp4", "a%03d.mp4", "-x #1.MP4", "0", "demo"])
def test_any_name_will_do(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.move(write_video(tmp_path / "v.mp4", 3, **H264), name)
    for spec in (name, Path(name), Path(name).absolute().as_uri()):
        assert len(read_all(spec)[0]) == 3


def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "v.mkv", 3, prepare=lambda s: s.metadata.update(title="Camxra"), **H264)
    path.write_bytes(path.read_bytes().replace(b"Camxra", "Caméra".encode("latin-1")))
    assert len(read_all(path)[0]) == 3


def test_an_interrupt_ends_iteration_and_is_no_fault(tmp_path):
    with open_source(write_video(tmp_path / "v.mp4", **H264)) as source:
        for frame in source:
            if frame.index == 7:
                source.interrupt()
    assert (frame.index, source.problems) == (7, [])


def test_reading_ahead_gives_the_same_frames_and_the_readers_errors(tmp_path):
    def failing(frames):
        yield from frames
        raise SourceError("the disk went away")

    numbers = []
    with (
        open_source(write_video(tmp_path / "v.mp4", **H264)) as source,
        read_ahead(failing(source)) as frames,
        pytest.raises(SourceError, match="went away"),
    ):
        numbers.extend(number_in(frame.image) for frame in frames)
    assert numbers == list(range(40))
