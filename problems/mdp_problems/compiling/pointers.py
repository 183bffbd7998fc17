"""Records as compiled code holds them: by a pointer.

Numba passes a named tuple field by field, and a search's records have hundreds. Here the entry
point copies them to its stack once, and a field is a load from there, which never changes.
"""

import hashlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox
from numba.np.numpy_support import as_dtype

from .indexing import PlainArray, array_from
from .markers import Record, is_plug_in

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


class RecordType(types.Type):  # type: ignore[misc]
    """A record's value is its address, and those fields that `with_field` may replace."""

    def __init__(self, cls: Any, kinds: tuple[Any, ...]) -> None:
        self.instance_class, self.kinds = cls, dict(zip(cls._fields, kinds, strict=True))
        self.replaceable = getattr(cls, "replaceable", ())
        # Numba prints types at every pass and into every symbol, so the name is short.
        summary = hashlib.sha256(repr((cls.__name__, kinds)).encode()).hexdigest()[:16]
        super().__init__(f"{cls.__qualname__}_{summary}")


def type_of(value: object) -> Any:
    """As `numba.typeof`. A plug-in's record stays a named tuple, which its code may rely on."""
    if isinstance(value, np.ndarray):
        return PlainArray.like(numba.typeof(value))
    if not isinstance(value, Record):
        return numba.typeof(value)
    cls, kinds = type(value), tuple(map(type_of, value))  # type: ignore[call-overload]
    return types.NamedTuple(kinds, cls) if is_plug_in(cls) else RecordType(cls, kinds)


class _Address(types.Type):  # type: ignore[misc]
    def __init__(self, record: RecordType) -> None:
        self.record = record
        super().__init__(f"address of {record}")


@register_model(_Address)
class _AddressModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, address: _Address) -> None:
        pointer = _BYTE.as_pointer()
        pointer.record = address.record  # for `promise_whole_records`
        super().__init__(manager, address, pointer)


@register_model(RecordType)
class _RecordModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, record: RecordType) -> None:
        loose = [(name, record.kinds[name]) for name in record.replaceable]
        super().__init__(manager, record, [("address", _Address(record)), *loose])


_layouts: dict[RecordType, tuple[dict[str, int], int]] = {}


def _layout(context: Any, record: RecordType) -> tuple[dict[str, int], int]:
    """Where each field starts, and the bytes of all. A record within it lies there whole."""
    if record not in _layouts:
        offsets, size = {}, 0
        for name, kind in record.kinds.items():
            offsets[name] = size
            if isinstance(kind, RecordType):
                size += _layout(context, kind)[1]
            elif isinstance(kind, types.Array):
                size += 8 * (5 + 2 * kind.ndim)
            else:
                size += -(-context.get_abi_sizeof(context.get_data_type(kind)) // 8) * 8
        _layouts[record] = offsets, size
    return _layouts[record]


def promise_whole_records(context: Any, builder: Any) -> None:
    """Let LLVM load any field of the function's records early, and so outside its loops."""
    for argument in builder.function.args:
        if record := getattr(argument.type, "record", None):
            argument.attributes.dereferenceable = _layout(context, record)[1]
            argument.attributes.align = 8


def _load(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    cell = builder.bitcast(builder.gep(address, [_WORD(offset)], True), kind.as_pointer())
    value = builder.load(cell)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _read(context: Any, builder: Any, kind: Any, address: Any, offset: int) -> Any:
    """The value that lies so many bytes after an address."""
    if isinstance(kind, RecordType):
        offsets = _layout(context, kind)[0]
        members = [builder.gep(address, [_WORD(offset)], True)]
        for name in kind.replaceable:
            members.append(
                _read(context, builder, kind.kinds[name], address, offset + offsets[name])
            )
        value = context.get_value_type(kind)(ir.Undefined)
        for place, member in enumerate(members):
            value = builder.insert_value(value, member, place)
        return value
    if isinstance(kind, PlainArray):
        # Numba's arrays have the address of their data after four words, and then their shape.
        cell = context.get_data_type(kind.dtype).as_pointer()
        data = _load(builder, address, offset + 32, cell)
        shape = [_load(builder, address, offset + 40 + 8 * x, _WORD) for x in range(kind.ndim)]
        return array_from(context, builder, kind, data, shape)
    model = context.data_model_manager[kind]
    return model.from_data(builder, _load(builder, address, offset, model.get_data_type()))


@lower_getattr_generic(RecordType)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, record: RecordType, value: Any, name: str) -> Any:
    """No array of a record has an owner that would count references."""
    if name in record.replaceable:
        return builder.extract_value(value, 1 + record.replaceable.index(name))
    promise_whole_records(context, builder)
    offset = _layout(context, record)[0][name]
    return _read(context, builder, record.kinds[name], builder.extract_value(value, 0), offset)


@unbox(RecordType)  # type: ignore[untyped-decorator]
def _unbox(record: RecordType, given: Any, c: Any) -> NativeValue:
    words = ir.ArrayType(_WORD, _layout(c.context, record)[1] // 8)
    with c.builder.goto_entry_block():
        address = c.builder.bitcast(c.builder.alloca(words), _BYTE.as_pointer())
    has_failed = _write(record, given, c, address, 0)
    # Through a call that LLVM cannot see into, or it could move a load above the writes.
    return NativeValue(
        _read(c.context, c.builder, record, _laundered(c.builder, address), 0), has_failed
    )


def _laundered(builder: Any, address: Any) -> Any:
    signature = ir.FunctionType(address.type, [address.type])
    return builder.asm(signature, "", "=r,0,~{memory}", [address], side_effect=True)


def _write(kind: Any, given: Any, c: Any, address: Any, offset: int) -> Any:
    """Copy a Python object to where `_read` finds it. Return whether that failed."""
    builder, has_failed = c.builder, cgutils.false_bit
    if isinstance(kind, RecordType):
        for place, (name, start) in enumerate(_layout(c.context, kind)[0].items()):
            field = c.pyapi.tuple_getitem(given, place)
            failure = _write(kind.kinds[name], field, c, address, offset + start)
            has_failed = builder.or_(has_failed, failure)
        return has_failed
    target = builder.gep(address, [_WORD(offset)], True)
    if isinstance(kind, types.Array):
        return builder.call(_array_writer(c), [given, target, _item_size(c.context, kind)])
    native, model = c.unbox(kind, given), c.context.data_model_manager[kind]
    value = model.as_data(builder, native.value)
    builder.store(value, builder.bitcast(target, value.type.as_pointer()))
    return native.is_error


def _item_size(context: Any, array: Any) -> Any:
    return _WORD(as_dtype(array.dtype).itemsize)


def _array_writer(c: Any) -> Any:
    """One function for all arrays, which keeps the entry point short."""
    module, pointer = c.builder.module, _BYTE.as_pointer()
    if "write_array" in module.globals:
        return module.globals["write_array"]
    signature = ir.FunctionType(ir.IntType(1), [pointer, pointer, _WORD])
    function = ir.Function(module, signature, "write_array")
    function.linkage = "internal"
    function.attributes.add("noinline")
    builder, (given, target, wanted) = ir.IRBuilder(function.append_basic_block()), function.args
    python = c.context.subtarget(enable_nrt=False).get_python_api(builder)
    is_no_array = cgutils.is_true(builder, python.numba_array_adaptor(given, target))
    size = builder.load(builder.bitcast(builder.gep(target, [_WORD(24)]), _WORD.as_pointer()))
    has_failed = builder.select(
        is_no_array, cgutils.true_bit, builder.icmp_signed("!=", size, wanted)
    )
    with builder.if_then(has_failed, likely=False):
        python.err_set_string("PyExc_TypeError", "a record's array is not of the compiled type")
    builder.ret(has_failed)
    return function
