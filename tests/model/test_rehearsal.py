import subprocess
import sys

from bgsub_app.model import rehearsal
from bgsub_kernels.jit import CACHE

_LIST_UNREHEARSED = """
import gc
from numba.core.dispatcher import Dispatcher
from bgsub_app import Settings
from bgsub_app.model.rehearsal import rehearse_all

rehearse_all(Settings())
compiled = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
kernels = [each for each in compiled if "nogil" in each.targetoptions and "color" not in each.__module__]
print(len(kernels), *(kernel.__name__ for kernel in kernels if not kernel.signatures))
"""


def test_a_rehearsal_calls_every_kernel_of_the_background_model():
    count, *left_out = subprocess.check_output([sys.executable, "-c", _LIST_UNREHEARSED], text=True).split()
    assert int(count) > 20
    assert left_out == []


def test_another_process_fills_the_cache_once():
    (CACHE / "filled").unlink(missing_ok=True)
    with rehearsal.filling_cache() as compiler:
        pass
    assert compiler.returncode == 0
    with rehearsal.filling_cache() as compiler:
        assert compiler is None
