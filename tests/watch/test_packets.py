"""Clips that are copied from packets, in the codings that cameras send."""

import shutil
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import av
import numpy as np
import pytest

from bgsub_app import open_source
from bgsub_app.job.preroll import HeldFrames, HeldPackets
from bgsub_app.outputs.remux import PacketWriter
from bgsub_app.sources.live import packets
from bgsub_app.sources.live.packets import Packet, PacketBuffer, PacketTap
from bgsub_app.sources.live.parameter_sets import joined, parameter_sets, superseded
from tests.jobs.footage import decode
from tests.sources.footage import H264, HEIGHT, HEVC, MJPEG, WIDTH, number_in, picture
from tests.watch.peers import FPS, SAMPLE_RATE, tone
from tests.watch.simulation import footage

FRAMES = 30


def write_stream(path, video, sound, first_tick=0, scale=1):
    with av.open(f"file:{path}", "w") as container:
        size = {"width": scale * WIDTH, "height": scale * HEIGHT}
        stream = container.add_stream(video["codec"], FPS, video["options"], **size)
        stream.codec_context.pix_fmt = video.get("pixels", "yuv420p")
        track = sound and container.add_stream(sound, SAMPLE_RATE, layout="mono")
        for number in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = first_tick + number, Fraction(1, FPS)
            container.mux([*stream.encode(frame), *(track.encode(tone(frame.pts)) if track else ())])
        container.mux(stream.encode(None))
    return path


def tapped(*paths, header=None):
    """Each file is one connection, closed before any clip is written. `header` is what it announces."""
    tap = PacketTap()
    for path in paths:
        with av.open(f"file:{path}") as container:
            if header:
                container.streams.video[0].codec_context.extradata = header
            tap.connected(container, container.streams.video[0], timed=True)
            for packet in container.demux():
                tap.add(packet)
    return tap.buffer.since(0)


def write_clip(path, held):
    writer = PacketWriter(
        path, held[0], [held[0].coding, *{each.coding for each in held if not each.is_video}]
    )
    for packet in held:
        writer.write(packet)
    return writer


@pytest.mark.parametrize(
    ("name", "video", "sound"),
    [("v.ts", H264, "aac"), ("v.ts", HEVC, None), ("v.mov", MJPEG, "pcm_alaw"), ("v.flv", H264, "aac")],
    ids=["H.264 in MPEG-TS", "HEVC", "MJPEG and G.711", "H.264 in FLV"],
)
def test_a_clip_has_the_very_pictures_and_the_sound(tmp_path, name, video, sound):
    source = write_stream(tmp_path / name, video, sound, first_tick=5000)
    write_clip(tmp_path / "clip.mp4", tapped(source)).close()
    clip = decode(tmp_path / "clip.mp4")
    assert np.array_equal([each for _, each in clip], [each for _, each in decode(source)])
    assert [time for time, _ in clip] == pytest.approx(np.arange(FRAMES) / FPS, abs=0.002)
    with av.open(f"file:{tmp_path / 'clip.mp4'}") as container:
        assert [track.codec_context.name for track in container.streams.audio] == ["aac"] * bool(sound)
        if sound:
            pieces = list(container.decode(audio=0))
            assert (pieces[0].time, pieces[-1].time) == pytest.approx((0, FRAMES / FPS), abs=0.45)


def test_a_clip_goes_on_over_a_reconnection_whose_timestamps_start_again(tmp_path):
    first, second = (write_stream(tmp_path / f"{tick}.ts", H264, "aac", tick) for tick in (9000, 0))
    write_clip(tmp_path / "clip.mp4", tapped(first, second)).close()
    clip = decode(tmp_path / "clip.mp4")
    assert [number_in(each) for _, each in clip] == [*range(FRAMES)] * 2
    assert all(0 <= later - earlier < 5 for (earlier, _), (later, _) in pairwise(clip))


def other_settings(video):
    """The same size, but other parameter sets."""
    [key] = (key for key in video["options"] if key.endswith("-params"))
    more = ":ctu=16:signhide=1" if video is HEVC else ":cabac=0"
    return video | {"options": video["options"] | {key: video["options"][key] + more}}


def header_of(path):
    with av.open(f"file:{path}") as container:
        codec = container.streams.video[0].codec_context
        return SimpleNamespace(tag=codec.codec_tag, size=(codec.width, codec.height), data=codec.extradata)


def pictures_of(*paths):
    return [each.tobytes() for path in paths for _, each in decode(path)]


@pytest.mark.parametrize(("video", "tag"), [(H264, "avc1"), (HEVC, "hvc1")], ids=["H.264", "HEVC"])
def test_a_clip_takes_its_parameter_sets_from_its_key_frame_not_from_a_stale_header(tmp_path, video, tag):
    stale = header_of(write_stream(tmp_path / "old.ts", other_settings(video), None, scale=2)).data
    source = write_stream(tmp_path / "v.ts", video, None)
    write_clip(tmp_path / "clip.mp4", tapped(source, header=stale)).close()
    write_clip(tmp_path / "right.mp4", tapped(source)).close()
    assert pictures_of(tmp_path / "clip.mp4") == pictures_of(source)
    assert header_of(tmp_path / "clip.mp4") == header_of(tmp_path / "right.mp4")
    assert header_of(tmp_path / "clip.mp4").tag == tag


@pytest.mark.parametrize("scale", [1, 2], ids=["same size", "another size"])
@pytest.mark.parametrize("reconnects", [False, True], ids=["while connected", "at a reconnection"])
@pytest.mark.parametrize(("video", "tag"), [(H264, "avc1"), (HEVC, "hev1")], ids=["H.264", "HEVC"])
def test_a_clip_goes_on_when_the_parameter_sets_change(tmp_path, video, tag, reconnects, scale):
    first = write_stream(tmp_path / "1.ts", video, "aac", 100)
    second = write_stream(tmp_path / "2.ts", other_settings(video), "aac", 100 + FRAMES, scale)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    held, clip = tapped(first, second) if reconnects else tapped(tmp_path / "both.ts"), tmp_path / "clip.mp4"
    write_clip(clip, held).close()
    assert (pictures_of(clip), header_of(clip).tag) == (pictures_of(first, second), tag)
    assert [time for time, _ in decode(clip)[:FRAMES]] == pytest.approx(np.arange(FRAMES) / FPS, abs=0.002)
    with av.open(f"file:{clip}") as container:
        assert next(container.decode(audio=0)).time == pytest.approx(0, abs=0.45)
    with open_source(clip) as source:
        for number in (50, 5, 40):
            source.seek(number)
            assert number_in(next(source).image) == number % FRAMES

    later = [packet for packet in held if packet.is_video][FRAMES:]
    write_clip(clip, later).close()
    assert (pictures_of(clip), later[0].coding.shape) == (
        pictures_of(second),
        (scale * WIDTH, scale * HEIGHT),
    )
    assert header_of(clip).tag == tag.replace("hev1", "hvc1")


def test_a_key_frame_without_parameter_sets_gets_those_of_the_header():
    [(_, (key, _)), *_], coding = footage()
    sets = parameter_sets("h264", key)
    bare = b"\0\0\1" + key.partition(sets[-1].unit)[2].lstrip(b"\0")[1:]
    assert parameter_sets("h264", bare) == []
    _, completed = packets._followed(replace(coding, extradata=joined(sets)), bare, is_key=True)
    assert av.CodecContext.create("h264", "r").decode(av.Packet(completed))


def test_a_pps_replaces_the_one_with_its_number_until_the_sequence_changes():
    def sets(*units):
        return parameter_sets("h264", b"".join(b"\0\0\1" + bytes.fromhex(unit) for unit in units))

    old = sets("67aa", "6880", "6840", "6828")
    assert [each.picture_id for each in old] == [None, 0, 1, 4]
    assert superseded(old, sets("67aa", "6841", "6599")) == sets("67aa", "6880", "6841", "6828")
    assert superseded(old, sets("67bb", "6881")) == sets("67bb", "6881")


def test_a_clip_that_is_never_closed_plays(tmp_path):
    writer = write_clip(tmp_path / "clip.mp4", tapped(write_stream(tmp_path / "v.ts", H264, None)))
    shutil.copy(tmp_path / "clip.mp4", tmp_path / "killed.mp4")
    writer.close()
    assert len(decode(tmp_path / "killed.mp4")) >= FRAMES - FPS


def buffer_of(times):
    """With a key frame at each even second."""
    buffer, coding = PacketBuffer(), footage()[1]
    for time in times:
        buffer.add(Packet(0, time, time, time, b"1234", coding, True, time % 2 == 0))
    return buffer


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [([4, 4.5, 5.5, 6.5, 7.5, 9], 4), ([0, 1, 2, 3], 6), ([0, 1, 10, 11], 6), ([8, 9], 8), ([], 6)],
    ids=["up", "down", "back too late", "back soon", "never up"],
)
def test_a_clip_comes_from_the_stream_to_record_unless_that_was_down(recorded, expected):
    held = HeldPackets([buffer_of(recorded), buffer_of(range(12))], lambda: 100, HeldFrames(FPS))
    assert held.first_time(107) == 100 + expected


def test_a_buffer_forgets_whole_groups_and_has_a_bound(monkeypatch):
    buffer = buffer_of(range(1, 10))
    assert [packet.time for packet in buffer.since(0)] == list(range(2, 10))
    buffer.forget(7)
    assert [packet.time for packet in buffer.since(0)] == [6, 7, 8, 9]
    monkeypatch.setattr(packets, "MOST_BYTES", 20)
    assert [packet.time for packet in buffer_of(range(100)).since(0)] == [96, 97, 98, 99]
