"""Compiling and loading with Numba's own pipeline and cache, for versions that are not tested."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from .markers import Function, options_of

_callees: set[str] = set()
_called_by: dict[str, list[Any]] = {}  # the results of their compiles, by the caller's symbol


def fingerprint(value: object) -> object:
    """Equal only for values of one Numba type, and far quicker than `numba.typeof`."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(fingerprint, value)) if isinstance(value, tuple) else type(value)


def callee(function: Function) -> Any:
    options = options_of(function)
    _callees.add(f"{function.__module__}.{function.__qualname__}")
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)


@contextmanager
def for_callees() -> Iterator[None]:
    """Numba optimises each function alone, which is in vain, since the kernel's turn will come."""
    usual, numba.config.OPT = numba.config.OPT, 0
    try:
        yield
    finally:
        numba.config.OPT = usual


def link(context: Any, builder: Any, result: Any) -> None:
    """Only a kernel gets the code of all that it calls, or each level would compile it again.

    Among themselves, our functions make do with each other's addresses.
    """
    caller = context.fndesc
    if f"{caller.modname}.{caller.qualname}" in _callees:
        _called_by.setdefault(caller.mangled_name, []).append(result)
        return
    name = result.fndesc.mangled_name
    if name not in builder.module.globals:
        context.active_code_library.add_llvm_module(_with_callees(result))


def _with_callees(result: Any) -> Any:
    """They are local to the module, or the loader would take their unoptimised code instead."""
    whole, results = llvm.parse_assembly(result.library.get_llvm_str()), [result]
    names = {result.fndesc.mangled_name}
    for own in results:
        for called in _called_by.get(own.fndesc.mangled_name, ()):
            if called.fndesc.mangled_name not in names:
                names.add(called.fndesc.mangled_name)
                results.append(called)
                whole.link_in(llvm.parse_assembly(called.library.get_llvm_str()))
    for function in whole.functions:
        if not function.is_declaration and function.name != result.fndesc.mangled_name:
            function.linkage = llvm.Linkage.internal
    return whole


def build(function: Function, signature: Any, entry: bytes | None) -> tuple[Function, bytes | None]:
    """Load a function from a cache entry or else compile it, and return any new entry too.

    Numba's cache neither checks its files nor reads a folder that it cannot write. So it gets a
    temporary folder, and an entry holds the files of that folder.
    """
    jit = numba.njit(nogil=True, **options_of(function))
    with suppress(OSError), TemporaryDirectory() as folder:
        for name, content in pickle.loads(entry) if entry else ():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        dispatcher, usual = jit(function), numba.config.CACHE_DIR
        try:
            numba.config.CACHE_DIR = folder
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = usual
        version = dispatcher.compile(signature)
        paths = Path(folder).glob("*/*")
        files = [(str(path.relative_to(folder)), path.read_bytes()) for path in paths]
        return version, pickle.dumps(files) if dispatcher.stats.cache_misses else None
    return jit(function).compile(signature), None
