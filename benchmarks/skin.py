"""Accuracy of the colour models on skin pixels, and the maker of the built-in model.

python benchmarks/skin.py SKIN.npz [--write]
"""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import cyclopts
import numpy as np

from bgsub_app.model.color import KINDS, SKIN_FILE, ColorModel

CREDIT = "Fitted on the UCI Skin Segmentation data set, by Bhatt and Dhall."
BANDS = (0, 80, 120, 160, 200, 256)
# Gains of blue, green and red.
LIGHTS = {
    "warm": (0.7, 0.88, 1),
    "cool": (1, 0.9, 0.75),
    "half": (0.5, 0.5, 0.5),
    "third": (0.33, 0.33, 0.33),
}


def main(pixels: Path, *, write: bool = False) -> None:
    """Fit on the training half and score the test half.

    Parameters
    ----------
    pixels
        An archive with train_bgr, train_is_skin, test_bgr and test_is_skin.
    write
        Store the mixture as the built-in skin model.
    """
    data = np.load(pixels)
    picture, is_skin = data["test_bgr"][None], data["test_is_skin"].astype(bool)
    models = {kind: ColorModel.fit(data["train_bgr"], data["train_is_skin"], kind) for kind in KINDS}
    for kind, model in models.items():
        print(f"{kind:9} accuracy {np.mean((model.posterior(picture)[0] > 0.5) == is_skin):.4f}")
    if write:
        replace(models["mixture"], credit=CREDIT).save(SKIN_FILE)

    skin = ColorModel.load("skin")
    found = skin.posterior(picture)[0] > 0.5
    luma = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[0]
    print("\nThe built-in model\nluma     skin pixels  skin found  false alarms  accuracy")
    for low, high in pairwise(BANDS):
        band = (luma >= low) & (luma < high)
        print(
            f"{low:3}-{high - 1:<3} {np.sum(band & is_skin):12} {found[band & is_skin].mean():11.3f}"
            f" {found[band & ~is_skin].mean():13.4f} {np.mean(found[band] == is_skin[band]):9.4f}"
        )
    for light, gains in LIGHTS.items():
        relit = np.rint(picture[:, is_skin] * gains).astype(np.uint8)
        print(f"{light} light: skin found {np.mean(skin.posterior(relit) > 0.5):.3f}")


if __name__ == "__main__":
    cyclopts.run(main)
