"""A user's function as a metric.

Kernels reach the function by its address. So one compiled version serves every function, and the
compile cache holds none of the user's code.
"""

import ctypes
import math
import reprlib
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import is_jitted

from ..checks import as_list, column_names
from ..compiling import apart, compiled, inline
from ..compiling.arrays import Array, for_kernel
from ..compiling.intrinsics import instruction
from ..compiling.memory import require_memory
from .bits import PackedBits
from .metric import PairByPair, Traits
from .storage import as_dense, stored

type DistanceFunction = Callable[[Any, Any], Any]

_HIGHEST = 1e150  # so that no sum or product of distances overflows
_ROUNDING = 1e-6  # a result this far below 0 counts as 0, as from one minus a float32 cosine
_MOST_REMEMBERED = 4096  # items, whose distances take 64 MiB
_PLAIN_COST, _LOOKUP_COST, _ALL_PAIRS_COST = 10_000, 5, 10**10  # nanoseconds
_TRIALS = 3
_CALLER, _NATIVE, _FIRST_ROW, _ROW_BYTES = range(4)
_Native = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p)


class Caller:
    """The function with its items. Called with two positions, it gives their checked distance."""

    def __init__(self, function: DistanceFunction, items: Array) -> None:
        self.function, self.items, n = function, items, len(items)
        self.is_native = is_jitted(function) and not items.dtype.hasobject
        # Pair after pair, and negated, so that the sign bit marks even a known distance of 0.
        self.known = np.zeros(0 if self.is_native or n > _MOST_REMEMBERED else n * (n - 1) // 2)
        self.call_cost = self._try_out()
        self._native = _native(function, items.dtype, items.shape[1:]) if self.is_native else None
        native = self._native.address if self._native else 0
        self._addresses = for_kernel([id(self), native, items.ctypes.data, items.strides[0]])

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """An array of the addresses then has this object as its base, and so keeps them valid."""
        return self._addresses.__array_interface__

    def __reduce__(self) -> tuple[Any, ...]:
        return Caller, (self.function, self.items), {"call_cost": self.call_cost}

    def __call__(self, earlier: int, later: int) -> float:
        try:
            result = self.function(self.items[earlier], self.items[later])
        except Exception as error:
            raise ValueError(self._fault(f"raised {error!r}", earlier, later)) from error
        try:
            distance = math.ldexp(result, 0)  # unlike float(), it refuses text
        except TypeError, ValueError, OverflowError:
            distance = math.nan
        if not -_ROUNDING <= distance <= _HIGHEST:
            fault = self._fault(f"returned {reprlib.repr(result)}", earlier, later)
            raise ValueError(f"{fault}; a distance must be a number from 0 to {_HIGHEST:g}")
        distance = distance if distance > 0 else 0.0
        if len(self.known):
            self.known[later * (later - 1) // 2 + earlier] = -distance
        return distance

    def _fault(self, deed: str, earlier: int, later: int) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"the metric {name} {deed} for rows {earlier} and {later}"

    def _try_out(self) -> int:
        """Let a faulty function fail early. Return roughly the nanoseconds that a call takes.

        Only a slow function's time counts, and only by its power of ten. Default budgets follow
        from it, and should not change from run to run.
        """
        times = []
        for later in range(1, min(len(self.items), _TRIALS + 1)):
            started = time.perf_counter_ns()
            self(0, later)
            times.append(time.perf_counter_ns() - started)
        if self.is_native:
            return 10 + math.prod(self.items.shape[1:])
        return int(10 ** int(math.log10(max(_PLAIN_COST, min(times, default=0)))))

    @property
    def has_quick_pairs(self) -> bool:
        """Whether measuring all pairs takes only seconds."""
        return len(self.items) ** 2 // 2 * self.call_cost <= _ALL_PAIRS_COST

    @property
    def pair_cost(self) -> int:
        """If all pairs are soon known, a search spends its time on looking them up."""
        return _LOOKUP_COST if len(self.known) and self.has_quick_pairs else self.call_cost


@lru_cache(32)
def _native(function: DistanceFunction, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    """A C function of two rows' addresses, or None if the result is no number."""
    row = numba.njit(
        (lambda cells: numba.carray(cells, shape)) if shape else (lambda cells: cells[0])
    )

    def distance(one: Any, other: Any) -> Any:
        try:
            return function(row(one), row(other))
        except Exception:  # it cannot pass through C, but the `Caller` will meet it again
            return np.nan

    pointer = types.CPointer(numba.from_dtype(dtype))
    with suppress(numba.NumbaError):
        return numba.cfunc(types.float64(pointer, pointer))(distance)
    return None


def _emit_call_native(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function = ir.FunctionType(ir.DoubleType(), [cgutils.voidptr_t] * 2)
    rows = [builder.inttoptr(row, cgutils.voidptr_t) for row in args[1:]]
    return builder.call(builder.inttoptr(args[0], function.as_pointer()), rows)


@instruction(types.float64, _emit_call_native)
def _call_native(address: int, one: int, other: int) -> float:
    return float(_Native(int(address))(int(one), int(other)))


def _emit_call_python(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    python = context.subtarget(enable_nrt=False).get_python_api(builder)
    gil = python.gil_ensure()
    numbers = [python.long_from_longlong(number) for number in args[1:]]
    result = python.call_function_objargs(builder.inttoptr(args[0], python.pyobj), numbers)
    for number in numbers:
        python.decref(number)
    with builder.if_then(cgutils.is_null(builder, result), likely=False):
        python.gil_release(gil)
        context.call_conv.return_exc(builder)
    distance = python.float_as_double(result)
    python.decref(result)
    python.gil_release(gil)
    return distance


@instruction(types.float64, _emit_call_python)
def _call_python(address: int, one: int, other: int) -> float:
    """Call the object with this `id`. Unlike in a C callback, its exception ends the kernel."""
    return float(ctypes.cast(int(address), ctypes.py_object).value(int(one), int(other)))


@compiled
class UserMetric(PairByPair):
    """`points` has each row's position among the caller's items. The squares all differ, so that
    no rows are taken for twins."""

    addresses: Array
    known: Array
    axes: int

    traits = Traits(may_standardize=True)

    @classmethod
    def of(cls, function: DistanceFunction, tables: list[Any]) -> UserMetric:
        caller = Caller(function, _joined([_items_of(table) for table in tables]))
        positions = np.arange(len(caller.items))
        return _user_metric(caller, positions[:, np.newaxis], positions + 1.0)

    @property
    def caller(self) -> Caller:
        caller: Any = self.addresses.base
        return caller  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return _user_metric, (self.caller, self.points, self.squares)

    def identity_parts(self) -> list[Any]:
        function = self.caller.function
        # A function that is not written in Python is known only by its name, which may be common.
        is_python = hasattr(function, "__code__")
        home = None if is_python else getattr(function, "__module__", None)
        return [function, home, self.caller.items, self.points]

    @inline
    def width(self) -> int:
        return self.axes

    def prefetch_row(self, row: int) -> None:
        pass

    @apart
    def total(self, one: int, other: int) -> float:
        """The earlier item is always the first argument, which makes any function symmetric."""
        here, there, addresses = self.points[one, 0], self.points[other, 0], self.addresses
        earlier, later = min(here, there), max(here, there)
        if earlier == later:
            return 0.0
        if addresses[_NATIVE]:
            first, step = addresses[_FIRST_ROW], addresses[_ROW_BYTES]
            found = _call_native(addresses[_NATIVE], first + step * earlier, first + step * later)
            if 0 <= found <= _HIGHEST:
                return found
        elif len(self.known):
            negated = self.known[later * (later - 1) // 2 + earlier]
            if np.signbit(negated):
                return float(-negated)
        return _call_python(addresses[_CALLER], earlier, later)


def _user_metric(caller: Caller, points: Array, squares: Array) -> UserMetric:
    axes = math.prod(caller.items.shape[1:])
    return UserMetric(
        for_kernel(points), squares, np.asarray(caller), for_kernel(caller.known), axes
    )


def _items_of(table: Any) -> Array:
    """An array of numbers if the table is a regular one, and otherwise of its objects."""
    if isinstance(table, PackedBits) or hasattr(table, "tocsr"):
        return as_dense(stored(table, False))
    if isinstance(table, str | bytes) or not np.iterable(table):
        raise ValueError(f"vectors must have a row for each item, not be {reprlib.repr(table)}")
    if column_names(table) or isinstance(table, np.ndarray):
        cells = np.asarray(table)
        if cells.dtype.kind in "biuf":
            return cells
        if cells.ndim > 1:
            return cells.astype(object)
    objects = as_list(table)
    if all(
        isinstance(item, int | float | np.number | list | tuple | np.ndarray) for item in objects
    ):
        with suppress(ValueError):  # rows of several lengths
            if (numbers := np.array(objects)).dtype.kind in "biuf":
                return numbers
    return np.fromiter(objects, object, len(objects))


def _joined(parts: list[Array]) -> Array:
    """Always a copy, since distances that are remembered must not go out of date."""
    require_memory(sum(part.nbytes for part in parts), "a copy of the vectors")
    if len({part.shape[1:] for part in parts}) > 1:
        rows = [row for part in parts for row in part]
        return np.fromiter(rows, object, len(rows))
    dtype = np.result_type(*parts)
    joined = np.concatenate(parts, dtype=np.float32 if dtype == np.float16 else dtype)
    return np.ascontiguousarray(joined)
