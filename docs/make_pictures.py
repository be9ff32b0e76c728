"""Makes the pictures in docs/images from the project's own scenes: python docs/make_pictures.py"""

import os
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from bgsub_app import Settings, Subtractor, Zone, gui, open_source
from bgsub_app.outputs.drawing import canvas
from bgsub_app.player import Phase
from bgsub_app.sources.scenes import Scene

FOLDER = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "images"
MOVING_FRAMES = range(150, 260, 2)
MOVING_SIZE = (304, 171)
STREET = {
    "zones": [
        {
            "name": "Pavement",
            "kind": "measure",
            "points": [(0.6, 0.9), (0.95, 0.9), (0.95, 0.99), (0.6, 0.99)],
        }
    ],
    "lines": [{"name": "Street", "points": [(0.45, 0.6), (0.45, 0.98)]}],
    # 10 m of the road's width of 7.4 m, through the scene's camera.
    "calibration": {
        "unit": "m",
        "points": [(0.3224, 0.7105), (0.6776, 0.7105), (0.7909, 0.8959), (0.2091, 0.8959)],
        "ground": [(0, 0), (10, 0), (10, 7.4), (0, 7.4)],
    },
    "anchor": "bottom",
}
CAMERAS = """cameras = [
    {name = "street", source = "demo:plain", lines = [{name = "Way", points = [[0.45, 0.6], [0.45, 0.98]]}]},
    {name = "garden", source = "demo:foliage"},
    {name = "yard", source = "demo:light"},
]"""


def make_moving_picture() -> None:
    subtractors = {"One Gaussian": Subtractor(model="gaussian"), "Mixture": Subtractor(model="mixture")}
    sheets = []
    with open_source("demo:foliage") as source:
        for frame in islice(source, MOVING_FRAMES.stop):
            masks = {title: each.apply(frame.image).mask for title, each in subtractors.items()}
            if frame.index in MOVING_FRAMES:
                panes = [titled(image, title) for title, image in ({"Video": frame.image} | masks).items()]
                sheets.append(Image.fromarray(np.hstack(panes)[..., ::-1]))
    palette = Image.fromarray(np.vstack(sheets[::10])).quantize(96)
    first, *rest = (sheet.quantize(palette=palette, dither=Image.Dither.NONE) for sheet in sheets)
    milliseconds = 1000 * MOVING_FRAMES.step / source.fps
    first.save(FOLDER / "foliage.gif", save_all=True, append_images=rest, duration=milliseconds, loop=0)


def titled(image: np.ndarray, title: str) -> np.ndarray:
    sheet = cv2.copyMakeBorder(
        canvas(image, MOVING_SIZE), 26, 3, 2, 2, cv2.BORDER_CONSTANT, value=(87, 78, 72)
    )
    return cv2.putText(sheet, title, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)


class Photographer:
    def __init__(self) -> None:
        self.app = gui.application()
        self.window = gui.Window(Settings(), gui.Memory())
        self.session, self.panels = self.window.session, self.window.sidebar.panels
        self.window.resize(1280, 720)
        self.window.show()

    def ready(self) -> bool:
        return self.session.state.phase is Phase.READY and self.session.state.config == self.session.config

    def wait(self, condition: Callable[[], object] = lambda: True) -> None:
        while not (self.ready() and condition()):
            self.app.processEvents()
            time.sleep(0.005)

    def play_to(self, index: int, scene: str = "foliage") -> None:
        self.session.open(gui.Request(f"demo:{scene}"))
        self.step_to(index)

    def step_to(self, index: int) -> None:
        self.session.player.pause()
        self.wait(lambda: self.session.state.request is self.session.request)
        self.session.player.step(index - self.session.state.frame.index)
        self.wait(lambda: self.session.state.frame.index == index)

    def paint(self, is_target: bool, *places: tuple[float, float]) -> None:
        viewer, panel = self.window.viewer, self.panels["teach"]
        (panel.target if is_target else panel.other).click()
        points = [viewer.panes()[0].to_screen.map(QPointF(*place)).toPoint() for place in places]
        QTest.mousePress(viewer, Qt.MouseButton.LeftButton, pos=points[0])
        for point in points:
            QTest.mouseMove(viewer, point)
        QTest.mouseRelease(viewer, Qt.MouseButton.LeftButton, pos=points[-1])

    def take(self, name: str) -> None:
        for _ in range(3):  # a new layout asks for pictures of a new size
            self.app.processEvents()
            self.wait()
        self.save(name)

    def save(self, name: str) -> None:
        self.window.status.clearMessage()
        self.window.grab().save(str(FOLDER / name), quality=85 if name.endswith("jpg") else 0)


def leaf_pixel() -> tuple[int, int]:
    """A pixel in the left tree that is leaf and sky equally often."""
    scene = Scene("foliage", 0, (640, 360))
    is_sky = np.mean([scene.image(index)[120:160, 60:200, 0] > 170 for index in range(0, 200, 5)], axis=0)
    y, x = np.unravel_index(np.abs(is_sky - 0.5).argmin(), is_sky.shape)
    return 60 + int(x), 120 + int(y)


def take_screenshots(config: Path) -> None:
    camera = Photographer()
    window, session, show = camera.window, camera.session, camera.window.sidebar.show_panel

    camera.play_to(200)
    window.search.toggle.trigger()
    camera.wait(lambda: not window.search.running)
    camera.panels["inspect"].pick(*leaf_pixel())
    camera.take("window.png")

    show("views")
    session.restyle(views=("overlay", "background", "background_likelihood", "posterior"))
    camera.take("views.jpg")

    window.lessons.actions()[0].trigger()
    camera.step_to(100)
    camera.take("compare.jpg")

    session.open(None)
    session.restyle(views=("overlay",))
    show("measures")
    session.open(gui.Request("demo:plain"))
    session.tune(**STREET)
    camera.step_to(235)
    camera.take("measures.jpg")

    window.light.trigger()
    yard = Zone(name="Yard", points=((0.2, 0.58), (0.42, 0.56), (0.56, 0.97), (0.14, 0.97)))
    show("events")
    camera.play_to(225, "light")
    session.tune(zones=(yard,))
    window.search.toggle.trigger()
    camera.wait(lambda: not window.search.running)
    camera.take("events.jpg")

    show("teach")
    session.tune(zones=())
    camera.wait()
    camera.paint(True, (0.228, 0.675), (0.232, 0.72))
    camera.paint(False, (0.1, 0.05), (0.5, 0.2), (0.2, 0.45), (0.05, 0.9), (0.46, 0.85))
    camera.paint(False, (0.6, 0.56), (0.7, 0.55), (0.9, 0.3))
    camera.wait(lambda: str(session.settings.color_model).endswith("-3.json"))
    camera.panels["teach"].panes.click()
    camera.take("teach.jpg")

    window.light.trigger()
    (cameras := config / "cameras.toml").write_text(CAMERAS)
    window.opening.open(gui.Request(str(cameras)))
    playing = [tile.session for tile in session.setup.page.tiles]
    while not all(each.state.in_event and each.state.frame.time > 3 for each in playing):
        camera.app.processEvents()
        time.sleep(0.005)
    camera.save("grid.jpg")
    window.close()


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    make_moving_picture()
    with TemporaryDirectory() as config:
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": config}
        take_screenshots(Path(config))
