"""Vectorisation fails silently, so these tests read the code that LLVM makes."""

import re

import numba
import numpy as np
import pytest

from bgsub_app import Subtractor
from bgsub_kernels import features, illumination, mixture, network, planes, scene_change, update
from bgsub_kernels.lanes import WIDTH
from bgsub_kernels.rows import load, load_pairs, store
from tests.model.stage import film

FLOATS = r"<(?:vscale x )?\d+ x float>"
EXP_OR_LOG = rf"bitcast <[\w ]+ x i32> \S+ to {FLOATS}"
ROOT, DIVISION = r"llvm\.sqrt\.(?:nx)?v\d+f32", rf"fdiv [\w ]*{FLOATS}"
HALVES = r"ashr <32 x i16>"
# For each kernel, vector operations that only its hottest loops have.
HOT = {
    planes.from_bgr: [f"fptosi {FLOATS}"],
    mixture.score: [EXP_OR_LOG, DIVISION],
    mixture.learn: [EXP_OR_LOG, ROOT],
    features.describe: [EXP_OR_LOG, ROOT, r"llvm\.umin\.(?:nx)?v\d+i8"],
    illumination.undo: [DIVISION],
    network.convolve: [r"pmadd|mul [\w ]*<16 x i32>"],
    network.project: [r"pmadd|mul [\w ]*<16 x i32>"],
    network.halve: [HALVES],
    network.add_doubled: [HALVES],
    network.to_pixels: [r"store <[\w ]+ x i16>"],
    scene_change.changed_share: [r"llvm\.[su]max\.(?:nx)?v\d+i"],
    update.average: [EXP_OR_LOG],
}


def is_vectorised(function, signature, options, patterns):
    """Compiled afresh, since code from the cache cannot be inspected."""
    options = {name: value for name, value in options.items() if name != "nopython"}
    code = numba.njit(signature, **options)(function).inspect_llvm(signature)
    return all(re.search(pattern, code) for pattern in patterns)


@pytest.mark.parametrize("kernel", HOT, ids=lambda kernel: kernel.__name__)
def test_hot_loops_are_vectorised(kernel):
    subtractor = Subtractor()
    for frame in film(lambda picture, index: picture * (1 - index / 10), 3):
        subtractor.apply(frame)
    assert is_vectorised(kernel.py_func, kernel.signatures[0], kernel.targetoptions, HOT[kernel])


def test_the_check_notices_a_loop_that_is_not():
    def invert(values):
        for i in range(values.size):
            values[i] = numba.float32(1) / values[i]

    # Python's error model adds a test for zero before the division, and that branch is enough.
    signature, options = (numba.float32[::1],), mixture.score.targetoptions
    assert is_vectorised(invert, signature, options, [DIVISION])
    assert not is_vectorised(invert, signature, options | {"error_model": "python"}, [DIVISION])


@numba.njit
def _add_pairs(source, target):
    for x in range(0, target.shape[1], WIDTH):
        even, odd = load_pairs(source, (0, 2 * x))
        store(target, (0, x), load(target, (0, x)) + even + odd)


@numba.njit
def _swap_rows(source, target):
    for x in range(0, target.shape[1], WIDTH):
        first, second = load(source, (1, x + 1), 2)
        store(target, (1, x), (second, first))


@pytest.mark.parametrize("width", [1, 15, 16, 17, 40])
def test_lanes_reach_several_rows_at_once(width):
    source, target = np.arange(3 * width, dtype=np.float32).reshape(3, -1), np.full((4, width), 255, np.uint8)
    _swap_rows(source, target)
    assert np.array_equal(target[1:3], np.pad(source[:0:-1], ((0, 0), (0, 1)), "edge")[:, 1:])
    assert (target[::3] == 255).all()


@pytest.mark.parametrize("width", [1, 15, 31, 32, 33, 70])
def test_lanes_repeat_a_rows_last_value_and_write_nothing_past_it(width):
    source, target = (
        np.arange(2 * width, dtype=np.uint8).reshape(2, -1),
        np.full((2, (width + 1) // 2), -7, np.int16),
    )
    _add_pairs(source, target)
    assert np.array_equal(target[0], np.pad(source[0], (0, width % 2), "edge").reshape(-1, 2).sum(1, int) - 7)
    assert (target[1] == -7).all()
