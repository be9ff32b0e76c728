"""With a known number of animals, those that never stir are found too, and marks on the floor are not."""

import cv2
import numpy as np
import pytest

from bgsub_app import Subtractor

SLEEPER, STAIN, SCRATCH = (200, 40), (60, 110), (150, 120)


def picture(index, floor, coat):
    image = np.full((140, 240, 3), floor, np.uint8)
    cv2.circle(image, STAIN, 6, ((3 * floor + coat) // 4,) * 3, cv2.FILLED)
    cv2.line(image, (100, SCRATCH[1]), (230, SCRATCH[1]), (coat,) * 3, 4)
    for place in SLEEPER, (20 + 9 * index, 20), (170 - 9 * index, 75):
        cv2.ellipse(image, (place, (14, 7), 20), (coat,) * 3, cv2.FILLED)
    return cv2.add(image, np.random.default_rng(index).integers(0, 4, image.shape, np.uint8))


@pytest.mark.parametrize(("floor", "coat"), [(190, 50), (30, 200)])
@pytest.mark.parametrize(("objects", "is_found"), [(None, False), (2, False), (3, True), (9, True)])
def test_a_sleeper_is_foreground_if_an_animal_is_missing_and_stays_so(floor, coat, objects, is_found):
    with Subtractor(objects=objects, rest_seconds=1) as model:
        model.warm_start([picture(index, floor, coat) for index in range(16)])
        *_, last = (model.apply(picture(index, floor, coat), index / 2).mask for index in range(12))
    assert [bool(last[y, x]) for x, y in (SLEEPER, STAIN, SCRATCH)] == [is_found, False, False]
