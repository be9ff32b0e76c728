"""Accuracy of the colour models on skin pixels, and the maker of the built-in model.

python benchmarks/skin.py SKIN.npz [--write]

SKIN.npz holds the UCI Skin Segmentation pixels, split in two at random, as `train_bgr`, `train_is_skin`,
`test_bgr` and `test_is_skin`. Figures are on the test half, at a threshold of 0.5, with the training half's
share of skin as the prior. Other lights are simulated by scaling the test pixels' channels.

--write first remakes bgsub_app/model/color/skin.json. Each training pixel counts twice, as it is and dimmed
and tinted at random, because a fit to the plain pixels misses darker skin.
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


def relit_at_random(colors: np.ndarray) -> np.ndarray:
    """The data set has next to no dark skin and no tinted light, so each pixel is dimmed and tinted once."""
    rng = np.random.default_rng(0)
    brightness, coolness = rng.uniform(0.3, 1, (len(colors), 1)), rng.normal(0, 0.07, (len(colors), 1))
    return np.rint(colors * brightness * np.exp(coolness * (1, 0, -1))).clip(0, 255).astype(np.uint8)


def main(pixels: Path, *, write: bool = False) -> None:
    """Fit on the training half and score the test half.

    Parameters
    ----------
    pixels
        An archive with train_bgr, train_is_skin, test_bgr and test_is_skin.
    write
        Remake the built-in skin model first.
    """
    data = np.load(pixels)
    picture, is_skin = data["test_bgr"][None], data["test_is_skin"].astype(bool)
    colors, classes = data["train_bgr"], data["train_is_skin"]
    if write:
        widened = ColorModel.fit(np.concatenate([colors, relit_at_random(colors)]), np.tile(classes, 2))
        replace(widened, credit=CREDIT).save(SKIN_FILE)
    models = {kind: ColorModel.fit(colors, classes, kind) for kind in KINDS} | {
        "skin": ColorModel.load("skin")
    }
    for name, model in models.items():
        accuracy = np.mean((model.posterior(picture)[0] > 0.5) == is_skin)
        print(f"{name:9} accuracy {accuracy:.4f}  skin found in light that is", end="")
        for light, gains in LIGHTS.items():
            relit = np.rint(picture[:, is_skin] * gains).astype(np.uint8)
            print(f"  {light} {np.mean(model.posterior(relit) > 0.5):.3f}", end="")
        print()

    found = models["skin"].posterior(picture)[0] > 0.5
    luma = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[0]
    print("\nThe built-in model\nluma     skin pixels  skin found  false alarms  accuracy")
    for low, high in pairwise(BANDS):
        band = (luma >= low) & (luma < high)
        print(
            f"{low:3}-{high - 1:<3} {np.sum(band & is_skin):12} {found[band & is_skin].mean():11.3f}"
            f" {found[band & ~is_skin].mean():13.4f} {np.mean(found[band] == is_skin[band]):9.4f}"
        )


if __name__ == "__main__":
    cyclopts.run(main)
