"""Sixteen float32 values at once, for the hottest kernels.

A `Lanes` value takes + - * /, comparisons, `min`, `max` and `abs` like a number, and mixes with numbers.
LLVM maps it to the vectors that the processor has. Unlike a loop left to LLVM's vectoriser, such code
keeps its values in registers, and can branch on `some(condition)` to skip work.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Lanes = Any  # a value of the Numba type below, or a number in its place

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


def vector_type(name: str, stored_as: Any) -> Any:
    """A Numba type whose values are one of LLVM's vectors."""
    kind = type(name, (types.Type,), {"stored_as": stored_as})
    register_model(kind)(lambda manager, each: models.PrimitiveModel(manager, each, stored_as))
    return kind(name)


floats, flags = vector_type("Floats", _FLOATS), vector_type("Flags", ir.VectorType(ir.IntType(1), WIDTH))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane."""
    if kind in (floats, flags):
        return value
    first = builder.insert_element(
        _FLOATS(None), context.cast(builder, value, kind, types.float32), cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def bounded(builder: Any, value: Any, low: Any, high: Any) -> Any:
    """Emits the code that clips whole numbers."""
    value = builder.select(builder.icmp_signed(">", value, low), value, low)
    return builder.select(builder.icmp_signed("<", value, high), value, high)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(_spread(context, builder, *each) for each in zip(values, signature.args, strict=True))
        )

    return lower


def _define(function: Any, kind: Any, arity: int, result: Any, emit: Callable[..., Any]) -> None:
    """Teach Numba `function` for arguments of which at least one is of the given kind."""

    def typed(a: Any, b: Any = None) -> Any:
        return result if kind in (a, b) else None

    type_callable(function)(lambda _: typed)
    for arguments in product((type(kind), types.Number), repeat=arity):
        if type(kind) in arguments:
            lower_builtin(function, *arguments)(_lowering(emit))


def _instruction(name: str, *first: str, **options: Any) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*first, *values, **options)


def _llvm(name: str) -> Callable[..., Any]:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return lambda builder, a: builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), [a]
    )


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _form in (_name, f"i{_name}"):
        _define(getattr(operator, _form), floats, 2, floats, _instruction(_code, flags=("contract", "nsz")))
for _name, _code in {"lt": "<", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), floats, 2, flags, _instruction("fcmp_ordered", _code))
for _name in ("and_", "or_"):
    _define(getattr(operator, _name), flags, 2, flags, _instruction(_name))
_define(min, floats, 2, floats, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, floats, 2, floats, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(operator.neg, floats, 1, floats, _instruction("fneg"))
_define(abs, floats, 1, floats, _llvm("fabs"))

spread = intrinsic(lambda _, number: (floats(number), _lowering(lambda _, value: value)))
sqrt = intrinsic(lambda _, a: (floats(a), _lowering(_llvm("sqrt"))))
where = intrinsic(lambda _, condition, a, b: (floats(condition, a, b), _lowering(_instruction("select"))))
numbered = intrinsic(
    lambda _: (floats(), _lowering(lambda _: _FLOATS([float(lane) for lane in range(WIDTH)])))
)
"""Each lane's own number, from 0."""


def _moved(picks: list[int]) -> Any:
    order = ir.VectorType(cgutils.int32_t, WIDTH)(picks)
    emit = _lowering(lambda builder, lanes, end: builder.shuffle_vector(lanes, end, order))
    return intrinsic(lambda _, lanes, end: (floats(lanes, end), emit))


preceding = _moved([WIDTH, *range(WIDTH - 1)])
"""In each lane the value of the lane before, and the given number in the first."""
following = _moved(list(range(1, WIDTH + 1)))
"""In each lane the value of the lane after, and the given number in the last."""


def _bits(builder: Any, condition: Any) -> Any:
    return builder.zext(builder.bitcast(condition, ir.IntType(WIDTH)), cgutils.intp_t)


def _any(builder: Any, condition: Any) -> Any:
    return builder.icmp_unsigned("!=", _bits(builder, condition), cgutils.intp_t(0))


bits = intrinsic(lambda _, condition: (types.intp(condition), _lowering(_bits)))
"""A number with a bit for each lane, the first lowest."""
some = intrinsic(lambda _, condition: (types.boolean(condition), _lowering(_any)))
