"""Having the tracker's kernels compiled, or read from the cache, before an object waits for them."""

import numpy as np

from bgsub_kernels.tracking import division, pairs, runs


def compile_tracking() -> None:
    """Call each kernel on nothing, with the types that the tracker passes."""
    whole, real, labels = np.zeros((0, 4), np.int32), np.zeros((0, 0)), np.zeros((0, 0), np.int16)
    runs.find(labels.astype(np.uint8), whole)
    runs.measure(whole, labels.astype(np.float32), real)
    runs.tally(whole, labels.astype(np.uint8), 1, whole)
    runs.paint(whole, labels.ravel(), labels)
    pairs.affinity(real, real, 0.0, 0.0, real)
    pairs.coverage(labels, real, real)
    indices, bins, colors = np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros((0, 0, 0), np.float32)
    division.sample(labels, indices, whole.astype(np.int64), whole, indices)
    division.divide(whole, bins, indices, indices, real, colors, real, colors, indices)
