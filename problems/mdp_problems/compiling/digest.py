"""A digest of everything that goes into a kernel's machine code, which names its cache entry.

An edit anywhere therefore misses the cache, and no entry can be stale.
"""

import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from inspect import iscode
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from .backend import backend
from .records import methods_of

# The digest takes the versions of these packages instead of following their code.
_TOOLCHAIN = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names} - {"__main__"}


def digest(*roots: object) -> str:
    """Hash the bytecode and constants of `roots` and of all that they refer to, in any file."""
    hasher = hashlib.sha256()
    seen: dict[int, object] = {}
    pending = [_target(), _own_source(), backend.__name__, *roots]
    while pending:
        thing = pending.pop()
        if isinstance(thing, bytes):
            hasher.update(thing + b"\0")
        elif isinstance(thing, FunctionType | type) and id(thing) in seen:
            hasher.update(thing.__qualname__.encode())
        else:
            seen[id(thing)] = thing
            pending.extend(_parts(thing))
    return hasher.hexdigest()[:20]


@cache
def _own_source() -> bytes:
    """The code of this folder, which has a part in all machine code."""
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _target() -> tuple[object, ...]:
    """The processor, and the versions and settings of the tools that compile for it."""
    config = numba.config
    features = config.CPU_FEATURES
    if features is None:
        features = llvm.get_host_cpu_features().flatten(), config.ENABLE_AVX
    processor = llvm.get_process_triple(), config.CPU_NAME or llvm.get_host_cpu_name(), features
    tools = sys.implementation.cache_tag, numba.__version__, llvm.llvm_version_info, np.__version__
    return processor, tools, config.BOUNDSCHECK, int(config.OPT)


def _parts(thing: Any) -> Iterator[object]:
    if isinstance(thing, np.ndarray):
        yield from (repr((thing.dtype, thing.shape)), thing.tobytes())
    elif isinstance(thing, tuple | list):
        yield from thing
    elif isinstance(thing, frozenset | set):
        yield from sorted(map(repr, thing))
    elif isinstance(thing, CodeType):
        yield from bytecode_parts(thing)
    elif isinstance(thing, ModuleType):
        yield thing.__name__
    elif not callable(thing):
        yield (repr(thing) if _has_stable_repr(thing) else type(thing).__name__).encode()
    elif hasattr(thing, "__wrapped__"):  # the user's own @njit, @vectorize and the like
        yield from (thing.__wrapped__, repr(getattr(thing, "targetoptions", "")))
    elif _in_toolchain(getattr(thing, "__module__", None) or "numpy"):
        yield getattr(thing, "__name__", type(thing).__name__)
    elif isinstance(thing, type):
        # An entry holds a pickle that names the class, so it is of no use once that has moved.
        yield from (thing.__module__, thing.__qualname__, *methods_of(thing).values())
        yield [member.value for member in getattr(thing, "__members__", {}).values()]  # enums
    elif isinstance(thing, FunctionType):
        yield from (thing.__code__, thing.__defaults__, *vars(thing).values())
        yield [cell.cell_contents for cell in thing.__closure__ or ()]
        yield from _referenced(thing.__globals__, names_read_by(thing.__code__), set())


def _has_stable_repr(thing: object) -> bool:
    plain = (str, int, float, complex, np.generic, np.dtype, type(None))
    if isinstance(thing, dict):
        return all(isinstance(value, plain) for value in thing.values())
    return isinstance(thing, plain)


def _in_toolchain(module: str) -> bool:
    return module.partition(".")[0] in _TOOLCHAIN


def bytecode_parts(code: CodeType) -> list[Any]:
    """What decides its behaviour. Its file and line numbers do not."""
    return [code.co_code, code.co_names, code.co_consts]


def with_nested(code: CodeType) -> list[CodeType]:
    """The code, and that of every function and class defined in it."""
    return [code, *(x for inner in code.co_consts if iscode(inner) for x in with_nested(inner))]


def names_read_by(code: CodeType) -> list[str]:
    return [name for part in with_nested(code) for name in part.co_names]


def _referenced(scope: dict[str, Any], names: list[str], opened: set[str]) -> Iterator[object]:
    """The values of `names` in a scope and, for `module.name`, in the modules found there."""
    for value in (scope[name] for name in names if name in scope):
        yield value
        unopened = isinstance(value, ModuleType) and value.__name__ not in opened
        if unopened and not _in_toolchain(value.__name__):
            opened.add(value.__name__)
            yield from _referenced(vars(value), names, opened)
