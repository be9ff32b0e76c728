"""How functions here are compiled."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast
from zlib import crc32

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys
from numpy.typing import NDArray
from platformdirs import user_cache_dir

Array = NDArray[Any]
Scalar = Any  # Numba's float32 and integer arithmetic, which NumPy's annotations do not describe

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "nnan", "ninf", "nsz"}, "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True}

# Numba's cache overlooks a changed helper or constant in another file, so all the sources name the folder.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
"""The instructions that are compiled for, as in "+avx2,-avx512f"."""
# Computers that share a home would number their files alike, and so overwrite each other's.
_PROCESSOR = numba.config.CPU_NAME or binding.get_host_cpu_name(), FEATURES
_VERSION = crc32(_SOURCES + repr(_PROCESSOR).encode())
CACHE = Path(numba.config.CACHE_DIR or user_cache_dir("bgsub"), f"kernels-{_VERSION:08x}")


class _Cache(FunctionCache):  # type: ignore[misc]
    """A file that cannot be read, as after a power cut, or written, as on a full disk, is only a miss."""

    def load_overload(self, signature: object, context: object) -> object:
        # Numba's own first imports all that its compiler needs, SciPy included, which takes half a second.
        rtsys.initialize(context)
        load = self._load_overload
        try:
            return load(signature, context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: object) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


@contextmanager
def _without_collections() -> Iterator[None]:
    """The compiler makes so many objects that searching them for garbage takes a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Free of the GIL, and cached on disk where that is possible."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = usual
    compiled.compile = _without_collections()(compiled.compile)
    return cast(Callable[P, R], compiled)


def address_of(function: Any, arguments: tuple[object, ...]) -> int:
    """Of a kernel's machine code for these types of argument."""
    function.compile(arguments)
    result = function.overloads[arguments]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that dissolves into its caller, which can then be vectorised."""
    helper = numba.njit(forceinline=True, **_HELPER_OPTIONS)(function)
    # Numba would compile it again for each constant that it is given, which LLVM folds in anyway.
    for_types = helper.get_call_template
    helper.get_call_template = lambda kinds, named: for_types(tuple(map(numba.types.unliteral, kinds)), named)
    return cast(Callable[P, R], helper)


def summing(function: Callable[P, R]) -> Callable[P, R]:
    """A helper whose sum may be taken in any order, without which it cannot be vectorised."""
    return cast(Callable[P, R], numba.njit(**_HELPER_OPTIONS | {"fastmath": True})(function))
