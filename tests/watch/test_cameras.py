"""The commands, in real time, with real streams on 127.0.0.1."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

from bgsub_app.cli import main
from bgsub_app.results.reader import Results
from bgsub_app.sources.live import source as live
from tests.jobs.footage import contents, crossing, decode, frames, steady, wait_for
from tests.watch.peers import SAMPLE_RATE, TONE_HZ, Footage


@cache
def footage(size=(160, 120)):
    return Footage([frame.image for frame in frames([crossing(1, 3)], steady(4), size)])


def during(story, *arguments):
    """Run a command while the story unfolds, and then press Ctrl-C. Returns the exit status."""
    usual = signal.getsignal(signal.SIGINT)

    def unfold():
        wait_for(lambda: signal.getsignal(signal.SIGINT) is not usual)
        try:
            story()
        finally:
            if signal.getsignal(signal.SIGINT) is not usual:
                signal.raise_signal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool:
        unfolding = pool.submit(unfold)
        status = main([str(each) for each in arguments])
        unfolding.result()
    return status


def pause(publisher, seconds):
    """Let so many of the stream's own seconds pass."""
    for _ in range(seconds):
        last = publisher.sent[0]
        wait_for(lambda: publisher.sent[0] != last)  # noqa: B023


def test_a_watch_alerts_records_and_outlasts_a_camera_that_is_down(rtsp, hook, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(live, "OUTAGE_SECONDS", 0.5)
    monkeypatch.setenv("CAMERA_PASSWORD", rtsp.PASSWORD)
    small, large = rtsp.publish("sub", footage()), rtsp.publish("main", footage((320, 240)), "pcm_mulaw")
    sub, record, late = (rtsp.url("${CAMERA_PASSWORD}", path) for path in ("sub", "main", "late"))
    (tmp_path / "cameras.toml").write_text(f"""
        webhook = "{hook.address}"
        lead_in = 2
        lead_out = 2
        [[cameras]]
        name = "gate"
        source = "{sub}"
        record = "{record}"
        [[cameras]]
        name = "late"
        source = "{late}"
    """)
    out = tmp_path / "out"

    def story():
        wait_for(lambda: hook.types("late") == ["offline"] and list(out.glob("gate/*/report.json")))
        rtsp.publish("late", footage())
        pause(large, 3)
        small.visit()
        large.visit()
        wait_for(lambda: hook.types("gate") == ["start", "end"] and "online" in hook.types("late"))
        listening = {
            each.laddr.port for each in psutil.Process().net_connections() if each.status == "LISTEN"
        }
        assert listening <= {hook.server_port}
        small.close()
        wait_for(lambda: "offline" in hook.types("gate"))

    assert during(story, "watch", tmp_path / "cameras.toml", "--out", out) == 0
    assert (hook.types("gate"), hook.types("late")) == (["start", "end", "offline"], ["offline", "online"])
    end = next(alert for alert in hook.alerts if alert["type"] == "end")
    [event] = Results(end["folder"]).events
    assert Path(end["picture"]).read_bytes().startswith(b"\xff\xd8")

    decoder = av.CodecContext.create("h264", "r")
    sent = [
        decoder.decode(av.Packet(data))[0].to_ndarray(format="bgr24")
        for data, _ in footage((320, 240)).packets
    ]
    clip = decode(end["clip"])
    assert all(any(np.array_equal(picture, each) for each in sent) for _, picture in clip)
    assert np.diff([time for time, _ in clip]) == pytest.approx(0.1, abs=0.02)
    assert sum((picture[..., 2] > 190).any() for _, picture in clip) == 20
    assert event.clip_start <= event.start - 2
    with av.open(end["clip"]) as container:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert len(sound) / SAMPLE_RATE == pytest.approx(clip[-1][0], abs=0.5)
    assert np.abs(np.fft.rfft(sound)).argmax() * SAMPLE_RATE / len(sound) == pytest.approx(TONE_HZ, abs=5)

    printed = "".join(capfd.readouterr())
    assert "gate: event 1 started" in printed
    assert not any(b"w0rd" in data for data in (*contents(out).values(), f"{printed}{hook.alerts}".encode()))


def test_a_run_alerts_too_and_an_outage_ends_its_event(rtsp, hook, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(live, "OUTAGE_SECONDS", 0.5)
    camera = rtsp.publish("garden", footage())

    def story():
        wait_for((tmp_path / "report.json").exists)
        pause(camera, 1)
        camera.visit(9)
        wait_for(lambda: hook.alerts)
        camera.close()
        wait_for(lambda: hook.alerts[-1]["type"] == "offline")

    flags = "--out", tmp_path, "--webhook", hook.address, "--json-lines", "--save", "clips", "--event-gap", 5
    assert during(story, "run", camera.url, *flags) == 3
    assert hook.types(rtsp.url("***", "***")) == ["start", "end", "offline"]
    [line] = capsys.readouterr().out.splitlines()
    assert json.loads(line)["clip"] == "clips/event-0001.mp4"
    assert decode(hook.alerts[1]["clip"])


def test_alerts_for_a_recording_are_refused(hook, tmp_path, capsys):
    assert main(["run", "demo", "--out", str(tmp_path), "--webhook", hook.address]) == 2
    assert "alerts are for live sources" in capsys.readouterr().err
