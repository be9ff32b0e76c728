"""ROC AUC and calibration of `PatchModel` on face patches.

python benchmarks/patches.py FACES.npz [--validate]

FACES.npz holds MIT CBCL's 19 x 19 faces, in their own split. The model's constants were chosen with
--validate, which scores a part of the training set.
"""

import time
from pathlib import Path

import cv2
import cyclopts
import numpy as np
from sklearn.metrics import roc_auc_score

from bgsub_app import PatchModel
from bgsub_app.patches.features import FEATURES
from bgsub_app.patches.model import KINDS


def disturbed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A little turned, scaled and shifted, and lit from one side."""
    side = len(image)
    pose = cv2.getRotationMatrix2D((side / 2 - 0.5,) * 2, rng.normal(0, 6), np.exp(rng.normal(0, 0.07)))
    pose[:, 2] += rng.normal(0, 0.04 * side, 2)
    moved = cv2.warpAffine(image, pose, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    ramp = np.linspace(-1, 1, side)
    light = np.exp(rng.normal(0, 0.3) * ramp + rng.normal(0, 0.2) * ramp[:, None]) * rng.uniform(0.5, 1)
    return np.clip(moved * light, 0, 255).astype(np.uint8)


def validation_split(images: np.ndarray, is_face: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pictures and labels to fit to, and to score on, all from the training set.

    A random split is too easy to choose by. This holds out the third of the faces that is least like the mean
    face, and the third of the others that is most like it, and disturbs them.
    """
    levels = images.reshape(len(images), -1).astype(float)
    levels = (levels - levels.mean(1, keepdims=True)) / (levels.std(1, keepdims=True) + 1)
    likeness = levels @ levels[is_face].mean(0)
    low, high = np.quantile(likeness[is_face], 1 / 3), np.quantile(likeness[~is_face], 2 / 3)
    held, rng = np.where(is_face, likeness < low, likeness > high), np.random.default_rng(0)
    return (
        images[~held],
        is_face[~held],
        np.array([disturbed(each, rng) for each in images[held]]),
        is_face[held],
    )


def main(faces: Path, *, validate: bool = False) -> None:
    """Print a table. Choose constants with --validate, which never reads the test set."""
    with np.load(faces) as data:
        split = data["train_images"], data["train_is_face"].astype(bool)
        split = (
            validation_split(*split) if validate else (*split, data["test_images"], data["test_is_face"] > 0)
        )
    images, is_face, unseen, truth = split
    print("| Features | Kind | ROC AUC | Brier score | Fit, CPU s |\n|---|---|---|---|---|")
    for features in FEATURES:
        for kind in KINDS:
            began = time.process_time()
            model = PatchModel.fit(images, is_face, kind, features)
            seconds = time.process_time() - began
            posterior = model.posterior(unseen, prior=truth.mean())
            auc, brier = roc_auc_score(truth, posterior), np.mean((posterior - truth) ** 2)
            print(f"| {features} | {kind} | {auc:.3f} | {brier:.3f} | {seconds:.1f} |")
    print(f"\nAnswering with the prior alone has a Brier score of {truth.var():.3f}.")


if __name__ == "__main__":
    cyclopts.run(main)
