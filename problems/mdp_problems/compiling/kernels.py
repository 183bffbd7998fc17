"""Entry points into compiled code."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType

import numba

from . import cache, interpreter
from .backend import backend
from .digest import digest
from .markers import Function, Record, is_plug_in, within
from .pointers import type_of
from .scalars import with_quick_builtins
from .waiting import in_background, off_the_clock

# A fork in the middle of another thread's compile would leave the child locks that nobody releases.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


# The versions that have run as plain Python.
_uncompiled: list[Callable[[], object]] = []


class Kernel[**P, R]:
    """A function that is compiled for the types of its arguments, and releases the GIL.

    A version that is in the cache is loaded. Any other runs as plain Python while the
    `interpreter` has time left, and is compiled then. Given a plain Python object, such as a
    plug-in's state, a kernel always runs as Python.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._compiled: dict[object, Function] = {}
        self._interpreted: dict[object, Function] = {}
        self._by_name: dict[str, Function] = {}  # several keys may stand for the same types

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.version_for(*args)(*args, **kwargs)

    def version_for(
        self,
        *args: object,
        varying: int | None = None,
        variant: object = None,
        steps: Callable[[], int] | None = None,
    ) -> Callable[P, R]:
        """The callable for arguments like these. After `stop_interpreting`, it is ready to run.

        To save time, a caller may promise that only the first `varying` arguments ever differ in
        type, as long as `variant` is the same. `steps` tells roughly how many rounds of an inner
        loop the call will make, so that a long one is not tried as plain Python first.
        """
        try:
            key = backend.fingerprint(args[:varying]), variant
        except NotImplementedError:
            return self.function
        if version := self._compiled.get(key):
            return version
        with off_the_clock():
            return self._new_version(key, args, steps and steps())

    def _new_version(self, key: object, args: tuple[object, ...], steps: int | None) -> Function:
        classes = [type(record) for record in within(args, Record)]
        # A plug-in compiles at once, so that code which Numba refuses fails at once.
        may_interpret = interpreter.accepts(args, steps) and not any(map(is_plug_in, classes))
        if numba.config.DISABLE_JIT:
            return self._compiled.setdefault(key, interpreter.never_compiled(self.function))
        if may_interpret and key in self._interpreted:
            return self._interpreted[key]
        try:
            signature = tuple(map(type_of, args))
        except ValueError:  # a plain Python object, which only the public fingerprint lets through
            return self._compiled.setdefault(key, self.function)
        name = f"{self.function.__name__}_{digest(self.function, repr(signature), classes)}"
        if name in self._by_name:
            return self._compiled.setdefault(key, self._by_name[name])
        build = partial(self._build, key, name, signature, classes)
        interpreted = interpreter.Interpreted(self.function, name, build)
        if may_interpret and not cache.read(name) and not interpreted.has_had_its_time():
            _uncompiled.append(build)
            return self._interpreted.setdefault(key, interpreted)
        return build()

    def _build(self, key: object, name: str, signature: object, classes: list[type]) -> Function:
        is_cacheable = all(map(_is_importable, classes))
        entry = cache.read(name) if is_cacheable else None

        def build() -> Function:
            with _compiling:
                if name not in self._by_name:
                    version, new_entry = backend.build(self._named(name), signature, entry)
                    self._by_name[name] = version
                    if new_entry and is_cacheable:
                        cache.write(name, new_entry)
            return self._compiled.setdefault(key, self._by_name[name])

        with off_the_clock():
            if entry:
                return build()
            version = build() if any(map(_is_being_imported, classes)) else in_background(build)
            if len(classes) > 1:  # a search, beside which the helpers take a moment
                _finish_compiling()
        return version

    def _named(self, name: str) -> Function:
        """A copy of the function under a name that keeps the versions' symbols apart."""
        source = self.function
        clone = FunctionType(source.__code__, source.__globals__)
        clone.__qualname__ = name
        clone.__annotations__, clone.__dict__ = source.__annotations__, source.__dict__
        return with_quick_builtins(clone)


def _finish_compiling() -> None:
    """Compile what has been interpreted, so that the job's next run is all compiled code."""
    interpreter.stop_interpreting()
    with suppress(IndexError):
        while True:
            _uncompiled.pop()()


def _is_being_imported(cls: type) -> bool:
    """Another thread that pickles such a class would wait for the import, which waits for it."""
    specification = getattr(sys.modules.get(cls.__module__), "__spec__", None)
    return bool(getattr(specification, "_initializing", False))


def _is_importable(cls: type) -> bool:
    """Whether another process would find this very class, as loading its cache entry needs."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return cls.__module__ != "__main__" and found is cls
