"""Sharing one call of a kernel among threads, in bands of rows and without the GIL.

A frame takes some twenty kernels of a tenth of a millisecond each, which is what it costs to hand work to a
Python thread. So workers poll a `queue`, an int64 array with the fields below, for as long as calls follow
closely. The caller takes bands too, and waits only for those that a worker has begun.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bgsub_kernels.jit import Array, address_of, inline, kernel

# The number of bands to make, and the addresses of `_lead` and of the system's way to let another thread run.
BANDS, _LEAD, _YIELD = range(3)
# The present call: a function of its arguments and a band, and its rows.
_FUNCTION, _ARGUMENTS, _START, _STOP = range(3, 7)
# Counts of bands: not yet begun, not yet ended, and failed for want of memory.
_WAITING, _UNFINISHED, FAILED = range(7, 10)

ALONE = 0
"""In place of a queue's address: the caller does all rows."""

_WORD = ir.IntType(64)


def new_queue() -> Array:
    if sys.platform == "win32":
        give_way = ctypes.windll.kernel32.SwitchToThread
    else:
        give_way = ctypes.CDLL(None).sched_yield
    queue = np.zeros(FAILED + 1, np.int64)
    queue[_LEAD] = address_of(_lead, (types.int64,) * 5)
    queue[_YIELD] = ctypes.cast(give_way, ctypes.c_void_p).value or 0
    return queue


def _field(builder: Any, queue: Any, field: Any) -> Any:
    return builder.gep(builder.inttoptr(queue, _WORD.as_pointer()), [field])


def _invoke(builder: Any, address: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(cgutils.int32_t, [each.type for each in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


def _on_field(count: int, emit: Callable[..., Any]) -> Any:
    """An atomic operation on a queue's address, a field, and so many numbers."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        queue, field, *numbers = values
        return emit(builder, _field(builder, queue, field), *numbers)

    typed = types.int64(*[types.int64] * (2 + count)), lower
    return intrinsic((lambda _, q, f: typed, lambda _, q, f, a: typed, lambda _, q, f, a, b: typed)[count])


_get = _on_field(0, lambda builder, at: builder.load_atomic(at, "seq_cst", 8))
_set = _on_field(1, lambda builder, at, value: builder.atomic_rmw("xchg", at, value, "seq_cst"))
_add = _on_field(1, lambda builder, at, value: builder.atomic_rmw("add", at, value, "seq_cst"))
_replace = _on_field(
    2, lambda builder, at, *both: builder.extract_value(builder.cmpxchg(at, *both, "seq_cst"), 0)
)
"""Compare and swap: each returns the old value."""


def _lower_call(_: Any, builder: Any, __: Any, values: Any) -> Any:
    return _invoke(builder, values[0], cgutils.unpack_tuple(builder, values[1]))


_call = intrinsic(lambda _, address, arguments: (types.int32(address, arguments), _lower_call))


@inline
def _take_band(queue: int) -> bool:
    """Do one band, if any is waiting. The call's fields stay as they are until it has been done."""
    waiting = _get(queue, _WAITING)
    if waiting and _replace(queue, _WAITING, waiting, waiting - 1) == waiting:
        bands, start = _get(queue, BANDS), _get(queue, _START)
        band, rows = bands - waiting, _get(queue, _STOP) - start
        first, last = start + rows * band // bands, start + rows * (band + 1) // bands
        if _call(_get(queue, _FUNCTION), (_get(queue, _ARGUMENTS), first, last)):
            _add(queue, FAILED, 1)
        _add(queue, _UNFINISHED, -1)
    return bool(waiting)


@kernel
def serve(queue: int, patience: int) -> None:
    """A worker: take bands, until there has been none for so many polls."""
    idle = 0
    while idle < patience:
        if _take_band(queue):
            idle = 0
        else:
            idle += 1
            _call(_get(queue, _YIELD), ())


@kernel
def _lead(queue: int, function: int, arguments: int, start: int, stop: int) -> None:
    """The caller's part. Kernels call it by its address, as a copy in each would take a second to compile."""
    _set(queue, _FUNCTION, function)
    _set(queue, _ARGUMENTS, arguments)
    _set(queue, _START, start)
    _set(queue, _STOP, stop)
    _set(queue, _UNFINISHED, _get(queue, BANDS))
    _set(queue, _WAITING, _get(queue, BANDS))
    while _get(queue, _UNFINISHED):
        if not _take_band(queue):
            _call(_get(queue, _YIELD), ())


def _on_band(function: Any, packed: Any) -> Any:
    """Emits a function that calls a kernel, alone, with packed arguments and a band of rows."""
    kind = ir.FunctionType(cgutils.int32_t, [_WORD] * 3)
    wrapper = ir.Function(function.module, kind, f"{function.name}.band")
    wrapper.linkage = "internal"
    builder = ir.IRBuilder(wrapper.append_basic_block())
    address, start, stop = wrapper.args
    arguments = cgutils.unpack_tuple(
        builder, builder.load(builder.inttoptr(address, packed.as_pointer())), len(packed)
    )
    # Numba's functions begin with places for their result and their exception, and return a status.
    places = [builder.alloca(cgutils.voidptr_t) for _ in range(2)]
    places = [builder.bitcast(place, each.type) for place, each in zip(places, function.args, strict=False)]
    status = builder.call(function, [*places, *arguments, _WORD(ALONE), start, stop], attrs=("noinline",))
    builder.ret(builder.zext(builder.icmp_signed(">", status, status.type(0)), cgutils.int32_t))
    return wrapper


def _lower_distribute(_: Any, builder: Any, __: Any, values: Any) -> Any:
    queue, start, stop = values
    is_shared = builder.icmp_unsigned("!=", queue, _WORD(ALONE))
    with builder.if_then(is_shared):
        packed = cgutils.make_anonymous_struct(builder, builder.function.args[2:-3])
        pointers = _on_band(builder.function, packed.type), cgutils.alloca_once_value(builder, packed)
        arguments = queue, *(builder.ptrtoint(each, _WORD) for each in pointers), start, stop
        lead = builder.load(_field(builder, queue, _WORD(_LEAD)))
        _invoke(builder, lead, [*builder.function.args[:2], *arguments])
    return builder.select(is_shared, start, stop)


distribute = intrinsic(lambda _, queue, start, stop: (types.int64(*[types.int64] * 3), _lower_distribute))
"""For a kernel whose last parameters are these three: where its own loop over rows is to stop.

Given a queue, it has the kernel called again for each band, and so leaves no row.
"""
