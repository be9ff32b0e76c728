"""What a track classifier has learned."""

import math

from PySide6.QtWidgets import QWidget

from bgsub_app.gui.patches.sheet import Block, Sheet
from bgsub_app.gui.widgets.basic import STRETCH, choice, column, label, row
from bgsub_app.patches.classifier import TrackClassifier
from bgsub_app.patches.description import GRIDS, SLOWEST
from bgsub_app.patches.illustration import illustrate

FEATURE_NAMES = {"pixels": "Pixels", "gradients": "Gradients"}


class LearnedView(QWidget):
    """Each class's mean, spread, factors and samples, with its usual size, shape and speed."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.features = choice("Features", FEATURE_NAMES, "Which part of the model to show")
        self.features.currentIndexChanged.connect(self._refresh)
        self.sheet, self._hint = Sheet(), label(style="hint")
        layout = column(row(self.features, STRETCH), self._hint, self.sheet)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.show_classifier(None)

    def show_classifier(self, classifier: TrackClassifier | None) -> None:
        self._classifier = classifier
        self._refresh()

    def _refresh(self) -> None:
        classifier = self._classifier
        self.features.setEnabled(bool(classifier))
        self._hint.setText(
            "Each picture is averaged with its mirror image. Factors are the ways in which a class varies."
            if classifier
            else "Label a few tracks to see what is learned from them."
        )
        count = len(classifier.counts) if classifier else 0
        self.sheet.show_blocks([self._block(classifier, index) for index in range(count) if classifier])

    def _block(self, classifier: TrackClassifier, index: int) -> Block:
        densities = {name: each[index] for name, each in classifier.densities.items()}
        count, part = classifier.counts[index], self.features.currentData()
        facts = [f"{count:,} example{'s' * (count != 1)}"]
        if shape := densities.get("shape"):
            facts.append(f"{math.exp(shape.mean[0]):.1f} times as wide as high")
        if size := densities.get("size"):
            facts.append(f"{math.exp(size.mean[0]):.0%} of the frame's diagonal")
        if speed := densities.get("speed"):
            facts.append(f"moves {max(math.exp(speed.mean[0]) - SLOWEST, 0):.1f} times its size a second")
        figures = illustrate(densities[part], GRIDS[part]) if part in densities else {}
        return Block(classifier.classes[index], ", ".join(facts), figures)
