"""How quick the review window is with 50,000 events and tracks.

    python benchmarks/review.py [--videos 250] [--items 50000]

The results are generated: half are events and half are tracks, each with three crops of a usual size and
25 rows. A key's time is that of this thread, and includes saving the decision and painting the window.
"""

import argparse
import os
import statistics
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from bgsub_app import Settings
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.results import records
from bgsub_app.results.clock import Anchor
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.tracking.records import Observation

SIZE, FPS, ROWS, PERIOD = (1280, 720), 10, 25, 20
THUMBNAIL = "thumbnails/event-0001.jpg"


def picture(width: int, height: int, seed: int) -> np.ndarray:
    coarse = np.random.default_rng(seed).integers(0, 255, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def generate(top: Path, videos: int, events: int) -> None:
    thumbnail, crops = jpeg(picture(400, 225, 0)), [jpeg(picture(64, 128, seed)) for seed in range(3)]
    for video in range(videos):
        folder = top / f"results/camera {video % 10}/{video}.mp4"
        began = datetime(2024, 5, 1 + video // 10 % 28)
        (folder / "thumbnails").mkdir(parents=True)
        (folder / THUMBNAIL).write_bytes(thumbnail)
        with closing(StoreWriter(folder)) as store:
            pictures = list(map(store.add_picture, crops))
            for number in range(1, events + 1):
                add_visit(store, number, pictures)
            facts = {"source": folder.name, "size": SIZE, "fps": FPS, "saved": (), "began": began, "files": 1}
            store.add_facts(Report(**facts, settings=Settings(), finished=True))
            store.add(records.ANCHOR, Anchor(0, began))
            store.commit()


def add_visit(store: StoreWriter, number: int, pictures: list[str]) -> None:
    start, width = PERIOD * number, 30 + number % 50
    path = [(start + row / FPS, (20 * row, 300, width, 120)) for row in range(ROWS)]
    store.add_rows(
        Observation(round(at * FPS), at, number, (box[0] + width / 2, 360), box, 2000, 1, ())
        for at, box in path
    )
    crops = tuple(records.CropRecord(*place, name) for name, place in zip(pictures, path[::10], strict=True))
    store.add(records.TRACK, records.TrackRecord(track=number, crops=crops))
    peak = {"peak": path[10][0], "box": path[10][1], "activity": 0.01, "thumbnail": THUMBNAIL}
    tracks = {"tracks": 1, "track_numbers": [number], "zones": []}
    store.add(records.EVENT, EventRecord(number=number, start=start, end=path[-1][0], **peak, **tracks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=250)
    parser.add_argument("--items", type=int, default=50_000)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    from bgsub_app.gui.review import ReviewWindow
    from bgsub_app.gui.session.memory import Memory
    from bgsub_app.gui.startup import application

    app = application()

    def wait(name: str, condition, since: tuple[float, float]) -> None:
        while not condition():
            app.processEvents()
            time.sleep(0.005)
        passed, used = time.perf_counter() - since[0], time.process_time() - since[1]
        print(f"{name:32}{passed:7.2f} s ({used:.2f} s of CPU)")

    def press(keys: str) -> None:
        key = QKeySequence(keys)[0]
        QTest.keyClick(window.gallery, key.key(), key.keyboardModifiers())

    def timed(name: str, command, times: int = 9) -> None:
        spent = []
        for _ in range(times):
            began = time.thread_time()
            command()
            window.repaint()
            spent.append(time.thread_time() - began)
            app.processEvents()
        print(f"{name:32}{1000 * statistics.median(spent):7.0f} ms (at most {1000 * max(spent):.0f})")

    with TemporaryDirectory() as name:
        generate(Path(name), arguments.videos, arguments.items // 2 // arguments.videos)
        since = time.perf_counter(), time.process_time()
        window = ReviewWindow(Path(name), Memory())
        session = window.session
        session.committed.disconnect(window.remaking.note)  # these results have no pages
        window.resize(1280, 720)
        window.show()
        window.activateWindow()
        wait("First cards", lambda: session.shown, since)
        wait("All read", lambda: session.is_loaded, since)
        press("Ctrl+5")
        print(f"{'Shown':32}{len(session.shown):7,}")
        for title, keys in {
            "Next": "Right",
            "Next page": "PgDown",
            "Keep": "K",
            "Reject": "R",
            "Undo": "U",
        }.items():
            timed(title, lambda keys=keys: press(keys))
        timed("Sort by size", lambda: session.ask(order="size"), 3)
        timed("Filter by camera", lambda: session.ask(order="time", camera="camera 0"), 3)
        timed("Count the tabs", window.filters.count, 3)
        session.ask(view="tracks", camera="")
        since = time.perf_counter(), time.process_time()
        window.labels.give("person")
        wait("A label: first ranking", lambda: window.labels.trainer.classifier, since)
        window.close_unasked()


if __name__ == "__main__":
    main()
