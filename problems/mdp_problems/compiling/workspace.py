"""Scratch arrays, which a record declares once, beside their names."""

from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from .markers import Record

Maker = Callable[[dict[Any, Any]], Any]


class _Scratch(NamedTuple):
    make: Maker


def scratch(
    *shape: str | int,
    dtype: npt.DTypeLike = np.float64,
    make: Callable[..., Any] = np.empty,
    kw_only: Literal[True] = True,  # which tells type checkers that this is no default value
) -> Any:
    """A field that `allocate` fills with `make(shape, dtype)`. A length may be a size's name."""
    names = [length for length in shape if isinstance(length, str)]
    if not names:
        return _Scratch(lambda _: make(shape, dtype))
    if len(names) < len(shape):
        return _Scratch(lambda sizes: make([sizes.get(x, x) for x in shape], dtype))
    lengths = itemgetter(*names)
    return _Scratch(lambda sizes: make(lengths(sizes), dtype))


def scratch_record(cls: type, kw_only: Literal[True] = True) -> Any:
    """A field that `allocate` fills with a record of its own, from the same names."""
    return _Scratch(partial(_allocate, cls))


def allocate[T](cls: type[T], /, **given: Any) -> T:
    """A record with fresh scratch arrays, given its other fields and the sizes that it names."""
    record: T = _allocate(cls, given)
    return record


def _allocate(cls: Any, given: dict[str, Any]) -> Any:
    return tuple.__new__(cls, [make(given) for make in _makers(cls)])


@cache
def _makers(cls: Any) -> list[Maker]:
    assert issubclass(cls, Record)
    declared = {
        name: member.make
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, _Scratch)
    }
    return [declared.get(name) or itemgetter(name) for name in cls._fields]
