"""Vectorisation fails silently, so these tests read the code that LLVM makes."""

import re

import numba
import pytest

from bgsub_app import Subtractor
from bgsub_kernels import cues, light, mixture, pace, planes, pooling
from tests.model.stage import film

# For each kernel, operations that only its hottest loops have, on vectors of floats.
VECTOR = r"<(?:vscale x )?\d+ x float>"
EXP_OR_LOG = rf"bitcast <[\w ]+ x i32> \S+ to {VECTOR}"
HOT = {
    planes.from_bgr: [f"fptosi {VECTOR}"],
    mixture.score: [
        rf"select [^\n]*{VECTOR}",
        rf"fptosi {VECTOR}(?:.*\n){{1,40}}?.*{EXP_OR_LOG}",
        rf"fdiv [\w ]*{VECTOR}",
    ],
    mixture.learn: [EXP_OR_LOG, r"llvm\.sqrt\.(?:nx)?v\d+f32", r"store <[\w ]+ x i16>"],
    cues.describe: [EXP_OR_LOG, r"llvm\.sqrt\.(?:nx)?v\d+f32", rf"sitofp <[\w ]+ x i16> \S+ to {VECTOR}"],
    pooling.to_pixels: [r"store <[\w ]+ x i16>"],
    pace.advance: [EXP_OR_LOG],
    light.undo: [rf"fdiv [\w ]*{VECTOR}"],
}


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    subtractor = Subtractor()
    for frame in film(lambda picture, index: picture * (1 - index / 10), 3):
        subtractor.apply(frame)


def is_vectorised(function, signature, options, patterns):
    """Compiled afresh, since code from the cache cannot be inspected."""
    options = {name: value for name, value in options.items() if name != "nopython"}
    code = numba.njit(signature, **options)(function).inspect_llvm(signature)
    return all(re.search(pattern, code) for pattern in patterns)


@pytest.mark.parametrize("kernel", HOT, ids=lambda kernel: kernel.__name__)
def test_hot_loops_are_vectorised(kernel):
    assert is_vectorised(kernel.py_func, kernel.signatures[0], kernel.targetoptions, HOT[kernel])


def test_the_check_notices_a_loop_that_is_not():
    # Python's error model adds a test for zero before the division, and that branch is enough.
    kernel = light.undo
    assert not is_vectorised(
        _divides, (numba.float32[::1],), kernel.targetoptions | {"error_model": "python"}, HOT[kernel]
    )
    assert is_vectorised(_divides, (numba.float32[::1],), kernel.targetoptions, HOT[kernel])


def _divides(values):
    for i in range(values.size):
        values[i] = numba.float32(1) / values[i]
