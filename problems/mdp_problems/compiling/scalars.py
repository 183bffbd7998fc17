"""`min`, `max` and `int` of numbers, as instructions.

Numba compiles a function of its own for each of them and each kind of argument.
"""

import operator
from functools import update_wrapper
from types import FunctionType
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from .markers import Function, is_plug_in


def _extreme(beats: Any) -> Function:
    def extreme(one: float, other: float) -> float:
        return other if beats(other, one) else one

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        pairs = zip(args, signature.args, strict=True)
        one, other = (context.cast(builder, value, own, kind) for value, own in pairs)
        compare = context.get_function(beats, types.boolean(kind, kind))
        return builder.select(compare(builder, (other, one)), other, one)

    def typer(context: Any) -> Any:
        return lambda one, other: context.unify_types(types.unliteral(one), types.unliteral(other))

    type_callable(extreme)(typer)
    lower_builtin(extreme, types.Any, types.Any)(emit)
    return extreme


def _whole(number: float) -> int:
    return int(number)


@type_callable(_whole)  # type: ignore[untyped-decorator]
def _type_whole(context: Any) -> Any:
    return lambda number: (
        types.unliteral(number) if isinstance(number, types.Integer) else types.intp
    )


@lower_builtin(_whole, types.Any)  # type: ignore[untyped-decorator]
def _emit_whole(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.cast(builder, args[0], signature.args[0], signature.return_type)


_BUILTINS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt), "int": _whole}


def with_quick_builtins(function: Function) -> Function:
    """A copy of one of our functions that calls these. Its `min` and `max` take two numbers."""
    if is_plug_in(function):
        return function
    scope = function.__globals__ | _BUILTINS
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    update_wrapper(copy, function)
    del vars(copy)["__wrapped__"]
    return copy
