"""Damaged, cut-off and unusable files."""

import os
import re
import subprocess
import sys
import wave

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from bgsub_app import SourceError, open_source
from tests.sources import footage
from tests.sources.footage import H264, number_in, packets_of, read_all, write_video

KINDS = {
    "front.mp4": H264 | {"muxer": {"movflags": "faststart"}},
    "fragmented.mp4": H264 | {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "hevc.mp4": footage.HEVC | {"muxer": {"movflags": "faststart"}},
    "h264.mkv": H264,
    "unfinished.mkv": H264 | {"muxer": {"live": "1"}},
    "ffv1.mkv": footage.FFV1,
    "vp9.webm": footage.VP9,
    "h264.ts": H264,
    "h264.m2ts": H264,
    "h264.flv": H264,
    "mjpeg.avi": footage.MJPEG,
    "xvid.avi": footage.MPEG4,
    "raw.mjpeg": footage.MJPEG,
    "plain.y4m": {"codec": "rawvideo"},
}


def blank(path, position, length):
    data = path.read_bytes()
    path.write_bytes(data[:position] + bytes(length) + data[position + length :])


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(("packet", "share"), [(30, 0.5), (36, 0), (59, 0.5)])
def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path, threads, name, packet, share):
    path = write_video(tmp_path / name, 60, **KINDS[name])
    position, size = packets_of(path)[packet]
    path.write_bytes(path.read_bytes()[: position + max(int(size * share), 2)])
    frames, problems = read_all(path)
    assert len(frames) >= packet
    assert [number_in(frame.image) for frame in frames[: packet - 4]] == list(range(packet - 4))
    assert re.fullmatch("the file is cut off: what comes after .* s is missing", problems[-1])


@pytest.mark.parametrize("name", ["front.mp4", "hevc.mp4", "h264.mkv", "ffv1.mkv", "h264.ts", "mjpeg.avi"])
def test_reading_goes_on_past_damage_with_true_times(tmp_path, threads, name):
    path = write_video(tmp_path / name, 60, **KINDS[name])
    position, size = packets_of(path)[16]
    blank(path, position, min(size, 600))
    frames, problems = read_all(path)
    assert 48 <= len(frames) < 60
    assert [(number_in(f.image), round(f.time * 25)) for f in frames[-30:]] == [(n, n) for n in range(30, 60)]
    assert problems
    assert all("is damaged near 1 s" in problem for problem in problems)


def test_a_lost_frame_leaves_a_gap_in_the_numbers_so_seeks_agree(tmp_path, threads):
    path = write_video(tmp_path / "v.avi", **footage.MJPEG)
    blank(path, *packets_of(path)[10])
    with open_source(path) as source:
        assert [frame.index for frame in source] == [n for n in range(40) if n != 10]
        for wanted, found in ((30, 30), (10, 11)):
            source.seek(wanted)
            assert number_in(next(source).image) == found
        assert len(source.problems) == 1


@pytest.mark.parametrize("packet", [0, 39])
def test_damage_at_either_end_is_reported(tmp_path, threads, packet):
    path = write_video(tmp_path / "v.mp4", **H264)
    blank(path, *packets_of(path)[packet])
    frames, problems = read_all(path)
    assert len(frames) == (39 if packet else 28)
    assert "damaged" in problems[0]


def test_the_list_of_problems_stays_short(tmp_path):
    path = write_video(tmp_path / "v.avi", 100, fps=1, **footage.MJPEG)
    for packet in packets_of(path)[10:90:2]:
        blank(path, *packet)
    frames, problems = read_all(path)
    assert (len(frames), len(problems)) == (60, 21)


@pytest.mark.parametrize("name", ["front.mp4", "h264.mkv", "mjpeg.avi", "h264.ts"])
@pytest.mark.parametrize("trailer", [b"GPS log appended by a dashboard camera" * 9, bytes(5000)])
def test_bytes_after_the_end_are_no_damage(tmp_path, name, trailer):
    path = write_video(tmp_path / name, **KINDS[name])
    path.write_bytes(path.read_bytes() + trailer)
    frames, problems = read_all(path)
    assert (len(frames), problems) == (40, [])


def write_sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))


def write_without_table(path):
    data = write_video(path, **H264).read_bytes()
    path.write_bytes(data[: len(data) // 2])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("absent.mp4", lambda path: None, "no such file"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("noise.mp4", lambda path: path.write_bytes(b"\1\2\3" * 999), "is not a video"),
        ("notes.txt", lambda path: path.write_text("Fox at ten.\n" * 999), "is not a video"),
        ("birds.wav", write_sound, "has sound but no video"),
        ("half.mp4", write_without_table, "is cut off"),
        ("nothing", lambda path: path.mkdir(), "holds no pictures"),
        ("card", lambda path: path.mkdir() or (path / "a.mp4").touch(), "a.mp4 was skipped: is empty"),
        ("x" * 300, lambda path: None, "no such file" if sys.platform == "win32" else "too long"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_one_line_with_its_name_and_the_cause(tmp_path, capfd, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(SourceError, match=f"^{re.escape(str(tmp_path / name))}: .*{cause}.*$"):
        open_source(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(SourceError, match="no ordinary file"):
        open_source(tmp_path / "pipe.mp4")


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(fps):
    with pytest.raises(SourceError, match="frame rate"):
        open_source("demo", fps=fps)


def test_an_unknown_scene_lists_the_known_ones():
    with pytest.raises(SourceError, match=r"demo:moon: .*foliage"):
        open_source("demo:moon")


def test_8k_is_accepted(tmp_path):
    path = write_video(tmp_path / "8k.avi", [np.zeros((4320, 7680, 3), np.uint8)], **footage.MJPEG)
    assert read_all(path)[0][0].image.shape == (4320, 7680, 3)


REFUSAL = """
import re, sys
from bgsub_app import SourceError, open_source
import bgsub_app.sources.pictures.source  # which is no frame's memory
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
for path in sys.argv[1:]:
    try:
        open_source(path)
    except SourceError as error:
        print(error)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it")
def test_larger_frames_are_refused_before_they_take_memory(tmp_path):
    Image.new("1", (10000, 8000)).save(tmp_path / "huge.png")
    tifffile.imwrite(tmp_path / "huge.tif", shape=(8000, 10000), dtype="uint16")
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W10000 H8000 F25:1 C420\nFRAME\n" + bytes(99))
    for name in ("huge.mp4", "huge.ts"):
        black = av.VideoFrame(10000, 8000, "gray")
        black.planes[0].update(bytes(black.planes[0].buffer_size))
        write_video(tmp_path / name, [black], codec="libx264", pixels="gray", options={"preset": "ultrafast"})
    run = subprocess.run([sys.executable, "-c", REFUSAL, *tmp_path.iterdir()], capture_output=True, text=True)
    *messages, kilobytes = run.stdout.splitlines()
    assert ["10000x8000 frame is too large" in message for message in messages] == [True] * 5
    assert int(kilobytes) < 50_000
