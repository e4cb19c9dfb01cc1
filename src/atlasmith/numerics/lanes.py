"""A run of float32 values that a numba kernel holds in the processor's vector registers.

numba vectorises a loop over an array, but stores the array again on every pass. A sum that is
held as lanes is stored once. Nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

WIDTH = 32

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(_VECTOR(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes from position `start` of a C-ordered float32 array, counted as if it were flat."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, _LANES), emit


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(fused, [_repeated(builder, arguments[1]), arguments[2], arguments[0]])

    return _LANES(_LANES, types.float32, _LANES), emit


@intrinsic
def first_below(_: Any, lanes: Any, limit: Any) -> Any:
    """The position of the first value under the limit, or WIDTH if there is none."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        under = builder.fcmp_ordered("<", arguments[0], _repeated(builder, arguments[1]))
        first = builder.cttz(builder.bitcast(under, ir.IntType(WIDTH)), ir.IntType(1)(0))
        return builder.zext(first, context.get_value_type(types.intp))

    return types.intp(_LANES, types.float32), emit
