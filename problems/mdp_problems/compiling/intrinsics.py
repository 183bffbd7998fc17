"""Machine instructions that Numba has no name for, each beside its meaning in plain Python."""

import ctypes
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from .arrays import Array
from .markers import Function

BLOCK = 64
_WORD = ir.IntType(64)

Callback = ctypes.CFUNCTYPE(ctypes.c_int64)
_clock = ctypes.CFUNCTYPE(ctypes.c_double)(time.perf_counter)
CLOCK_ADDRESS = ctypes.cast(_clock, ctypes.c_void_p).value or 0


def whole_blocks(count: int) -> int:
    """The length to give an array of `count` values that is read a `BLOCK` at a time."""
    return -(-count // BLOCK) * BLOCK


def instruction[F: Function](result: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Compile calls to a function as what `emit(context, builder, signature, args)` builds.

    A `result` of None is the type of the first argument.
    """

    def register(function: F) -> F:
        def typer(first: Any, second: Any = None, third: Any = None) -> Any:
            given = (kind for kind in (first, second, third) if kind is not None)
            return (result or first)(*map(types.unliteral, given))

        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        vars(function)["emit"] = emit  # for the cache's digest
        return function

    return register


def _emit_count_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


@instruction(types.int64, _emit_count_bits)
def count_bits(word: int) -> int:
    """How many bits of a 64-bit word are set."""
    return (int(word) % 2**64).bit_count()


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], ir.IntType(1)(True))


@instruction(types.int64, _emit_lowest_bit)
def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a 64-bit word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def _emit_without_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.and_(args[0], builder.sub(args[0], _WORD(1)))


@instruction(types.int64, _emit_without_lowest_bit)
def without_lowest_bit(word: int) -> int:
    """`word & (word - 1)` for a 64-bit word. In plain Python, that would overflow at the sign."""
    return 0 if word == -(2**63) else word & (word - 1)


def _emit_extreme(which: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, is_real = args[0].type, signature.return_type in types.real_domain
        name = f"llvm.{which}num" if is_real else f"llvm.s{which}"
        function = builder.module.declare_intrinsic(name, [kind], ir.FunctionType(kind, [kind] * 2))
        return builder.call(function, args, fastmath=("nnan", "nsz") if is_real else ())

    return emit


@instruction(None, _emit_extreme("max"))
def larger(one: float, other: float) -> float:
    """`max` for two numbers of one type and no NaN. Unlike Numba's, it vectorises in a loop."""
    return max(one, other)


@instruction(None, _emit_extreme("min"))
def smaller(one: float, other: float) -> float:
    return min(one, other)


def _emit_either(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(args[2], args[0], args[1])


@instruction(None, _emit_either)
def either(one: float, other: float, takes_first: bool) -> float:
    """One of two numbers of one type, without a branch."""
    return one if takes_first else other


def _emit_with_field(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    record, name, given = signature.args
    value = context.cast(builder, args[2], given, record.kinds[name.literal_value])
    return builder.insert_value(args[0], value, 1 + record.replaceable.index(name.literal_value))


def with_field[T](record: T, name: str, value: object) -> T:
    """A copy of one of our records, with another value for a field that it calls `replaceable`."""
    copy: T = record._replace(**{name: value})  # type: ignore[attr-defined]
    return copy


@type_callable(with_field)  # type: ignore[untyped-decorator]
def _type_with_field(context: Any) -> Any:
    return lambda record, name, value: record if isinstance(name, types.StringLiteral) else None


lower_builtin(with_field, types.Any, types.StringLiteral, types.Any)(_emit_with_field)


def _emit_lanes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_function(range, signature)(builder, args)


@instruction(types.range_state64_type, _emit_lanes)
def lanes(count: int) -> Iterable[Any]:
    """`range(count)` for a sum that ends in `summed`. Plain Python takes all indices at once."""
    return (slice(count),)


def _emit_summed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return args[0]


@instruction(None, _emit_summed)
def summed[T](totals: T) -> T:
    """The sum that a loop over `lanes` has built up, or a tuple of such sums."""
    sums: T = np.add.reduce(np.array(totals), axis=-1).tolist()
    return sums


def _emit_comparison(operator: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, _, given = signature.args
        vector = ir.VectorType(context.get_data_type(array.dtype), BLOCK)
        start = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        block = builder.load(builder.bitcast(start, vector.as_pointer()), align=1)
        limit = context.cast(builder, args[2], given, array.dtype)
        lane = ir.IntType(32)
        first_lane = builder.insert_element(vector(ir.Undefined), limit, lane(0))
        limits = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(lane, BLOCK)(None))
        compare = builder.fcmp_ordered if array.dtype in types.real_domain else builder.icmp_signed
        return builder.bitcast(compare(operator, block, limits), _WORD)

    return emit


def _as_word(flags: Array) -> int:
    return int(np.packbits(flags, bitorder="little").view("<i8")[0])


@instruction(types.int64, _emit_comparison(">="))
def at_least(values: Array, start: int, floor: float) -> int:
    """A word whose bit i says `values[start + i] >= floor`, for one whole `BLOCK`."""
    return _as_word(values[start : start + BLOCK] >= values.dtype.type(floor))


@instruction(types.int64, _emit_comparison("<="))
def at_most(values: Array, start: int, ceiling: float) -> int:
    """A word whose bit i says `values[start + i] <= ceiling`, for one whole `BLOCK`."""
    return _as_word(values[start : start + BLOCK] <= values.dtype.type(ceiling))


def _emit_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    cell = builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer())
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cell.type, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [cell, flag(0), flag(3), flag(1)])  # read, keep near, data
    return context.get_dummy_value()


@instruction(types.none, _emit_prefetch)
def prefetch(values: Array, index: int) -> None:
    """Start to bring `values.flat[index]` into the cache."""


def _emit_read_shared(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cell = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.load_atomic(cell, "monotonic", 8)


@instruction(types.int64, _emit_read_shared)
def read_shared(cell: Array) -> int:
    """The present value of an int64 cell that another thread may write."""
    return int(cell[0])


def _emit_read_clock(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function = ir.FunctionType(ir.DoubleType(), [])
    return builder.call(builder.inttoptr(args[0], function.as_pointer()), [])


@instruction(types.float64, _emit_read_clock)
def read_clock(address: int) -> float:
    """`time.perf_counter()`. `CLOCK_ADDRESS` is an argument because cached code must hold none."""
    return time.perf_counter()


def _emit_call_back(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function = ir.FunctionType(_WORD, [])
    return builder.call(builder.inttoptr(args[0], function.as_pointer()), [])


@instruction(types.int64, _emit_call_back)
def call_back(address: int) -> int:
    """Call the `Callback` at this address, which takes the GIL for as long as it runs."""
    return int(Callback(address)())
