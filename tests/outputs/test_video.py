"""The video writers, and clips with sound."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from bgsub_app import OutputError, open_source
from bgsub_app.outputs.clips import write_clip
from bgsub_app.outputs.video import H264Writer, LosslessWriter
from tests.sources.footage import colour_error, number_in, picture, read_all

STEM = "a b" if sys.platform == "win32" else "a:b"  # which FFmpeg would take for an address
WRITERS = pytest.mark.parametrize(
    ("writer", "name"), [(H264Writer, f"{STEM}.mp4"), (LosslessWriter, f"{STEM}.mkv")]
)


@WRITERS
@pytest.mark.parametrize("size", [(96, 64), (97, 65), (96, 65), (1280, 720)])
def test_size_colour_and_uneven_timing_are_kept(tmp_path, writer, name, size):
    times = np.cumsum([100] + [0.04] * 5 + [0.3] * 3 + [600, 0.04])
    with writer(tmp_path / name, 25) as video:
        for number, time in enumerate(times):
            video.write(cv2.resize(picture(number), size), time)
    frames, problems = read_all(tmp_path / name)
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(11)), [])
    assert [frame.time for frame in frames] == pytest.approx(times - 100, abs=1e-3)
    assert frames[0].image.shape == (size[1], size[0], 3)
    assert colour_error(frames[0].image) < 8


@WRITERS
@pytest.mark.parametrize("fps", [1 / 3600, 0.1, 30000 / 1001, 500, 20_000])
def test_no_frame_is_lost_at_any_rate(tmp_path, writer, name, fps):
    with writer(tmp_path / name, fps) as video:
        for number in range(20):
            video.write(picture(number), number / fps)
    frames, problems = read_all(tmp_path / name)
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(20)), [])
    assert frames[-1].time == pytest.approx(19 / fps, abs=1e-3)


@pytest.mark.parametrize(
    ("channels", "dtype", "layout"),
    [
        ((), np.uint8, "gray"),
        ((), np.uint16, "gray16le"),
        ((3,), np.uint8, "bgr24"),
        ((4,), np.uint8, "bgra"),
    ],
)
@pytest.mark.parametrize("size", [(1, 1), (33, 47), (481, 641)])
def test_lossless_video_is_bit_exact(tmp_path, channels, dtype, layout, size):
    images = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(3, *size, *channels), dtype=dtype)
    with LosslessWriter(tmp_path / "v.mkv", 25) as video:
        for number, image in enumerate(images[:, ::-1]):
            video.write(image, number / 25)
    with av.open(tmp_path / "v.mkv") as container:
        decoded = [frame.to_ndarray(format=layout) for frame in container.decode()]
    assert np.array_equal(decoded, images[:, ::-1])


@pytest.mark.parametrize("image", [picture(9)[..., 0], picture(9) * np.uint16(257), picture(9)[:1, :1]])
def test_h264_takes_any_picture(tmp_path, image):
    with H264Writer(tmp_path / "v.mp4", 25) as video:
        video.write(image, 0)
    assert read_all(tmp_path / "v.mp4")[0][0].image.shape == (*image.shape[:2], 3)


@WRITERS
def test_no_picture_makes_no_file_and_no_folder_is_an_error(tmp_path, writer, name):
    writer(tmp_path / name, 25).close()
    assert list(tmp_path.iterdir()) == []
    with (
        pytest.raises(OutputError, match=r"absent.*No such file"),
        writer(tmp_path / "absent" / name, 25) as video,
    ):
        video.write(picture(0), 0)


DOOMED = """
import os, resource, signal, sys
from bgsub_app import OutputError
from bgsub_app.outputs import video
from tests.sources.footage import picture

writer, path, room = getattr(video, sys.argv[1]), sys.argv[2], int(sys.argv[3])
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
try:
    with writer(path, 25) as video:
        for number in range(2000 if room > 0 else 110):
            video.write(picture(number), number / 25)
        os.kill(os.getpid(), signal.SIGKILL)
except OutputError as error:
    print(number, error)
"""


def run_doomed(writer, path, room=-1):
    if sys.platform == "win32":
        pytest.skip("needs SIGKILL and a limit on file size")
    command = [sys.executable, "-c", DOOMED, writer.__name__, path, str(room)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


@WRITERS
def test_after_a_kill_all_but_the_last_second_plays(tmp_path, writer, name):
    assert run_doomed(writer, tmp_path / name).returncode == -9
    numbers = [number_in(frame.image) for frame in read_all(tmp_path / name)[0]]
    assert len(numbers) >= 110 - 25
    assert numbers == list(range(len(numbers)))


@WRITERS
def test_a_full_disk_is_one_error_and_what_was_written_plays(tmp_path, writer, name):
    run = run_doomed(writer, tmp_path / name, room=150_000)
    written, message = run.stdout.split(" ", 1)
    assert (message, run.stderr) == (f"{tmp_path / name}: cannot be written: File too large\n", "")
    numbers = [number_in(frame.image) for frame in read_all(tmp_path / name)[0]]
    assert numbers[: int(written) - 25] == list(range(int(written) - 25)) != []


def write_with_beep(path, codec, rate, sound_from=0.0):
    """Eight seconds, with a beep from 5 s to 5.5 s."""
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", 25, {"g": "12", "preset": "veryfast"})
        video.codec_context.width, video.codec_context.height = 96, 64
        audio = container.add_stream(codec, rate, layout="mono")
        for number in range(200):
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            container.mux(video.encode(frame))
            times = number / 25 + np.arange(rate // 25) / rate
            if times[0] >= sound_from:
                wave = np.sin(2 * np.pi * 1000 * times) * (times >= 5) * (times < 5.5) * 20000
                sound = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], "s16", "mono")
                sound.sample_rate, sound.time_base, sound.pts = rate, Fraction(1, rate), number * len(times)
                container.mux(audio.encode(sound))
        container.mux(video.encode(None) + audio.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate", "sound_from"),
    [
        ("phone.mp4", "aac", 44100, 0),
        ("dvr.mov", "pcm_mulaw", 8000, 0),
        ("broadcast.ts", "mp2", 48000, 0),
        ("late.mkv", "pcm_s16le", 16000, 4.8),
    ],
)
def test_a_clip_has_its_frames_and_sound_in_step(tmp_path, name, codec, rate, sound_from):
    with open_source(write_with_beep(tmp_path / name, codec, rate, sound_from)) as source:
        write_clip(source, tmp_path / "clip.mp4", 4.2, 6.0)
    frames, problems = read_all(tmp_path / "clip.mp4")
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(105, 151)), [])
    with av.open(tmp_path / "clip.mp4") as container:
        picture_begins = container.streams.video[0].start_time * container.streams.video[0].time_base
        sound = list(container.decode(audio=0))
    samples = np.concatenate([piece.to_ndarray()[0] for piece in sound])
    loud = sound[0].time + np.flatnonzero(np.abs(samples) > 0.2) / 48000 - float(picture_begins)
    assert (loud[0], loud[-1]) == pytest.approx((0.8, 1.3), abs=0.02)
    assert len(samples) / 48000 == pytest.approx(1.84, abs=0.1)


def test_a_clip_of_a_silent_source_has_no_sound_track(tmp_path):
    with open_source("demo:plain") as source:
        write_clip(source, tmp_path / "clip.mp4", 1, 1.2)
    with av.open(tmp_path / "clip.mp4") as container:
        assert (len(container.streams), len(list(container.decode()))) == (1, round(0.2 * source.fps) + 1)


def test_a_finished_mp4_states_its_duration_and_lists_its_frames(tmp_path):
    with H264Writer(tmp_path / "a.mp4", 25) as video:
        for number in range(50):
            video.write(picture(number), number / 25)
    data, boxes = (tmp_path / "a.mp4").read_bytes(), {}
    while data:
        length = int.from_bytes(data[:4])
        boxes[data[4:8]], data = data[8:length], data[length:]
    header = boxes[b"moov"].partition(b"mvhd")[2]
    assert int.from_bytes(header[16:20]) / int.from_bytes(header[12:16]) == pytest.approx(2, abs=0.05)
    assert b"moof" not in boxes


@pytest.mark.parametrize(("writer", "pause"), [(H264Writer, 3600), (LosslessWriter, 1e7)])
def test_a_pause_of_months_can_be_written(tmp_path, writer, pause):
    with writer(tmp_path / "a", 25) as video:
        for number, time in enumerate([0, 0.04, 1e7 + 0.04, 1e7 + 0.08]):
            video.write(picture(number), time)
    frames, problems = read_all(tmp_path / "a")
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, pause + 0.04, pause + 0.08], abs=1e-3)
    assert problems == []


def test_a_clip_of_large_video_has_its_colours(tmp_path):
    image = np.tile(np.uint8([40, 200, 90]), (368, 660, 1))
    image[100:200, 600:] = 220, 60, 30
    with H264Writer(tmp_path / "a.mp4", 25) as writer:
        writer.write(image, 0)
    with open_source(tmp_path / "a.mp4") as source:
        write_clip(source, tmp_path / "clip.mp4", 0, 1)
    with open_source(tmp_path / "clip.mp4") as clip:
        assert np.abs(next(clip).image - image.astype(int)).mean() < 3
