"""Classes and functions that compiled code can call, and that stay ordinary Python."""

import inspect
from annotationlib import Format, get_annotations
from collections import Counter, namedtuple
from typing import dataclass_transform

from .calls import allow_calls
from .markers import Function, Record
from .workspace import scratch, scratch_record

_definitions: Counter[str] = Counter()


@dataclass_transform(frozen_default=True, field_specifiers=(scratch, scratch_record))
def compiled[T](cls: type[T]) -> type[T]:
    """Turn a class into a named tuple whose methods, inherited ones too, Numba can call.

    The annotated attributes become the fields: numbers, arrays or other compiled records.
    Methods take positional arguments only. In place of `super()`, they name a compiled base, as in
    `Base.method(self)`. Called from Python, they run as Python.

    Example:
        >>> import mdp, numpy as np
        >>> @mdp.compiled
        ... class Weights(mdp.State):
        ...     weights: np.ndarray
        ...
        ...     def value(self, items):
        ...         return self.weights[items].sum()
        >>> float(Weights(weights=np.array([1.0, 2.0, 4.0])).value(np.array([0, 2])))
        5.0
    """
    fields = dict.fromkeys(
        name
        for base in reversed(cls.__mro__)
        for name in get_annotations(base, format=Format.FORWARDREF)
    )
    # Numba tells named tuples apart by name alone, so no two may share one.
    path = f"{cls.__module__}.{cls.__qualname__}"
    _definitions[path] += 1
    unique_name = f"{path}#{_definitions[path]}"
    methods = methods_of(cls)
    namespace = {
        "__module__": cls.__module__,
        "__qualname__": cls.__qualname__,
        "__doc__": cls.__doc__,
        **methods,
    }
    # Numba cannot call a method on an empty tuple, so a record without fields gets a dummy.
    names, defaults = (fields, ()) if fields else (["unused"], [0])
    storage = namedtuple("Fields", names, defaults=defaults)  # type: ignore[misc]
    return type(unique_name, (storage, cls, Record), namespace)


def methods_of(cls: type) -> dict[str, Function]:
    """The methods that a class defines or inherits, without those of a named tuple."""
    return {
        name: member
        for base in reversed(cls.__mro__)
        if "_fields" not in vars(base)
        for name, member in vars(base).items()
        if inspect.isfunction(member) and not name.startswith("__")
    }


def jitable[F: Function](function: F) -> F:
    """Let compiled code call a function, which stays plain Python for everyone else."""
    allow_calls(function)
    return function
