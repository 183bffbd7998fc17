"""Scratch arrays, which a record declares once, beside their names."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt


class _Scratch(NamedTuple):
    make: Callable[..., Any]  # or a record's class
    shape: tuple[str | int, ...] = ()
    dtype: npt.DTypeLike | None = None


def scratch(
    *shape: str | int,
    dtype: npt.DTypeLike = np.float64,
    make: Callable[..., Any] = np.empty,
    kw_only: Literal[True] = True,  # which tells type checkers that this is no default value
) -> Any:
    """A field that `allocate` fills with `make(shape, dtype)`. A length may be a size's name."""
    return _Scratch(make, shape, np.dtype(dtype))


def scratch_record(cls: type, kw_only: Literal[True] = True) -> Any:
    """A field that `allocate` fills with a record of its own, from the same names."""
    return _Scratch(cls)


def allocate[T](cls: type[T], /, **given: Any) -> T:
    """A record with fresh scratch arrays, given its other fields and the sizes that it names."""
    record: T = _factory(cls)(given)  # type: ignore[arg-type]
    return record


@cache
def _factory(cls: Any) -> Callable[[dict[str, Any]], Any]:
    """One expression for all fields, as a call for each would take a tenth of a small search."""
    declared = {name: x for base in reversed(cls.__mro__) for name, x in _declared_in(base)}
    scope, fields = {"new": tuple.__new__, "cls": cls}, []
    for name in cls._fields:
        if name not in declared:
            fields.append(f"given[{name!r}]")
            continue
        make, shape, scope[f"{name}_dtype"] = declared[name]
        scope[f"make_{name}"] = make if shape else _factory(make)
        lengths = ", ".join(f"given[{x!r}]" if isinstance(x, str) else str(x) for x in shape)
        fields.append(f"make_{name}(({lengths}), {name}_dtype)" if shape else f"make_{name}(given)")
    return eval(f"lambda given: new(cls, ({', '.join(fields)},))", scope)  # type: ignore[no-any-return]


def _declared_in(cls: type) -> list[tuple[str, _Scratch]]:
    return [(name, member) for name, member in vars(cls).items() if isinstance(member, _Scratch)]
