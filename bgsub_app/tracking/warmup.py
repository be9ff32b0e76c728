"""Having the tracker's kernels compiled, or read from the cache, before an object waits for them."""

from types import SimpleNamespace

import numpy as np

from bgsub_app.settings import Settings
from bgsub_app.tracking.follower import Follower
from bgsub_app.tracking.inputs import MaskedFrame
from bgsub_app.tracking.networks import built_in
from bgsub_app.tracking.segmentation import segment


def compile_tracking() -> None:
    """Follow two neighbours for two frames, and cut one of them in two."""
    mask, settings = np.zeros((16, 16), np.uint8), Settings()
    mask[1:-1, 1:-1], mask[:, len(mask) // 2] = 255, 0
    planes, posterior = np.stack([mask] * 3, axis=1), (mask > 0).astype(np.float32)
    result = SimpleNamespace(
        size=mask.shape, working_mask=mask, working_posterior=posterior, working_planes=planes
    )
    follower = Follower(mask.shape, built_in())
    for number in range(2):
        follower.step(segment(result, settings), MaskedFrame(number, number, 1, mask, result), settings)
    follower.split(0, is_abreast=True)
