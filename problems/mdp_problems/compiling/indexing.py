"""Indexing contiguous arrays in a few instructions.

Numba's own takes some forty, most of them for cases that LLVM then has to rule out, and indexing is
most of what kernels do.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import lower_builtin, lower_cast, models, overload_classmethod, register_model
from numba.np.numpy_support import as_dtype

_WORD = ir.IntType(64)
_ITEMS, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = range(2, 7)  # members of Numba's arrays


class PlainArray(types.Array):  # type: ignore[misc]
    """In C order and aligned. It has all that Numba's arrays have."""

    @classmethod
    def like(cls, array: Any) -> Any:
        """Numba's type as this one, if it qualifies."""
        is_plain = type(array) is types.Array and array.layout == "C" and array.aligned
        if not (is_plain and array.ndim):
            return array
        return cls(array.dtype, array.ndim, "C", not array.mutable, name=f"plain {array}")

    def copy(self, *arguments: Any, **options: Any) -> Any:
        """The type of a view."""
        return self.like(super().copy(*arguments, **options))

    def unify(self, context: Any, other: Any) -> Any:
        return self.like(super().unify(context, other))


register_model(PlainArray)(models.ArrayModel)


@lower_cast(PlainArray, types.Array)  # type: ignore[untyped-decorator]
@lower_cast(types.Array, PlainArray)  # type: ignore[untyped-decorator]
@lower_cast(PlainArray, PlainArray)  # type: ignore[untyped-decorator]
def _cast(context: Any, builder: Any, given: Any, wanted: Any, array: Any) -> Any:
    return array


@overload_classmethod(PlainArray, "_allocate", strict=False)  # type: ignore[untyped-decorator]
def _allocate(cls: Any, size: int, alignment: int) -> Any:
    """For a plug-in that makes an array like one of ours."""
    return lambda cls, size, alignment: types.Array._allocate(size, alignment)


def array_from(
    context: Any, builder: Any, kind: Any, data: Any, shape: list[Any], owner: Any = None
) -> Any:
    """With the references of `owner`, if it is a view of one."""
    model = context.get_value_type(kind)
    size = _WORD(as_dtype(kind.dtype).itemsize)
    blank = [member(None) for member in model.elements]
    blank[_ITEM_SIZE], blank[_STRIDES] = size, model.elements[_STRIDES]([size] * kind.ndim)
    array, items = model(blank), shape[-1]
    for axis in reversed(range(kind.ndim - 1)):
        array = builder.insert_value(array, builder.mul(items, size), [_STRIDES, axis])
        items = builder.mul(items, shape[axis])
    for axis, length in enumerate(shape):
        array = builder.insert_value(array, length, [_SHAPE, axis])
    for member in range(_ITEMS if owner is not None else 0):
        array = builder.insert_value(array, builder.extract_value(owner, member), member)
    return builder.insert_value(builder.insert_value(array, items, _ITEMS), data, _DATA)


def _address(context: Any, builder: Any, kind: Any, array: Any, index_kind: Any, index: Any) -> Any:
    """Of an element or a row. A negative index counts from the end."""
    if isinstance(index_kind, types.Integer):
        indices = [(index_kind, index)]
    else:
        indices = [(own, builder.extract_value(index, x)) for x, own in enumerate(index_kind)]
    offset = None
    for axis in range(kind.ndim):
        length = builder.extract_value(array, [_SHAPE, axis])
        offset = offset and builder.mul(offset, length)
        if axis < len(indices):
            own, place = indices[axis]
            if place.type != _WORD:
                place = (builder.sext if own.signed else builder.zext)(place, _WORD)
            if own.signed:
                is_negative = builder.icmp_signed("<", place, _WORD(0))
                place = builder.add(place, builder.select(is_negative, length, _WORD(0)))
            offset = builder.add(offset, place) if offset else place
    return builder.gep(builder.extract_value(array, _DATA), [offset])


def _is_simple(context: Any, kind: Any, index: Any) -> bool:
    """Whether one element is meant, or a row of a matrix."""
    if context.enable_boundscheck or config.BOUNDSCHECK:
        return False
    if isinstance(index, types.Integer):
        return bool(kind.ndim <= 2)
    return len(index) == kind.ndim and all(isinstance(own, types.Integer) for own in index)


def _as_numba_does(operation: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, *others = signature.args
    usual = types.Array(kind.dtype, kind.ndim, "C", not kind.mutable)
    return context.get_function(operation, signature.return_type(usual, *others))(builder, args)


@lower_builtin(operator.getitem, PlainArray, types.Integer)  # type: ignore[untyped-decorator]
@lower_builtin(operator.getitem, PlainArray, types.BaseTuple)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (kind, index), result = signature.args, signature.return_type
    if not _is_simple(context, kind, index):
        return _as_numba_does(operator.getitem, context, builder, signature, args)
    address = _address(context, builder, kind, args[0], index, args[1])
    if not isinstance(result, types.Array):
        return context.unpack_value(builder, kind.dtype, address)
    width = builder.extract_value(args[0], [_SHAPE, 1])
    return _view(context, builder, result, args[0], address, width)


@lower_builtin(operator.getitem, PlainArray, types.SliceType)  # type: ignore[untyped-decorator]
def _get_slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index = signature.args
    if kind.ndim > 1 or index.has_step:
        return _as_numba_does(operator.getitem, context, builder, signature, args)
    length = builder.extract_value(args[0], [_SHAPE, 0])
    start, stop = (_clipped(builder, builder.extract_value(args[1], x), length) for x in (0, 1))
    size = builder.select(builder.icmp_signed("<", start, stop), builder.sub(stop, start), _WORD(0))
    address = builder.gep(builder.extract_value(args[0], _DATA), [start])
    return _view(context, builder, signature.return_type, args[0], address, size)


def _clipped(builder: Any, end: Any, length: Any) -> Any:
    """One end of a slice, from 0 to the length."""
    zero, from_the_back = _WORD(0), builder.add(end, length)
    from_the_back = builder.select(
        builder.icmp_signed("<", from_the_back, zero), zero, from_the_back
    )
    from_the_front = builder.select(builder.icmp_signed("<", end, length), end, length)
    return builder.select(builder.icmp_signed("<", end, zero), from_the_back, from_the_front)


def _view(context: Any, builder: Any, kind: Any, whole: Any, address: Any, length: Any) -> Any:
    if not context.enable_nrt:
        return array_from(context, builder, kind, address, [length])
    view = array_from(context, builder, kind, address, [length], whole)
    context.nrt.incref(builder, kind, view)
    return view


@lower_builtin(operator.setitem, PlainArray, types.Integer, types.Any)  # type: ignore[untyped-decorator]
@lower_builtin(operator.setitem, PlainArray, types.BaseTuple, types.Any)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index, given = signature.args
    is_element = kind.ndim == 1 or not isinstance(index, types.Integer)
    is_number = isinstance(given, types.Number | types.Boolean)
    if not (is_element and is_number and _is_simple(context, kind, index)):
        return _as_numba_does(operator.setitem, context, builder, signature, args)
    address = _address(context, builder, kind, args[0], index, args[1])
    context.pack_value(
        builder, kind.dtype, context.cast(builder, args[2], given, kind.dtype), address
    )
    return context.get_dummy_value()


@lower_builtin(len, PlainArray)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], [_SHAPE, 0])
