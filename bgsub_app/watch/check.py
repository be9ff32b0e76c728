"""Trying the cameras and receivers of a cameras file, without disturbing a watch that is running."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from bgsub_app.alerts import Alert
from bgsub_app.alerts.delivery import open_receivers
from bgsub_app.alerts.receivers import Receiver, Receivers, cause_of
from bgsub_app.analysis.classification import classifier_for
from bgsub_app.errors import BgsubError, SourceError
from bgsub_app.job import Options
from bgsub_app.job.loop import subtractor_for
from bgsub_app.results.folder import writing
from bgsub_app.results.protection import check_folders
from bgsub_app.sources.live.packets import Packet
from bgsub_app.watch.config import Camera, CamerasFile
from bgsub_app.watch.feed import Feed, open_feed

LOOK_SECONDS = 5.0  # within which a second picture must come, and a second key frame should
LARGE_PIXELS = 1280 * 720  # larger frames cost time, and find little more

_LOGIN, _PLACE = "check the user name and password", "check the host and port, and that it is switched on"
# Advice for the user, keyed by words that the cause of a failure contains.
_ADVICE = {
    "password was refused": _LOGIN,
    "not authorized": _LOGIN,
    "status 401": _LOGIN,
    "status 403": "check the password or the token",
    "status 404": "check the path",
    "404 Not Found": "check the path",
    "status 405": "it must take a POST",
    "Connection refused": _PLACE,
    "No route": _PLACE,
    "no answer in time": _PLACE,
    "no answer in 5": _PLACE,
}


class Finding(NamedTuple):
    """The outcome of trying one thing. `text` says what was found, and what to change."""

    subject: str
    works: bool
    text: str


def check(
    file: CamerasFile, out: Path | None, say: Callable[[str], object], cancelled: Callable[[], bool]
) -> Iterator[Finding]:
    """Try the cameras, the folder `out` and the receivers, all at once. `say` is told of any long wait.

    Raises SettingsError if the command or the MQTT client is not installed.
    """
    names = [camera.name for camera in file.cameras]
    receivers = open_receivers(file.receivers, names, is_test=True)
    streams = [(camera, False) for camera in file.cameras]
    streams += [(camera, True) for camera in file.cameras if camera.record and camera.clips]
    with ThreadPoolExecutor(len(streams) + len(receivers)) as pool:
        trials = [pool.submit(_try_camera, *each, say, cancelled) for each in streams]
        trials += [pool.submit(_try_receiver, each, names[0]) for each in receivers]
        yield from (trial.result() for trial in trials)
    if not receivers:
        yield Finding("alerts", True, "go nowhere; to get them, set webhook, mqtt or command")
    if out:
        yield _try_folder(out, names)


def check_receivers(receivers: Receivers, cameras: list[str]) -> list[Finding]:
    """Send a test alert from the first camera to each receiver. Raises as `check` does."""
    opened = open_receivers(receivers, cameras, is_test=True)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda receiver: _try_receiver(receiver, cameras[0]), opened))


def _try_camera(
    camera: Camera, is_record: bool, say: Callable[[str], object], cancelled: Callable[[], bool]
) -> Finding:
    subject = f"{camera.name}, stream to record" if is_record else camera.name
    alone = replace(camera, source=(is_record and camera.record) or camera.source, record=None, clips=True)
    try:
        if not is_record:
            subtractor_for(camera.settings, Options()).close()
            classifier_for(camera.settings)
        with closing(open_feed(alone, cancelled, lambda text: say(f"{subject}: {text}"))) as feed:
            keys = _key_frames(feed)
    except BgsubError as error:
        return _failure(subject, str(error))
    if is_record and not keys:
        return _failure(subject, "is no stream of video that MP4 can hold; choose H.264 or H.265")
    width, height = feed.frames.size
    remarks = [f"{width}x{height} at {feed.frames.fps:.3g} frames a second"]
    if len(keys) == 1:
        remarks.append(
            f"key frames are over {LOOK_SECONDS:g} s apart, which slows each connection and lengthens clips:"
            " turn off the camera's smart codec, or shorten its I-frame interval"
        )
    if keys and width * height > LARGE_PIXELS and not is_record:
        remarks.append("to save time, make the camera's substream the `source`, and this one the `record`")
    return Finding(subject, True, "; ".join(remarks))


def _key_frames(feed: Feed) -> list[Packet]:
    """The key frames that come within a few seconds; none for a webcam or a file. Raises SourceError."""
    pictures, keys, deadline = 0, list[Packet](), time.monotonic() + LOOK_SECONDS
    while (pictures < 2 or len(keys) == 1) and time.monotonic() < deadline:
        if feed.frames.wait():
            feed.frames.take()
            pictures += 1
        keys = [packet for packet in feed.buffers[0].since(0) if packet.is_key]
    if pictures < 2 or feed.frames.outage:
        raise SourceError(f"its pictures stopped: {feed.frames.outage or 'only one came'}")
    return keys


def _try_receiver(receiver: Receiver, camera: str) -> Finding:
    with closing(receiver):
        try:
            receiver.send(Alert(camera=camera, type="test", time=datetime.now().astimezone()))
        except Exception as error:
            return _failure(receiver.name, cause_of(error))
    return Finding(receiver.name, True, "took a test alert")


def _try_folder(out: Path, cameras: list[str]) -> Finding:
    try:
        check_folders(out / name for name in cameras)
        with writing(out):
            TemporaryFile(dir=next(filter(os.path.isdir, [out, *out.absolute().parents]))).close()
    except BgsubError as error:
        return _failure("results", str(error))
    return Finding("results", True, f"can be written to {out}")


def _failure(subject: str, cause: str) -> Finding:
    advice = next((f"; {advice}" for words, advice in _ADVICE.items() if words in cause), "")
    return Finding(subject, False, cause + advice)
