"""Telling whether stored work had the same input as a new call, by a hash of all of that input.

Stored studies hold these hashes, so a change to how they are made needs a new study format.
"""

import dis
import hashlib
import platform
import re
import reprlib
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import psutil

from mdp_problems.compiling.digest import bytecode_parts, names_read_by, with_nested
from mdp_problems.compiling.markers import is_plug_in
from mdp_problems.distances.matrix import Matrix
from mdp_problems.distances.user_function import UserMetric
from mdp_problems.distances.vectors import Vectors
from mdp_problems.problem import Problem
from mdp_solvers.core.solver import Adopted, BaseSolver
from mdp_solvers.core.tuned_file import TunedSolver, parameters_of
from mdp_solvers.running.threads import thread_count

_PLAIN = str, bytes, int, float, complex, range, slice, np.dtype, type(None), type(Ellipsis)
# Attributes that Python or we add to a class or a problem, and that change no result.
_BOOKKEEPING = {"_abc_impl", "_idle_states"}
_BRIEF = reprlib.Repr()
_BRIEF.maxother = 200


def fingerprint(*things: Any) -> str:
    """The same in every process for equal data, and for equal objects and code of the user's."""
    hasher = hashlib.sha256()
    for piece in _pieces(things, []):
        hasher.update(len(piece).to_bytes(8, "little"))
        hasher.update(piece)
    return hasher.hexdigest()[:24]


def _pieces(thing: Any, ancestors: list[int]) -> Iterator[Any]:
    """The bytes to hash. They spell out the thing's kind and all its parts."""
    if isinstance(thing, np.generic) and thing.dtype.kind in "biufU":
        thing = thing.item()
    if isinstance(thing, _PLAIN):
        yield repr(thing).encode()
    elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield f"{thing.dtype}{thing.shape}".encode()
        yield np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data
    elif id(thing) in ancestors:
        yield f"ancestor {ancestors.index(id(thing))}".encode()
    elif isinstance(thing, set | frozenset):  # whose order changes from process to process
        yield from sorted(b"".join(_pieces(member, ancestors)) for member in thing)
        yield b"set"
    else:
        ancestors.append(id(thing))
        parts = _parts(thing)
        yield f"{len(parts)} parts".encode()
        for part in parts:
            yield from _pieces(part, ancestors)
        ancestors.pop()


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, UserMetric):  # whose fields hold addresses
        return thing.identity_parts()
    if isinstance(thing, list | tuple):
        return list(thing) if type(thing) in (list, tuple) else [type(thing), *thing]
    if isinstance(thing, Mapping):
        return ["mapping", *thing.items()]
    if isinstance(thing, np.ndarray):
        return [thing.shape, *thing.ravel().tolist()]
    if isinstance(thing, pd.DataFrame):
        return [list(thing.index.names), thing.index, *thing.items()]
    if isinstance(thing, pd.Series):
        return [thing.name, list(thing.index.names), thing.index, _cells(thing)]
    if isinstance(thing, pd.Index):
        return [_cells(thing)]
    if isinstance(thing, Problem):
        return _problem_parts(thing)
    if isinstance(thing, ModuleType):
        return [thing.__name__, _members(thing)] if _is_users(thing) else [thing.__name__]
    if isinstance(thing, CodeType):
        return bytecode_parts(thing)
    if isinstance(thing, type | FunctionType):
        return _code_parts(thing)
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if hasattr(thing, "__wrapped__"):  # by Numba, a cache, staticmethod or classmethod
        return [thing.__wrapped__]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # what cannot be pickled is unknown, so it equals nothing that is stored
        return [uuid.uuid4().hex]
    if isinstance(reduced, str):
        return [reduced]
    if isinstance(thing, Matrix | Vectors):
        del reduced[2][1]["loan"]  # it changes no result, and older stores do not have it
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _cells(column: Any) -> Any:
    cells = np.asarray(column)
    if cells.dtype == object and pd.api.types.infer_dtype(cells, skipna=False) == "string":
        return ["texts", pd.util.hash_array(cells)]  # far quicker than one at a time
    return cells


def _problem_parts(problem: Problem) -> list[Any]:
    kind = type(problem)
    if is_plug_in(kind) or kind.identity_parts is Problem.identity_parts:
        return [*Problem.identity_parts(problem), _attributes(problem)]
    return problem.identity_parts()


def _code_parts(thing: Any) -> list[Any]:
    """A library's function or class by name, and the user's by its code and all that it reads."""
    closure = [_contents(cell) for cell in getattr(thing, "__closure__", None) or ()]
    if not is_plug_in(thing):
        return [thing.__qualname__, closure]
    package = sys.modules.get((thing.__module__ or "").partition(".")[0])
    if _is_installed(package):
        return [thing.__module__, thing.__qualname__, closure]
    if isinstance(thing, type):
        members = {name: x for name, x in _attributes(thing).items() if _is_behaviour(name, x)}
        return [thing.__qualname__, thing.__bases__, members]
    names = names_read_by(thing.__code__)
    read = {name: _as_read(thing.__globals__.get(name), names) for name in names}
    own_package = thing.__globals__.get("__package__")
    imported = (x for code in with_nested(thing.__code__) for x in _imported_by(code, own_package))
    parts = [thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, read]
    return parts + [_as_read(module, names) for module in imported]


def _as_read(thing: Any, names: list[str], opened: tuple[ModuleType, ...] = ()) -> Any:
    """Reduce a module of the user's to the members that code with these names can reach."""
    if not (isinstance(thing, ModuleType) and _is_users(thing)):
        return thing
    if thing in opened:
        return thing.__name__
    members = _members(thing)
    named = {x: _as_read(members[x], names, (*opened, thing)) for x in names if x in members}
    # A module that is passed on, or searched by name, may be read anywhere.
    return named if named and "getattr" not in names else thing


def _members(module: ModuleType) -> dict[str, Any]:
    return {name: x for name, x in sorted(vars(module).items()) if not name.startswith("__")}


def _imported_by(code: CodeType, package: str | None) -> Iterator[ModuleType]:
    """The user's modules that the code imports as it runs, which it may not have done yet."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # a failed import raises later, if the run reaches it
                name = resolve_name("." * level.argval + step.argval, package)
                if _is_users(_unloaded(name.partition(".")[0])):
                    __import__(name, fromlist=members.argval)
                    yield import_module(name)


def _unloaded(name: str) -> Any:
    """A package's name and place, without the cost of importing it."""
    if name in sys.modules:
        return sys.modules[name]
    return SimpleNamespace(__name__=name, __file__=getattr(find_spec(name), "origin", None))


def _is_users(module: Any) -> bool:
    package = module.__name__.partition(".")[0]
    if _is_installed(module) or _is_installed(sys.modules.get(package)):
        return False
    definition: Any = SimpleNamespace(__module__=package)
    return is_plug_in(definition)


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None


def _attributes(thing: Any) -> dict[str, Any]:
    return {name: x for name, x in sorted(vars(thing).items()) if not _is_bookkeeping(thing, name)}


def _is_bookkeeping(thing: Any, name: str) -> bool:
    member = getattr(type(thing), name, None)
    is_our_cache = isinstance(member, cached_property) and not is_plug_in(member.func)
    return is_our_cache or name in _BOOKKEEPING


def _is_behaviour(name: str, member: Any) -> bool:
    if name in ("__init__", "__call__"):
        return isinstance(member, FunctionType) and member.__code__.co_filename != "<string>"
    return not name.startswith("__") and not isinstance(member, MemberDescriptorType)


def _is_installed(package: Any) -> bool:
    if package is None or package.__name__ in sys.stdlib_module_names - {"__main__"}:
        return package is not None
    folders = {sysconfig.get_path(name) for name in ("purelib", "platlib")}
    path = Path(getattr(package, "__file__", None) or "")
    return "site-packages" in path.parts or any(map(path.is_relative_to, folders))


def described(solver: BaseSolver) -> str:
    """Its class and parameters, for people to read."""
    if isinstance(solver, TunedSolver):
        return described(solver.solver)
    inner = solver.original if isinstance(solver, Adopted) else solver
    given = parameters_of(inner) or getattr(inner, "__dict__", {})
    settings = ", ".join(f"{name}={_shown(x)}" for name, x in given.items())
    return f"{type(inner).__name__}({settings})"


def _shown(value: Any) -> str:
    """Without addresses in memory, which differ from process to process."""
    if isinstance(value, partial):
        keywords = (f"{name}={_shown(x)}" for name, x in value.keywords.items())
        return f"{_shown(value.func)}({', '.join([*map(_shown, value.args), *keywords])})"
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    return re.sub(r" at 0x[0-9a-fA-F]+>", ">", _BRIEF.repr(value))


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("mdp-diversity", "numba", "numpy", "scipy")}
    return packages | {"python": platform.python_version()}


@cache
def machine() -> str:
    """Its processor, memory and system, and nothing that names it or its owner."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError):  # on Linux, the above is only the architecture
        found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8"))
        processor = found[1] if found else processor
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GiB"
    return f"{processor}, {thread_count(None)} cores, {memory}, {platform.system()}"
