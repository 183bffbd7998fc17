"""Classes and functions that compiled code can call, and that stay ordinary Python."""

import inspect
from collections import Counter, namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, dataclass_transform

import numpy.typing as npt
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, lower_builtin

from .linking import link_only

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_OWN_PACKAGES = ("mdp", "mdp_problems", "mdp_solvers")
_definitions: Counter[str] = Counter()


class Record:
    """Marks the classes that `compiled` made."""

    __slots__ = ()


@dataclass_transform(frozen_default=True)
def compiled(cls: type[T]) -> type[T]:
    """Turn a class into a named tuple whose methods, inherited ones too, Numba can call.

    The annotated attributes become the fields: numbers, arrays or other compiled records.
    Methods take positional arguments only and cannot use `super()`.
    """
    fields = dict.fromkeys(
        name for base in reversed(cls.__mro__) for name in inspect.get_annotations(base)
    )
    # Numba tells named tuples apart by name alone, so no two may share one.
    path = f"{cls.__module__}.{cls.__qualname__}"
    _definitions[path] += 1
    unique_name = f"{path}#{_definitions[path]}"
    namespace = {
        "__module__": cls.__module__,
        "__qualname__": cls.__qualname__,
        "__doc__": cls.__doc__,
        **methods_of(cls),
    }
    # Numba takes an empty tuple for no receiver at all.
    names, defaults = (fields, ()) if fields else (["unused"], [0])
    storage = namedtuple("Fields", names, defaults=defaults)  # type: ignore[misc]
    return type(unique_name, (storage, cls, Record), namespace)


def methods_of(cls: type) -> dict[str, Callable[..., Any]]:
    """The methods that a class defines or inherits, without those of a named tuple."""
    return {
        name: member
        for base in reversed(cls.__mro__)
        if "_fields" not in vars(base)
        for name, member in vars(base).items()
        if inspect.isfunction(member) and not name.startswith("__")
    }


def jitable(function: F) -> F:
    """Let compiled code call a function, which stays plain Python for everyone else."""
    infer_global(function, types.Function(_call_template(function)))
    return function


def compiler_options(function: Callable[..., Any]) -> dict[str, Any]:
    """Numba's options for a function.

    Our own code never allocates, so it goes without reference counting, which would cost more
    than most of its methods do. Plug-ins keep it and may allocate. Numba also insists on it
    wherever an array is returned.
    """
    is_plug_in = function.__module__.partition(".")[0] not in _OWN_PACKAGES
    returns = function.__annotations__.get("return")
    return {
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "_nrt": is_plug_in or returns in ("Array", npt.NDArray[Any]),
        **getattr(function, "numba_options", {}),
    }


def options(**numba_options: Any) -> Callable[[F], F]:
    """Compile one function or method with further Numba options."""

    def attach(function: F) -> F:
        vars(function)["numba_options"] = numba_options
        return function

    return attach


inline = options(forceinline=True)


@cache
def _call_template(function: Callable[..., Any]) -> Any:
    """Teach Numba to type and lower a call to `function`, as it does for a jitclass method."""

    @cache
    def dispatcher() -> Any:
        return link_only(function, compiler_options(function))

    def generic(template: Any, args: Any, keywords: Any) -> Any:
        receiver = (template.this,) if hasattr(template, "this") else ()
        plain = tuple(map(types.unliteral, receiver + tuple(args)))
        call = types.Dispatcher(dispatcher()).get_call_type(template.context, plain, keywords)
        return call.as_method() if receiver else call

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = dispatcher().overloads[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

    return type("Call", (AbstractTemplate,), {"key": staticmethod(function), "generic": generic})


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        if issubclass(record.instance_class, Record) and name not in record.fields:
            method = getattr(record.instance_class, name, None)
            if inspect.isfunction(method):
                return types.BoundFunction(_call_template(method), record)
        return None
