"""Compiling and loading through Numba's public interface, for versions that are not tested."""

import pickle
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numba
import numpy as np

from .markers import Function, options_of


def fingerprint(value: object) -> object:
    """Equal only for values of one Numba type, and far quicker than `numba.typeof`."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(fingerprint, value)) if isinstance(value, tuple) else type(value)


def callee(function: Function) -> Any:
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options_of(function))(function)


def link(context: Any, result: Any) -> None:
    context.add_linking_libs([result.library])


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
