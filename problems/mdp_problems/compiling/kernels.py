"""Entry points into compiled code, with a disk cache that cannot go stale."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from numba._dispatcher import compute_fingerprint
from numba.core import caching, compiler_lock
from numba.core.runtime import rtsys

from .digest import digest
from .linking import WholeProgram
from .records import Record, compiler_options

P = ParamSpec("P")
R = TypeVar("R")

# A fork in the middle of another thread's compile would leave the child a lock nobody releases.
_compiling = compiler_lock.global_compiler_lock
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling._lock.acquire,
        after_in_parent=_compiling._lock.release,
        after_in_child=_compiling._lock._at_fork_reinit,
    )


class Kernel(Generic[P, R]):
    """A function that is compiled for its arguments and releases the GIL.

    Given a plain Python object, such as a plug-in's state, it runs as the Python that it is.

    Each combination of argument types has a cache entry of its own, named by a digest of all the
    code that it reaches. An edit anywhere therefore misses the cache, and neither a concurrent
    compile nor a deleted plug-in can damage another entry.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._versions: dict[object, Callable[P, R]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.version_for(*args)(*args, **kwargs)

    def version_for(
        self, *args: object, varying: int | None = None, variant: object = None
    ) -> Callable[P, R]:
        """The callable for arguments like these, compiled or loaded by the time it is returned.

        A caller may promise that only the first `varying` arguments ever differ in type, as
        long as `variant` is the same.
        """
        try:
            key = compute_fingerprint(args[:varying]), variant
        except NotImplementedError:
            return self.function
        if key not in self._versions:
            with _compiling:
                self._versions[key] = self._versions.get(key) or self._compile(args)
        return self._versions[key]

    def _compile(self, args: tuple[object, ...]) -> Callable[P, R]:
        signature = tuple(map(numba.typeof, args))
        classes = list(_record_classes(args))
        source: Any = self.function
        clone = FunctionType(source.__code__, source.__globals__, source.__name__)
        clone.__qualname__ += "_" + digest(source, repr(signature), classes)
        dispatcher = numba.njit(
            nogil=True, pipeline_class=WholeProgram, **compiler_options(source)
        )(clone)
        if all(map(_is_importable, classes)):
            with suppress(RuntimeError):  # no folder is writable
                dispatcher._cache = _QuickCache(clone)
        try:
            dispatcher.compile(signature)
        except OSError:  # a full disk loses the cache entry, not the code just compiled
            if signature not in dispatcher.overloads:
                raise
        version: Callable[P, R] = dispatcher.overloads[signature].entry_point
        return version


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads without first setting up the whole compiler, which takes longer than the load."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)


def _record_classes(values: tuple[object, ...]) -> Iterator[type]:
    for value in values:
        if isinstance(value, Record):
            yield type(value)
        if isinstance(value, tuple):
            yield from _record_classes(value)


def _is_importable(cls: type) -> bool:
    """Whether another process would find this very class, as loading its cache entry needs."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return cls.__module__ != "__main__" and found is cls
