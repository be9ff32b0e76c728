from math import isnan

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from bgsub_app.analysis.scoring import Counts, Probabilities


def test_the_seven_measures_worked_by_hand():
    labels = np.array([255, 255, 255, 255, 0, 0, 0, 0, 50, 50, 85, 170], np.uint8)
    mask = np.array([255, 255, 255, 0, 255, 0, 0, 0, 255, 0, 255, 255], np.uint8)
    counts = Counts()
    counts.add(mask[:5], labels[:5])
    counts.add(mask[5:], labels[5:])
    assert counts == Counts(hits=3, false_alarms=2, misses=1, rejections=4)
    assert counts.measures() == pytest.approx(
        {
            "recall": 3 / 4,
            "specificity": 4 / 6,
            "fpr": 2 / 6,
            "fnr": 1 / 4,
            "pwc": 30,
            "precision": 3 / 5,
            "f_measure": 2 / 3,
        }
    )


def test_finding_nothing_scores_zero_but_having_nothing_to_find_has_no_score():
    blind = Counts(misses=5, rejections=5).measures()
    assert (blind["precision"], blind["f_measure"]) == (0, 0)
    empty = Counts(false_alarms=1, rejections=9).measures()
    assert isnan(empty["f_measure"])
    assert empty["fpr"] == 0.1


def drawn(truth_given_posterior):
    rng = np.random.default_rng(0)
    posterior = np.concatenate([rng.random(100_000), np.zeros(500), np.ones(500)]).astype(np.float32)
    front = rng.random(len(posterior)) < truth_given_posterior(posterior)
    histogram = Probabilities()
    histogram.add(posterior, np.where(front, 255, 0))
    histogram.add(np.full(9999, 0.9), np.full(9999, 170))
    return posterior, front, histogram


def test_calibration_error_is_that_of_the_pixels_above_a_twentieth():
    assert drawn(lambda p: p)[2].calibration_error() < 0.01
    posterior, front, histogram = drawn(lambda p: 0.1 + p / 2)
    gaps = [
        abs(np.sum((posterior - front)[(posterior > max(low, 0.05)) & (posterior <= low + 0.1)]))
        for low in np.arange(10) / 10
    ]
    assert histogram.calibration_error() == pytest.approx(sum(gaps) / np.sum(posterior > 0.05), abs=1e-4)


@pytest.mark.parametrize("threshold", [0.001, 0.5, 0.999])
def test_the_curve_agrees_with_scikit_learn(threshold):
    posterior, front, histogram = drawn(lambda p: 0.1 + p / 2)
    precision, recall = (values[round(threshold * 1000) - 1] for values in histogram.precision_recall())
    assert precision == pytest.approx(precision_score(front, posterior > threshold), abs=1e-4)
    assert recall == pytest.approx(recall_score(front, posterior > threshold), abs=1e-4)
