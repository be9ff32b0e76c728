"""Network streams, against real servers on 127.0.0.1."""

import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice, pairwise
from urllib.parse import quote

import numpy as np
import pytest

from bgsub_app import SourceError, open_source
from bgsub_app.sources import converter, ffmpeg
from bgsub_app.sources.live import source as live
from bgsub_app.sources.live import stream
from tests.sources.footage import H264, number_in, read_all, write_video
from tests.sources.servers import MjpegCamera, RtspCamera, free_port
from tests.sources.waiting import wait_until

# On Windows, FFmpeg does not notice that a connection is refused.
REFUSED = "no answer" if sys.platform == "win32" else "Connection refused"


@pytest.fixture
def mjpeg():
    with MjpegCamera() as camera:
        yield camera


@pytest.fixture
def rtsp(tmp_path):
    if not shutil.which("mediamtx"):
        pytest.skip("needs mediamtx on the PATH")
    camera = RtspCamera(tmp_path)
    try:
        camera.start()
        yield camera
    finally:
        camera.stop()


def test_mjpeg_is_timed_by_arrival_not_at_25_frames_a_second(mjpeg):
    mjpeg.fps = 8
    with open_source(mjpeg.url) as source:
        first = next(source)
        began = time.monotonic()
        last = next(frame for frame in source if frame.index >= 12)
        assert (source.live, source.size, source.frame_count, source.status) == (True, (96, 64), None, "")
    assert (first.index, first.time) == (0, 0)
    assert 1 < last.time < time.monotonic() - began + 1
    assert source.fps < 15


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(mjpeg):
    with open_source(mjpeg.url) as source:
        first = next(source)
        wait_until(lambda: mjpeg.sent > number_in(first.image) + 60)
        second = next(source)
    assert number_in(second.image) - number_in(first.image) == second.index == source.dropped + 1 > 30
    assert source.problems == []


def test_a_dropped_connection_is_shown_and_retried_less_and_less_often(mjpeg):
    with open_source(mjpeg.url) as source:
        before = next(source)
        mjpeg.state = "drop"
        wait_until(lambda: len(mjpeg.connections) >= 4)
        assert source.status.endswith("; retrying")
        mjpeg.state, mjpeg.scale = "send", 2
        *_, after = islice(source, 3)
        assert source.status == ""
    waits = np.diff(mjpeg.connections[1:5])
    assert (waits >= [0.5, 1, 2]).all()
    assert after.time > before.time + sum(waits)
    assert after.image.shape == before.image.shape
    assert source.problems == ["the picture was lost at 0.0 s: the connection was lost"]


def test_a_stall_is_noticed_within_10_seconds_and_survived(mjpeg):
    with open_source(mjpeg.url) as source:
        next(source)
        mjpeg.state = "stall"
        wait_until(lambda: source.status, seconds=10)
        wait_until(lambda: len(mjpeg.connections) > 1)
        stalled_at, mjpeg.state = mjpeg.sent, "send"
        assert any(number_in(frame.image) > stalled_at for frame in source)
    assert len(source.problems) == 1


def test_a_read_that_hangs_does_not_hold_up_stopping(mjpeg, monkeypatch):
    monkeypatch.setattr(ffmpeg, "SILENCE_SECONDS", 600)
    source = open_source(mjpeg.url)
    mjpeg.state = "stall"
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(list, source)
        time.sleep(0.3)
        source.interrupt()
        reading.result(timeout=2)
        pool.submit(source.close).result(timeout=2)
    assert source.problems == []


def test_a_program_can_end_while_a_read_hangs(mjpeg):
    script = "import sys, bgsub_app\nwith bgsub_app.open_source(sys.argv[1]): print(flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, mjpeg.url], **pipes) as program:
        program.stdout.readline()
        mjpeg.state = "stall"
        time.sleep(0.2)
        assert program.communicate(b"\n", timeout=20) == (b"", b"")
    assert program.returncode == 0


def test_opening_a_silent_server_can_be_cancelled_or_times_out(monkeypatch):
    monkeypatch.setattr(ffmpeg, "SILENCE_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a"
        with pytest.raises(SourceError, match="cancelled"):
            open_source(url, cancelled=lambda: True)
        with pytest.raises(SourceError, match="no answer"):
            open_source(url)


def test_a_live_source_cannot_be_sought(mjpeg):
    with open_source(mjpeg.url) as source, pytest.raises(SourceError, match="is live"):
        source.seek(3)


@pytest.mark.parametrize("escape", [str, partial(quote, safe="")], ids=["as typed", "percent-encoded"])
def test_an_odd_password_gets_in_and_is_never_shown(mjpeg, capfd, escape):
    mjpeg.password = "s3cret/@:#? +é"
    url = mjpeg.url.replace("//", f"//admin:{escape(mjpeg.password)}@") + "?token=s3cret"
    with open_source(url) as source:
        next(source)
        mjpeg.state = "drop"
        wait_until(lambda: source.status)
        shown = [source.name, source.status, *source.problems, *capfd.readouterr()]
    assert source.name == mjpeg.url.replace("//", "//admin:***@") + "?token=***"
    assert "s3cret" not in str(shown)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://admin:s3cret@127.0.0.1:{camera}/", "password was refused"),
        ("rtsp://admin:s3cret@127.0.0.1:{closed}/", REFUSED),
        ("http://127.0.0.1:{closed}/?user=admin&pwd=s3cret", REFUSED),
        ("rtps://admin:s3cret@127.0.0.1:{closed}/", "Protocol not found"),
        ("admin:s3cret@127.0.0.1:{closed}/", "no such file"),
    ],
)
def test_a_failure_to_connect_names_the_cause_but_not_the_password(mjpeg, capfd, url, cause):
    mjpeg.password = "other"
    with pytest.raises(SourceError, match=cause) as failure:
        open_source(url.format(camera=mjpeg.server_port, closed=free_port()))
    assert "s3cret" not in str([traceback.format_exception(failure.value), capfd.readouterr()])


def test_a_file_on_a_web_server_is_a_recording(tmp_path):
    write_video(tmp_path / "v.mp4", muxer={"movflags": "faststart"}, **H264)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            frames, problems = read_all(f"http://127.0.0.1:{server.server_port}/v.mp4")
        finally:
            server.shutdown()
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(40)), [])


def test_rtsp_survives_a_restart_of_the_server(rtsp, capfd):
    with pytest.raises(SourceError, match="password was refused"):
        open_source(rtsp.url("wrong"))
    with open_source(rtsp.url()) as source:
        frames = list(islice(source, 20))
        assert (source.size, round(source.fps), source.problems) == ((96, 64), 25, [])
        assert all(number_in(a.image) < number_in(b.image) for a, b in pairwise(frames))
        rtsp.stop()
        wait_until(lambda: source.status, seconds=10)
        rtsp.start()
        frames += islice(source, 20)
        assert source.status == ""
    assert all(a.time < b.time and a.index < b.index for a, b in pairwise(frames))
    assert len(source.problems) == 1
    assert "w0rd" not in str([source.name, source.problems, capfd.readouterr()])


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="freezes the server with a signal")
def test_a_frozen_rtsp_server_is_noticed_and_survived(rtsp):
    with open_source(rtsp.url()) as source:
        next(source)
        rtsp.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: source.status.endswith("retrying"), seconds=10)
        rtsp.process.send_signal(signal.SIGCONT)
        assert len(list(islice(source, 5))) == 5
    assert source.problems == ["the picture was lost at 0.0 s: no answer in 5 s"]


def test_delay_does_not_build_up_when_decoding_is_too_slow(rtsp, monkeypatch):
    convert = converter.Converter.__call__
    monkeypatch.setattr(converter.Converter, "__call__", lambda *args: time.sleep(0.2) or convert(*args))
    monkeypatch.setattr(stream, "BACKLOG_SECONDS", 0.5)
    with open_source(rtsp.url()) as source:
        numbers = [number_in(frame.image) for frame in islice(source, 20)]
    assert numbers[-1] - numbers[0] > 40


def test_data_without_pictures_counts_as_an_outage(monkeypatch):
    def sound_only():
        while True:
            time.sleep(0.01)
            yield None

    monkeypatch.setattr(live, "FIRST_FRAME_SECONDS", 0.2)
    with pytest.raises(SourceError, match="no picture"):
        live.LiveSource("intercom", sound_only, lambda: False)
