import cv2
import numpy as np
import pytest

from bgsub_app import SourceError
from bgsub_app.labelled import find_sequences, truth_for
from bgsub_app.sources.scenes import Scene
from tests.jobs.footage import link


def read(home):
    (sequence,) = find_sequences(home)
    return [np.array(each) for each in zip(*sequence, strict=True)]


def test_both_layouts_are_found_and_give_the_same_frames(stacked, cdnet, footage):
    assert [each.name for each in find_sequences(stacked.parent)] == ["baseline/wall", "square"]
    for home in (stacked, cdnet):
        np.testing.assert_equal(read(home), list(footage))


def test_linked_sequences_are_found_and_loops_end(stacked, tmp_path):
    gathered = tmp_path / "gathered"
    gathered.mkdir()
    link(gathered / "first", stacked)
    link(gathered / "loop", gathered)
    assert [each.name for each in find_sequences(gathered)] == ["first"]


def test_truth_goes_with_whatever_names_the_footage(stacked, cdnet, footage):
    for spec in (stacked / "input.mkv", cdnet, str(cdnet / "input")):
        truth = truth_for(spec)
        for index in (25, 12, 13):
            assert np.array_equal(truth[index], footage[1][index])
    assert np.array_equal(truth_for("demo:plain")[99], Scene("plain").labels(99))
    for spec in (0, "rtsp://camera.invalid/input", stacked / "other.mkv", stacked.parent):
        assert truth_for(spec) is None


@pytest.mark.parametrize("text", ["115 120", "\ufeff115\t120\r\n", "115\n120\n\n", "115, 120", "115;120"])
def test_what_is_outside_either_roi_is_not_scored(cdnet, footage, text):
    (cdnet / "temporalROI.txt").write_text(text, "utf-8")
    cv2.imwrite(cdnet / "ROI.bmp", np.repeat([[255] * 40 + [0] * 24], 48, axis=0).astype(np.uint8))
    (cdnet / "groundtruth" / "gt000101.png").unlink()
    (cdnet / "groundtruth" / "Thumbs.db").write_bytes(b"stray")
    expected = np.full_like(footage[1], 85)
    expected[14:20, :, :40] = footage[1][14:20, :, :40]
    assert np.array_equal(read(cdnet)[1], expected)


@pytest.mark.parametrize("text", ["", "115", "first last", "120 115", "1 2 3"])
def test_an_unclear_temporal_roi_is_refused(cdnet, text):
    (cdnet / "temporalROI.txt").write_text(text)
    with pytest.raises(SourceError, match=r"temporalROI\.txt"):
        read(cdnet)


def test_a_missing_label_is_unscored_unless_the_temporal_roi_promises_it(cdnet):
    (cdnet / "groundtruth" / "gt000116.png").unlink()
    assert (read(cdnet)[1][15] == 85).all()
    (cdnet / "temporalROI.txt").write_text("115 120")
    with pytest.raises(SourceError, match="frame 116"):
        read(cdnet)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32])
def test_masks_of_zero_and_one_are_understood(stacked, footage, dtype):
    np.savez(stacked / "labels.npz", labels=(footage[1] > 0).astype(dtype))
    assert np.array_equal(read(stacked)[1], footage[1])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda labels: {"masks": labels}, "named 'labels'"),
        (lambda labels: {"labels": labels[0]}, "frames x height x width"),
        (lambda labels: {"labels": labels.astype(object)}, "must be numbers"),
        (lambda labels: {"labels": labels[:20]}, "labels 20 frames, but the video has more"),
        (lambda labels: {"labels": np.tile(labels, (2, 1, 1))}, "has 30 frames, but labels for 60"),
        (lambda labels: {"labels": labels[:, :24]}, "is 64x48, its labels 64x24"),
        (lambda labels: {"labels": labels // 100}, "frame 10: has values from 0 to 2"),
    ],
)
def test_labels_that_do_not_fit_are_refused(stacked, footage, spoil, cause):
    np.savez(stacked / "labels.npz", **spoil(footage[1]))
    with pytest.raises(SourceError, match=cause):
        read(stacked)
