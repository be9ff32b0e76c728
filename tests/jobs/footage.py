"""Small videos in which discs follow known paths over a textured floor."""

import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from bgsub_app import Frame, Pipeline
from bgsub_app.outputs.video import H264Writer

SIZE = (160, 120)
COLORS = [(40, 40, 220), (230, 120, 20), (20, 220, 230), (200, 30, 200)]


def crossing(start, end, y=0.5, radius=0.05):
    """A disc that goes from left to right between two times: time -> (x, y, radius) as shares, or None."""
    return lambda now: (0.1 + 0.8 * (now - start) / (end - start), y, radius) if start <= now < end else None


def frames(paths, times, size=SIZE, gain=lambda now: 1.0):
    width, height = size
    random = np.random.default_rng(0)
    floor = cv2.resize(random.integers(85, 135, (height // 6, width // 6), np.uint8), size)
    noises = random.normal(0, 1.5, (7, height, width, 3)).astype(np.float32)
    for index, now in enumerate(times):
        image = cv2.cvtColor(floor, cv2.COLOR_GRAY2BGR)
        for path, color in zip(paths, COLORS * len(paths), strict=False):
            if place := path(now):
                x, y, radius = (round(16 * value) for value in np.multiply(place, (width, height, width)))
                cv2.circle(image, (x, y), radius, color, cv2.FILLED, cv2.LINE_AA, shift=4)
        yield Frame(cv2.convertScaleAbs(image * np.float32(gain(now)) + noises[index % 7]), index, float(now))


def steady(seconds, fps=10):
    return np.arange(round(seconds * fps)) / fps


def write_video(path, paths, times, size=SIZE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with H264Writer(path, 10) as writer:
        for frame in frames(paths, times, size):
            writer.write(frame.image, frame.time)
    return path


def analyse(frames, settings=None):
    """All sightings and events."""
    sightings, events = [], []
    with Pipeline(settings) as pipeline:
        for step in map(pipeline.process, frames):
            sightings += step.sightings
            events += step.events
        return sightings, events + pipeline.finish()


def decode(path, layout="bgr24"):
    """(time, picture) for each frame, read without the product's help."""
    with av.open(f"file:{path}") as container:
        return [(frame.time, frame.to_ndarray(format=layout)) for frame in container.decode(video=0)]


def ffmpeg(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg on the PATH")
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def read_report(folder):
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))


def read_table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def contents(folder):
    """Every file's bytes, and every link's target."""
    return {
        path: path.readlink() if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def unpack_released(out):
    """A batch of one `yard.mp4`, as bgsub 0.1.0 wrote it. Returns the run's folder within."""
    shutil.unpack_archive(Path(__file__).parent / "released/batch-1.zip", out)
    return out / "results/yard.mp4"


def link(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("needs the right to make symbolic links")
    if not path.is_symlink():
        pytest.skip("needs symbolic links")


def command(*arguments):
    return [sys.executable, "-m", "bgsub_app", *map(str, arguments)]


def start(*arguments, **options):
    """The command as a process that leads a group of its own, like one started from a shell."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command(*arguments), start_new_session=True, **pipes | options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
