import os
import subprocess
import sys

from bgsub_app.model import jit_warmup
from bgsub_kernels.jit import CACHE

_LIST_UNCOMPILED = """
import gc
from numba.core.dispatcher import Dispatcher
from bgsub_app import Settings
from bgsub_app.model.jit_warmup import compile_all

compile_all(Settings())
compiled = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
kernels = [each for each in compiled if "nogil" in each.targetoptions and "color" not in each.__module__]
print(len(kernels), *(kernel.__name__ for kernel in kernels if not kernel.signatures))
"""


def test_the_warm_up_calls_every_kernel_of_the_background_model():
    count, *left_out = subprocess.check_output([sys.executable, "-c", _LIST_UNCOMPILED], text=True).split()
    assert int(count) > 20
    assert left_out == []


def test_another_process_fills_the_cache_once():
    (CACHE / "filled").unlink(missing_ok=True)
    with jit_warmup.filling_cache() as compiler:
        pass
    assert compiler.returncode == 0
    with jit_warmup.filling_cache() as compiler:
        assert compiler is None


def test_emptied_cache_files_are_rebuilt_and_each_processor_has_its_own(tmp_path):
    code = "import numpy as np; from bgsub_app.model.result import *; probabilities(np.zeros(3, np.int16))"

    def run(**more):
        subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | more,
            check=True,
        )

    run()
    for suffix in ("nbi", "nbc"):
        [file] = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(b"")
        run()
        assert file.stat().st_size
    run(NUMBA_CPU_NAME="generic")
    assert len(list(tmp_path.iterdir())) == 2
