import re
import threading

import cv2
import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", reason="needs Qt's system libraries", exc_type=ImportError)

from bgsub_app.gui.patches import LearnedView, PatchesLesson
from bgsub_app.patches.classifier import TrackClassifier
from bgsub_app.patches.description import describe_picture
from bgsub_app.sources.scenes.faces import face_patches


@pytest.fixture
def lesson(qtbot):
    qtbot.addWidget(widget := PatchesLesson())
    widget.resize(1260, 540)
    widget.show()
    return widget


def outcome(qtbot, lesson, kind):
    lesson.kind.setCurrentIndex(lesson.kind.findData(kind))
    qtbot.waitUntil(lambda: not lesson.is_busy, timeout=120_000)
    lesson.grab()
    return lesson.status.text(), [list(block.figures)[1:] for block in lesson.sheet.blocks]


def test_the_lesson_shows_each_kind_and_that_factors_beat_independent_pixels(qtbot, lesson):
    accuracy = {}
    for kind, middle in (("diagonal", []), ("mixture", ["Components"]), ("factor", ["Factors"])):
        status, captions = outcome(qtbot, lesson, kind)
        assert captions == [["Mean", "Spread", *middle, "Samples"]] * 2
        accuracy[kind] = float(re.search(r"accuracy ([\d.]+)%", status)[1])
    assert accuracy["factor"] > accuracy["diagonal"] + 10
    lesson.features.setCurrentIndex(1)
    assert outcome(qtbot, lesson, "logistic")[1][0][0].startswith("Weights")


def test_the_lesson_takes_a_folder_and_says_what_is_wrong_with_one(qtbot, lesson, tmp_path):
    for name, level in (("dark", 30), ("light", 220), ("mid", 150)):
        (tmp_path / name).mkdir()
        for number in range(6):
            cv2.imwrite(
                str(tmp_path / name / f"{number}.png"), np.full((30, 20, 3), level + number, np.uint8)
            )
    lesson.open_folder(str(tmp_path))
    assert "accuracy 100.0%" in outcome(qtbot, lesson, "factor")[0]
    assert [block.title for block in lesson.sheet.blocks] == ["dark", "not dark"]
    lesson.open_folder(str(tmp_path / "dark"))
    status, captions = outcome(qtbot, lesson, "factor")
    assert ("needs a subfolder for each of two classes" in status, captions) == (True, [])


def test_closing_the_lesson_while_it_fits_leaves_no_thread(lesson):
    lesson.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("bgsub-patches")]


def test_the_learned_view_shows_each_class_at_any_width(qtbot):
    faces, others = face_patches(9).values()
    classifier = TrackClassifier.fit(
        [*map(describe_picture, [*faces, others[0]])], ["<b>face"] * 9 + ["other"]
    )
    qtbot.addWidget(view := LearnedView())
    view.show_classifier(classifier)
    face, other = view.sheet.blocks
    assert [(face.title, face.note), (other.title, other.note)] == [
        ("<b>face", "9 examples"),
        ("other", "1 example"),
    ]
    assert list(face.figures) == ["Mean", "Spread", "Factors", "Samples"]
    canvas = view.sheet.widget()
    assert canvas.heightForWidth(400) > 1.5 * canvas.heightForWidth(820)
    before = view.grab().toImage()
    view.features.setCurrentIndex(1)
    assert view.grab().toImage() != before
    view.show_classifier(None)
    assert not view.sheet.blocks
