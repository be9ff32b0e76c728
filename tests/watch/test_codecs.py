"""Cameras whose key frames are far apart, or whose parameter sets change, through a real RTSP server."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from bgsub_app import SourceError, open_source
from bgsub_app.job.preroll import HeldFrames, HeldPackets
from bgsub_app.sources.live import source as live
from bgsub_app.watch.config import Camera
from bgsub_app.watch.feed import RecordingStream, open_feed
from tests.jobs.footage import decode, wait_for
from tests.sources.footage import HEIGHT, WIDTH, number_in, picture
from tests.sources.waiting import wait_until
from tests.watch.peers import FPS, Footage, Router


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(live, "OUTAGE_SECONDS", 0.3)


def smart_camera(rtsp, codec="libx264"):
    """From now on, it sends a key frame only at a visit."""
    footage = Footage([picture(number) for number in range(FPS + 1)], codec, g="1000")
    camera = rtsp.publish("smart", footage)
    footage.packets = footage.packets[1:] + footage.packets
    return camera


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_key_frame_is_awaited_for_as_long_as_video_comes(rtsp, monkeypatch, codec):
    camera, said = smart_camera(rtsp, codec), []
    with ThreadPoolExecutor(1) as pool:
        opening = pool.submit(open_feed, Camera(name="gate", source=camera.url), lambda: False, said.append)
        wait_until(lambda: said or opening.done())
        monkeypatch.setattr(live, "FIRST_FRAME_SECONDS", 0.9)  # which has passed before the key frame comes
        camera.visit()
        with closing(opening.result()) as feed:
            image = feed.frames.take().image
    assert np.abs(image.astype(int) - picture(number_in(image))).mean() < 15
    assert said == ["waiting for a key frame, which some cameras send only every two minutes"]


def test_a_camera_that_never_sends_a_key_frame_is_told_what_to_change(rtsp, monkeypatch, caplog):
    monkeypatch.setattr(live, "KEY_FRAME_SECONDS", 2)
    with pytest.raises(SourceError, match="sent no key frame in 2 s; shorten its I-frame interval"):
        open_source(smart_camera(rtsp).url)
    assert "waiting for a key frame" in caplog.text
    assert "w0rd" not in caplog.text


def test_after_a_drop_the_new_connection_is_kept_until_its_key_frame(rtsp, monkeypatch):
    camera = smart_camera(rtsp)
    camera.visit(99)
    with (
        Router(rtsp.port) as router,
        open_source(camera.url.replace(str(rtsp.port), str(router.server_port))) as source,
    ):
        next(source)
        camera.end_visits()
        router.connections[0][0].shutdown(socket.SHUT_RDWR)
        wait_until(lambda: source.outage == source.status == "waiting for a key frame")
        monkeypatch.setattr(live, "FIRST_FRAME_SECONDS", 0.9)
        camera.visit()
        assert len(list(islice(source, 3))) == 3
        assert (source.status, len(source.problems), len(router.connections)) == ("", 1, 2)


def test_an_hevc_stream_that_is_only_recorded_changes_its_size_within_a_clip(rtsp, tmp_path):
    footage = Footage([picture(number) for number in range(FPS)], "libx265", flags="+global_header")
    larger = [cv2.resize(picture(number), None, fx=2, fy=2) for number in range(FPS, 2 * FPS)]
    footage.packets += Footage(larger, "libx265").packets * 9
    camera = rtsp.publish("main", footage)
    with closing(RecordingStream(camera.url, print)) as stream:
        first = wait_for(lambda: stream.buffer.since(0))
        camera.visit()
        wait_until(lambda: sum(each.coding.shape[0] > WIDTH for each in stream.buffer.since(0)) >= FPS)
    held = HeldPackets([stream.buffer], lambda: 0, HeldFrames(FPS))
    with closing(held.open(tmp_path / "clip.mp4", first[0].time)) as clip:
        clip.extend(stream.buffer.newest)
    seen = [(number_in(each), each.shape[0]) for _, each in decode(tmp_path / "clip.mp4")]
    assert list(dict.fromkeys(seen)) == [(n, HEIGHT * (1 + n // FPS)) for n in range(2 * FPS)]
