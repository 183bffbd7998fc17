"""Entry points into compiled code."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numba
import numpy as np

from . import cache, interpreter
from .digest import digest
from .markers import Function, Record, is_plug_in
from .records import backend

P = ParamSpec("P")
R = TypeVar("R")

# A fork in the middle of another thread's compile would leave the child locks that nobody releases.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


class Kernel(Generic[P, R]):
    """A function that is compiled for the types of its arguments, and releases the GIL.

    A version that is in the cache is loaded. Any other runs as plain Python while the
    `interpreter` has time left, and is compiled then. Given a plain Python object, such as a
    plug-in's state, a kernel always runs as Python.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._compiled: dict[object, Function] = {}
        self._interpreted: set[object] = set()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.version_for(*args)(*args, **kwargs)

    def version_for(
        self, *args: object, varying: int | None = None, variant: object = None
    ) -> Callable[P, R]:
        """The callable for arguments like these. After `stop_interpreting`, it is ready to run.

        To save time, a caller may promise that only the first `varying` arguments ever differ in
        type, as long as `variant` is the same.
        """
        try:
            key = backend.fingerprint(args[:varying]), variant
        except NotImplementedError:
            return self.function
        if version := self._compiled.get(key):
            return version
        if not interpreter.accepts(_arrays(args)):
            version = self._version(key, args)
        elif key not in self._interpreted:
            # A plug-in compiles at once, so that code which Numba refuses fails at once.
            version = self._version(key, args, lazily=not any(map(is_plug_in, _classes(args))))
        return version or partial(self._interpret, key)

    def _interpret(self, key: object, *args: object) -> Any:
        result = interpreter.attempt(self.function, args, _arrays(args))
        return self._version(key, args)(*args) if result is interpreter.UNFINISHED else result

    def _version(self, key: object, args: tuple[object, ...], lazily: bool = False) -> Any:
        """Load the version for these arguments, or else compile it or, `lazily`, return None."""
        try:
            signature = tuple(map(numba.typeof, args))
        except ValueError:
            return self._compiled.setdefault(key, self.function)
        source: Any = self.function
        classes = _classes(args)
        name = f"{source.__name__}_{digest(source, repr(signature), classes)}"
        is_storable = all(map(_is_importable, classes))
        entry = cache.read(name) if is_storable else None
        if lazily and not entry:
            self._interpreted.add(key)
            return None
        with _compiling:
            if key not in self._compiled:
                clone = FunctionType(source.__code__, source.__globals__)
                clone.__qualname__ = name  # which keeps the versions' symbols apart
                clone.__annotations__, clone.__dict__ = source.__annotations__, source.__dict__
                self._compiled[key], new_entry = backend.build(clone, signature, entry)
                if new_entry and is_storable:
                    cache.write(name, new_entry)
        return self._compiled[key]


def _nested(values: tuple[object, ...]) -> Iterator[object]:
    for value in values:
        yield value
        if isinstance(value, tuple):
            yield from _nested(value)


def _arrays(args: tuple[object, ...]) -> list[np.ndarray]:
    return [value for value in _nested(args) if isinstance(value, np.ndarray)]


def _classes(args: tuple[object, ...]) -> list[type]:
    return [type(value) for value in _nested(args) if isinstance(value, Record)]


def _is_importable(cls: type) -> bool:
    """Whether another process would find this very class, as loading its cache entry needs."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return cls.__module__ != "__main__" and found is cls
