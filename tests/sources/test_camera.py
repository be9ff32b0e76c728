"""Webcams, through OpenCV's own V4L2 code. Each story runs in a process that has `webcam.c` preloaded."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from bgsub_app import SourceError, open_source
from bgsub_app.sources import list_cameras
from bgsub_app.sources.faults import Unusable
from bgsub_app.sources.live import camera, permission
from bgsub_app.sources.live import source as live
from tests.sources.waiting import wait_until


def by_number_with_a_choice_of_size(cable):
    for spec, asked, size in ((77, None, (640, 480)), ("77", (160, 120), (160, 120))):
        with open_source(spec, resolution=asked) as source:
            first, second = islice(source, 2)
            assert (source.name, source.live, source.size, source.fps) == ("camera 77", True, size, 50)
        assert first.image.shape == (size[1], size[0], 3)
        assert first.image.mean() != second.image.mean()
        assert second.time > first.time == 0
    with pytest.raises(SourceError, match="has no 1920x1080 mode; its nearest is 640x480"):
        open_source("/dev/video77", resolution=(1920, 1080))


def by_name(cable):
    names = {76: "Nest Box 2", 77: "Nest Box"}
    camera.enumerate_cameras = lambda _: [SimpleNamespace(index=i, name=name) for i, name in names.items()]
    assert list_cameras() == list(names.items())
    with open_source("nest box") as source:
        assert next(source).image.shape == (480, 640, 3)
    with pytest.raises(SourceError, match="more than one camera"):
        open_source("Nest")
    with pytest.raises(SourceError, match=r"no such file, folder or camera .*76: Nest Box 2, 77: Nest Box"):
        open_source("Feeder")


def unplugged_and_plugged_in_again(cable):
    with open_source(77, resolution=(160, 120)) as source:
        before = next(source)
        cable.unlink()
        wait_until(lambda: source.status, seconds=10)
        with pytest.raises(SourceError, match="camera 77: is not plugged in"):
            open_source(77)
        cable.touch()
        *_, after = islice(source, 3)
        assert (source.status, after.image.shape) == ("", before.image.shape)
    assert ["unplugged" in problem for problem in source.problems] == [True]


def hanging(cable):
    live.SILENCE_SECONDS = 0.5
    source = open_source(77)
    cable.write_text("hang")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(list, source)
        wait_until(lambda: source.status.startswith("no picture"), seconds=10)
        time.sleep(0.2)
        source.interrupt()
        reading.result(timeout=2)
        pool.submit(source.close).result(timeout=2)


@pytest.fixture(scope="module")
def webcam(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("webcam") / "webcam.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).parent / "webcam.c"], check=True)
    return library


@pytest.mark.parametrize(
    "story", [by_number_with_a_choice_of_size, by_name, unplugged_and_plugged_in_again, hanging]
)
def test_a_webcam(webcam, tmp_path, story):
    (cable := tmp_path / "cable").touch()
    run = subprocess.run(
        [sys.executable, "-m", "tests.sources.test_camera", story.__name__],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"LD_PRELOAD": str(webcam), "WEBCAM_STATE": str(cable)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (run.stderr, run.returncode) == ("", 0)


class DirectShow:
    """Setting the size resets the format."""

    def __init__(self):
        self.values = {}

    def set(self, name, value):
        self.values |= {cv2.CAP_PROP_FOURCC: None, name: value}

    def get(self, name):
        return self.values[name]


def test_directshow_keeps_the_compressed_format(monkeypatch):
    monkeypatch.setattr(camera, "BACKEND", cv2.CAP_DSHOW)
    camera._set_resolution(device := DirectShow(), (1280, 720))
    assert device.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")


@pytest.mark.parametrize(("answer", "outcome"), [(3, "no device"), (2, "System Settings"), (0, "cancelled")])
def test_on_macos_opening_waits_for_the_users_answer(monkeypatch, answer, outcome):
    def connect(*arguments):
        raise Unusable("no device" if len(polls) > 3 else "opened before the answer")

    polls, questions = [], []
    device = SimpleNamespace(
        authorizationStatusForMediaType_=lambda kind: polls.append(kind) or (answer if len(polls) > 3 else 0),
        requestAccessForMediaType_completionHandler_=lambda kind, handler: questions.append(kind),
    )
    monkeypatch.setitem(sys.modules, "AVFoundation", SimpleNamespace(AVCaptureDevice=device))
    monkeypatch.setattr(permission, "ASKS", True)
    monkeypatch.setattr(camera, "connect", connect)
    with pytest.raises(SourceError, match=outcome):
        open_source(77, cancelled=lambda: answer == 0 and len(polls) > 4)
    assert questions == ["vide"]


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(os.environ["WEBCAM_STATE"]))
