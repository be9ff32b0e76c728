"""Labels on a card, with a stand-in for the pretrained model."""

import json

import numpy as np
import pytest

from bgsub_app import Settings, SettingsError, job
from bgsub_app.cards.labelling import close_up
from bgsub_app.detection import Detector
from bgsub_app.results.decisions import Verdict
from bgsub_app.review import teaching
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.frames import FrameReader
from tests.detection.colors import encoders  # noqa: F401
from tests.jobs.footage import read_table
from tests.review.agreement import column, shown


@pytest.fixture
def says(monkeypatch, encoders):  # noqa: F811
    """Sets the detector's probabilities of person, vehicle, animal and unknown."""
    return lambda *posterior: monkeypatch.setattr(Detector, "classify", lambda *_: np.array([posterior]))


def probabilities(out):
    return np.array(column(out / "pictures.csv", "probability"), float)


def test_the_detector_labels_the_pictures_that_show_something(card, tmp_path, says, encoders):  # noqa: F811
    job.run(card, plain := tmp_path / "plain")
    says(0.01, 0.1, 0.01, 0.88)
    report = job.run(card, out := tmp_path / "out", Settings(detector=True))
    assert [event.labels for event in report.events] == [("vehicle",)] * 6
    assert 6 <= encoders.pictures <= 20
    assert (probabilities(out) >= probabilities(plain)).all()
    assert probabilities(out).sum() > probabilities(plain).sum()
    rows, images = (
        read_table(out / "pictures.csv"),
        json.loads((out / "megadetector.json").read_bytes())["images"],
    )
    for row, image in zip(rows, images, strict=True):
        assert row["label"] == "vehicle" * (float(row["probability"]) >= 0.5)
        assert not row["label"] or image["detections"][0]["category"] == "3"


def test_a_clear_visit_that_the_detector_does_not_know_is_still_an_event(card, visits, tmp_path, says):
    """The last dog has the colour of the ground, and needs the detector's support."""
    says(0, 0, 0, 1)
    report = job.run(card, tmp_path / "out", Settings(detector=True))
    assert [(str(event.when), event.labels) for event in report.events] == [
        (each, ("unknown",)) for each in visits[:-1]
    ]


def test_what_is_not_kept_is_set_aside_within_reach(card, tmp_path, says):
    says(0.1, 0, 0, 0.9)
    report = job.run(card, out := tmp_path / "out", Settings(detector=True, keep=["animal"]))
    assert (report.events, report.dismissed.counts["filtered"]) == ([], 6)
    catalogue = Catalogue(out).load()
    aside = shown(catalogue, view="set_aside")
    assert len(aside) == 20
    assert catalogue.decide([(max(aside, key=lambda item: item.chance), Verdict("kept"))])
    assert len(job.Results(out).events) == 1


def test_keeping_needs_labels_before_anything_is_written(card, tmp_path):
    with pytest.raises(SettingsError, match="keep: needs"):
        job.run(card, tmp_path / "out", Settings(keep=["animal"]))
    assert not (tmp_path / "out").exists()


def test_labels_taught_in_review_hold_on_the_card(card, tmp_path):
    job.run(card, out := tmp_path / "out")
    kinds = ["dog", "person", "dog"] * 2
    with FrameReader() as reader:
        taught = teaching.train(
            dict(zip(shown(Catalogue(out).load(), view="tracks"), kinds, strict=True)), reader
        )
    taught.save(labels := tmp_path / "labels.npz")
    report = job.run(card, tmp_path / "again", Settings(labels=str(labels)))
    assert [event.labels[0] for event in report.events] == kinds


@pytest.mark.parametrize(
    "box", [(0, 0, 0.02, 0.02), (0.9, 0.9, 0.1, 0.1), (0.3, 0.1, 0.4, 0.2), (0, 0, 1, 1)]
)
def test_a_close_up_holds_its_whole_box(box):
    picture = np.zeros((300, 400), np.uint8)
    left, top, width, height = np.multiply(box, (400, 300, 400, 300)).astype(int)
    picture[top : top + height, left : left + width] = 1
    assert close_up(picture, box).sum() == picture.sum()
    assert min(close_up(picture, box).shape) >= 100
