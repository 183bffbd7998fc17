"""Checks on what callers pass in. Each failure is a ValueError that names the cause."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np

from .compiling.arrays import Array


class BlankItemsWarning(UserWarning):
    """Some candidates have no category or vector, or some users no history.

    Example:
        >>> import warnings, mdp
        >>> with warnings.catch_warnings(action="ignore", category=mdp.BlankItemsWarning):
        ...     mdp.diversify([3, 2, 1], 2, categories=["Drama", None, "War"]).selected
        array([0, 2])
    """


def whole_number(name: str, value: Any, least: int = 1) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def number(name: str, value: Any, least: float = -np.inf, most: float = np.inf) -> float:
    if not (type(value) is float or isinstance(value, Real)) or not least <= float(value) <= most:
        span = f" from {least:g} to {most:g}" if least > -np.inf else ""
        raise ValueError(f"{name} must be a number{span}, not {value!r}")
    return float(value)


def one_of[T](name: str, value: Any, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
    return choices[value]


def refuse_unknown(function: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            nearest = get_close_matches(name, known, 1)
            hint = f"; did you mean {nearest[0]}=?" if nearest else ""
            raise ValueError(f"{function} takes no {name}={hint}")


def as_list(values: Any) -> list[Any]:
    """Python's own values, also from an array of NumPy, pandas, Polars or Arrow."""
    if type(values) is list:
        return values
    for method in "tolist", "to_list", "to_pylist":
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def column_names(table: Any) -> list[Hashable]:
    """Of a pandas, Polars or Arrow table. An array has none."""
    return list(getattr(table, "column_names", getattr(table, "columns", ())))


def numeric_array(name: str, values: Any) -> Array:
    """`values` as an array of real numbers, in the type that they came in."""
    if type(values) is np.ndarray and values.dtype.kind in "biuf":
        return values
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill or drop them")
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype == object and array.ndim == 1:  # perhaps a column of arrays
            array = np.array(array.tolist())
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def checked_weights(weights: Any, n: int) -> Array:
    values = numeric_array("weights", weights).astype(np.float64)
    if values.shape != (n,):
        raise ValueError(f"there are {n} items, but weights has the shape {values.shape}")
    if not (is_valid := np.isfinite(values) & (values >= 0)).all():
        row = is_valid.argmin()
        raise ValueError(
            f"the weight in row {row} is {values[row]}; it must be finite, and not negative"
        )
    if not np.isfinite(values.sum()):
        raise ValueError("the weights are so large that their sum overflows; scale them down")
    return values
