"""Calls from compiled code to our functions and to the methods of records."""

import inspect
from functools import cache
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic

from .backend import backend
from .markers import Function, constant_result, method_of
from .pointers import RecordType, promise_whole_records
from .scalars import with_quick_builtins


def allow_calls(function: Function) -> None:
    infer_global(function, types.Function(_call_template(function)))


@cache
def _call_template(function: Function) -> Any:
    """Teach Numba to type and lower a call to `function`, as it does for a jitclass method."""

    @cache
    def dispatcher() -> Any:
        return backend.callee(with_quick_builtins(function))

    def generic(template: Any, args: Any, keywords: Any) -> Any:
        receiver = (template.this,) if hasattr(template, "this") else ()
        plain = tuple(map(types.unliteral, receiver + tuple(args)))
        is_constant, constant = constant_result(function)
        if is_constant and not keywords and len(plain) == function.__code__.co_argcount:
            call = numba.typeof(constant)(*plain).replace(pysig=inspect.signature(function))
        else:
            with backend.for_callees():
                call = types.Dispatcher(dispatcher()).get_call_type(
                    template.context, plain, keywords
                )
        return call.as_method() if receiver else call

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if signature.args not in dispatcher().overloads:
            return context.get_constant_generic(
                builder, signature.return_type, constant_result(function)[1]
            )
        result = dispatcher().overloads[signature.args]
        backend.link(context, builder, result)
        promise_whole_records(context, builder)
        return context.call_internal(builder, result.fndesc, signature, args)

    return type("Call", (AbstractTemplate,), {"key": staticmethod(function), "generic": generic})


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Of a plug-in's record, or of one that compiled code has built."""

    key = types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        method = method_of(record, name)
        return method and types.BoundFunction(_call_template(method), record)


@infer_getattr
class _Members(_Methods):
    key = RecordType

    def generic_resolve(self, record: Any, name: str) -> Any:
        return record.kinds[name] if name in record.kinds else super().generic_resolve(record, name)


@infer_getattr
class _BaseMethods(AttributeTemplate):  # type: ignore[misc]
    """For `Base.method(self)`, which stands in for `super()`."""

    key = types.NamedTupleClass

    def generic_resolve(self, cls: Any, name: str) -> Any:
        method = method_of(cls, name)
        return method and types.Function(_call_template(method))


@lower_getattr_generic(types.NamedTupleClass)  # type: ignore[untyped-decorator]
def _base_method(context: Any, *_: Any) -> Any:
    return context.get_dummy_value()  # a function's type says all about it
