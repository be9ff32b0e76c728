"""Five hundred things in no sensible order. The fixture checks for leaked threads and logged faults."""

import gc
import random
import threading

import cv2
import psutil
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from bgsub_app.gui.widgets.editors import NumberEditor
from bgsub_app.player import Request
from tests.gui.user import LEFT, drag
from tests.jobs.footage import crossing, frames, steady, write_video
from tests.sources.servers import MjpegCamera

KEYS = [
    *["Space", "Left", "Right", "Shift+Left", "Shift+Right", "Home", "Return", "Del", "Ctrl+Z", "Ctrl+T"],
    *"[]LMRFNPX+-0123456789",
    *(f"Ctrl+{number}" for number in range(1, 9)),
]


def test_random_use_leaves_no_crash_hang_thread_or_growth(user, video, tmp_path, qtbot):
    dice, window = random.Random(0), user.window
    cv2.imwrite(tmp_path / "grey.png", next(frames([], [0])).image[..., 0])
    upright = write_video(tmp_path / "upright.mp4", [crossing(0, 2)], steady(3), size=(91, 161))
    panels = window.sidebar.panels

    def anywhere(widget):
        return QPoint(dice.randrange(widget.width()), dice.randrange(widget.height()))

    def slide():
        editors = [
            each for each in window.findChildren(NumberEditor) if each.isVisible() and each.isEnabled()
        ]
        slider = dice.choice(editors).slider
        slider.setValue(dice.randint(slider.minimum(), slider.maximum()))

    def measure():
        user.session.configure(comparison=None)
        user.session.tune(**dict(type(user.settings)()))
        user.session.restyle(views=("overlay",))
        user.open_paused(video, 2.5)
        user.wait(
            lambda: not any(each.name in ("bgsub-search", "bgsub-teacher") for each in threading.enumerate())
        )
        gc.collect()
        return psutil.Process().memory_info().rss / 1e6, len(window.findChildren(QWidget))

    with MjpegCamera() as camera:
        sources = [video, upright, tmp_path / "grey.png", tmp_path / "missing.mp4", "demo:plain", camera.url]
        timeline = window.transport.timeline
        deeds = [
            (8, lambda: user.press(dice.choice(KEYS))),
            (3, lambda: QTest.mouseClick(timeline, LEFT, pos=anywhere(timeline))),
            (3, slide),
            (1, lambda: user.session.open(Request(str(dice.choice(sources))))),
            (1, lambda: user.press("M")),
            (1, lambda: panels["zones"].editor.set_mode(dice.choice(["polygon", "circle", "line"]))),
            (1, lambda: window.resize(dice.randint(700, 1500), dice.randint(400, 900))),
            (1, lambda: QTest.mouseClick(user.viewer, LEFT, pos=anywhere(user.viewer))),
            (2, lambda: drag(user.viewer, anywhere(user.viewer), anywhere(user.viewer))),
            (
                1,
                lambda: dice.choice(
                    [panels["compare"].switch, panels["teach"].moving, panels["teach"].other]
                ).click(),
            ),
        ]
        weights, actions = zip(*deeds, strict=True)
        readings = []
        for _ in range(5):
            for act in dice.choices(actions, weights, k=100):
                act()
                qtbot.wait(dice.choice([1, 1, 10, 40]))
            readings.append(measure())
        user.press("Ctrl+W")

    megabytes, widgets = zip(*readings, strict=True)
    assert megabytes[-1] < max(megabytes[:3]) + 150  # the first rounds import and compile
    assert len(set(widgets)) == 1
