"""`bgsub teach` on folders of examples."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from bgsub_app.cli import main
from bgsub_app.patches.classifier import TrackClassifier
from bgsub_app.patches.description import describe_picture
from bgsub_app.sources.scenes.faces import face_patches


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    """As people keep them: of several sizes and formats, beside other files."""
    monkeypatch.chdir(tmp_path)
    for name, pictures in zip(("visage é", "other"), face_patches(20).values(), strict=True):
        (folder := Path("examples", name)).mkdir(parents=True)
        for number, picture in enumerate(pictures):
            suffix, scale = (".png", ".JPG", ".tif")[number % 3], 1 + number % 5
            _, encoded = cv2.imencode(suffix, cv2.resize(picture, None, fx=scale, fy=scale))
            (folder / f"{number or 'first'}{suffix}").write_bytes(encoded.tobytes())
        for junk in ("._1.png", "Thumbs.db", "notes.txt"):
            (folder / junk).write_text("not a picture")


def test_one_folder_or_one_for_each_label(capsys):
    assert main(["teach", "examples", "--out", "one.npz"]) == 0
    assert "of 20 'visage é'" in "".join(capsys.readouterr())
    assert main(["teach", "examples/visage é", "examples/other", "--out", "one.npz", "--overwrite"]) == 0
    classifier = TrackClassifier.load("one.npz")
    assert (classifier.classes, classifier.counts) == (("other", "visage é", "unknown"), (20, 20))
    faces, others = (
        classifier.predict([*map(describe_picture, each)])[0] for each in face_patches(40, 1).values()
    )
    assert faces.count("visage é") + others.count("other") >= 0.85 * 80


def test_a_single_picture_is_enough():
    Path("cat").mkdir()
    cv2.imwrite("cat/a.png", np.arange(64, dtype=np.uint16).reshape(8, 8))
    assert main(["teach", "cat", "--out", "cat.npz"]) == 0
    assert TrackClassifier.load("cat.npz").counts == (1,)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent --out new.npz", "absent: "),
        ("empty examples --out new.npz", "empty: holds no pictures"),
        ("broken --out new.npz", "a.png: is damaged"),
        ("unknown --out new.npz", "'unknown' cannot be taught"),
        ("examples --out new.npz --kind gaussian", "is for a colour"),
        ("examples/other unknown --out new.json", "use --out LABELS.npz"),
        ("examples --out mine.npz --overwrite", "only what it wrote"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(tmp_path, capsys, arguments, cause):
    for folder in ("empty", "broken", "unknown"):
        Path(folder).mkdir()
    Path("broken/a.png").write_text("not a picture")
    cv2.imwrite("unknown/a.png", np.zeros((8, 8), np.uint8))
    np.savez("mine.npz", precious=[1])
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert main(["teach", *arguments.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
