"""Telling distances from vectors, by the shape and the numbers of a table."""

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array

from ..columns import matching
from ..frames import as_text, is_text, matches
from ..numbers import NUMBER

_ROUNDING = 1e-5  # a share of the largest distance that covers float32's errors in 1 − X·Xᵀ


def holds_distances(array: Array, name: str) -> bool:
    """Whether it is a distance matrix. If it could also be vectors, that is an error."""
    if array.ndim == 1:
        raise ValueError(
            f"{name} could be condensed distances or points on a line; give --matrix for"
            " SciPy's order, --lower-triangle for RDKit's, or --metric for points"
        )
    if array.ndim != 2:
        return False
    n, longer = sorted(array.shape)
    if n == longer and not _has_zero_diagonal(array):
        raise ValueError(
            f"{name} is square, but its diagonal is not zero; give --matrix, or --metric for"
            " vectors"
        )
    if 2 < n < longer <= n + 2 and (is_matrix(array[:n, :n]) or is_matrix(array[-n:, -n:])):
        raise ValueError(
            f"{name} is a distance matrix of {n} items with a further row or column, such as"
            " totals or ids; remove that or name it with --id-column, or give --metric"
        )
    return bool(n == longer)


def is_matrix(array: Array) -> bool:
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not _has_zero_diagonal(array):
        return False
    return bool(np.allclose(array, array.T, rtol=0, atol=_ROUNDING * np.abs(array).max()))


def _has_zero_diagonal(array: Array) -> bool:
    diagonal = np.abs(np.diagonal(array)).max(initial=0)
    return bool(not diagonal or diagonal <= _ROUNDING * np.abs(array).max())


def lists_pairs(frame: pd.DataFrame, name: str) -> bool:
    """Whether the first two of three columns name the same items."""
    if frame.shape[1] != 3 or len(frame) < 3:
        return False
    one, other = (as_text(frame.iloc[:, column]) for column in (0, 1))
    ids, others = set(one.unique().to_pylist()), set(other.unique().to_pylist())
    n = len(ids | others)
    if len(ids & others) < max(1, n / 2 - 1) or n > len(frame):
        return False
    is_named = any(matching(frame.columns[2:], role, {}) for role in ("distance", "similarity"))
    if is_named or not matches(one, NUMBER).any():
        return True
    if matches(one, r"\d+").all() and len(frame) in (n * (n - 1) // 2, n * (n - 1), n * n):
        if frame.duplicated(list(frame.columns[:2])).any():
            return False
        raise ValueError(
            f"{name} could list pairs with their distances, or points; give --pairs or --metric"
        )
    return False


def with_both_triangles(cells: pd.DataFrame) -> pd.DataFrame:
    """A square of text in which one triangle is blank, with that filled in from the other."""
    n = len(cells)
    if cells.shape[1] != n or n < 3 or not is_text(cells.iloc[:, 0]):
        return cells
    texts = cells.to_numpy(object)
    blank, below = texts == "", np.tri(n, k=-1, dtype=bool)
    if not (blank[below].all() or blank.T[below].all()):
        return cells
    filled = np.where(blank, np.where(np.eye(n, dtype=bool), "0", texts.T), texts)
    return pd.DataFrame(filled, cells.index, cells.columns)
