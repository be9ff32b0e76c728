"""The lesson on patches: fit each kind of `PatchModel`, and see what it learned and how well it does."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from bgsub_app.errors import BgsubError, SourceError
from bgsub_app.gui.patches.learned import FEATURE_NAMES
from bgsub_app.gui.patches.sheet import Block, Sheet
from bgsub_app.gui.widgets.basic import STRETCH, button, choice, column, label, row
from bgsub_app.gui.widgets.dialogs import ask_path
from bgsub_app.images import Array, to_bgr8
from bgsub_app.labelled.examples import list_examples, read_example
from bgsub_app.outputs.text import printable
from bgsub_app.patches.features import Features
from bgsub_app.patches.illustration import SHOWN, illustrate, signed
from bgsub_app.patches.model import Linear, PatchKind, PatchModel
from bgsub_app.sources.scenes.faces import face_patches

KIND_NAMES = {
    "diagonal": "Diagonal Gaussian",
    "mixture": "Mixture of Gaussians",
    "factor": "Factor analysis",
    "logistic": "Logistic regression",
}
GENERATED = 600  # pictures of each class
MOST_PICTURES = 2000  # of each class in a folder, so that a fit takes about a second
HELD_OUT = 3  # one picture in so many is kept from the fit, to test it
POLL_MILLISECONDS = 30

Classes = dict[str, list[Array]]


class PatchesLesson(QWidget):
    """On generated faces, or on a folder with a subfolder for each class: the first against all others."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.kind = choice("Model", KIND_NAMES, "What is fitted to the pictures")
        self.features = choice("Features", FEATURE_NAMES, "What the model sees of a picture")
        self.status, self.sheet = label(style="hint"), Sheet()
        own = button(
            "Open folder…",
            "Your own pictures, in a subfolder for each class",
            lambda: ask_path(self, "A folder with a subfolder for each class", self.open_folder),
        )
        controls = row(label("Model"), self.kind, label("Features"), self.features, own, STRETCH)
        self.setLayout(column(controls, self.status, self.sheet))

        self._worker, self._closed = ThreadPoolExecutor(1, "bgsub-patches"), Event()
        self._classes = self._worker.submit(face_patches, GENERATED)
        self._outcome: Future[tuple[str, list[Block]]] = Future()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        for chooser in (self.kind, self.features):
            chooser.currentIndexChanged.connect(self._fit)
        self._fit()

    @property
    def is_busy(self) -> bool:
        return self._timer.isActive()

    def open_folder(self, folder: str) -> None:
        self._classes = self._worker.submit(_load, Path(folder), self._closed)
        self._fit()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        self._closed.set()
        self._worker.shutdown(cancel_futures=True)
        super().closeEvent(event)

    def _fit(self) -> None:
        self._outcome.cancel()
        classes, kind, features = self._classes, self.kind.currentData(), self.features.currentData()
        self._outcome = self._worker.submit(lambda: _try_out(classes.result(), kind, features))
        self.status.setText("Fitting…")
        self._timer.start()

    def _poll(self) -> None:
        if not self._outcome.done():
            return
        self._timer.stop()
        try:
            summary, blocks = self._outcome.result()
        except BgsubError as error:
            summary, blocks = printable(str(error)), []
        self.status.setText(summary)
        self.sheet.show_blocks(blocks)


def _load(folder: Path, closed: Event) -> Classes:
    """Two classes, "this" first."""
    (name, this), *rest = list_examples([folder]).items()
    others = [path for _, paths in rest for path in paths]
    if min(len(this), len(others)) < HELD_OUT:
        raise SourceError(
            f"{folder}: needs a subfolder for each of two classes, with {HELD_OUT} pictures or more"
        )
    return {
        title: [
            read_example(path) for path in paths[:: len(paths) // MOST_PICTURES + 1] if not closed.is_set()
        ]
        for title, paths in ((name, this), (rest[0][0] if len(rest) == 1 else f"not {name}", others))
    }


def _try_out(classes: Classes, kind: PatchKind, features: Features) -> tuple[str, list[Block]]:
    """A sentence on how well such a model does, and a block for each class."""
    held = [pictures[::HELD_OUT] for pictures in classes.values()]
    taught = [[each for at, each in enumerate(pictures) if at % HELD_OUT] for pictures in classes.values()]
    model = PatchModel.fit(
        taught[0] + taught[1], [True] * len(taught[0]) + [False] * len(taught[1]), kind, features
    )
    this, other = map(model.posterior, held)
    grid, scorer = model.extractor.grid, model.scorer
    if isinstance(scorer, Linear):
        learned = [
            {"Weights (orange speaks for it)": [signed(way * scorer.weights, grid)]} for way in (1, -1)
        ]
    else:
        learned = [illustrate(density, grid) for density in (scorer.this, scorer.other)]
    right = [int((this > 0.5).sum()), int((other <= 0.5).sum())]
    blocks = [
        Block(
            name,
            f"Fitted to {len(taught[side]):,}; right on {right[side]:,} of {len(held[side]):,} others",
            {"Examples": [to_bgr8(each) for each in taught[side][:SHOWN]]} | learned[side],
        )
        for side, name in enumerate(classes)
    ]
    auc = ((this[:, None] > other).mean() + (this[:, None] >= other).mean()) / 2
    accuracy = sum(right) / (len(this) + len(other))
    return f"On pictures that it has not seen: accuracy {accuracy:.1%}, ROC AUC {auc:.3f}.", blocks
