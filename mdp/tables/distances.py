"""Distance matrices from the other forms that they come in."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.checks import as_list, numeric_array
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory

from .columns import Table, matching
from .frames import Frame, as_frame
from .ids import numbered


def from_pairs(pairs: Frame) -> pd.DataFrame:
    """The distance matrix of a table of two ids and a distance, labelled with the ids.

    Every pair must be there, in either order or in both.

    >>> import mdp, pandas as pd
    >>> pairs = pd.DataFrame({"a": ["x", "x", "y"], "b": ["y", "z", "z"], "distance": [1, 5, 2]})
    >>> matrix = mdp.from_pairs(pairs)
    >>> matrix.index[mdp.solve(mdp.MaxSum(matrix, 2)).selected].sort_values().tolist()
    ['x', 'z']
    """
    frame = as_frame("pairs", pairs)
    if frame.shape[1] != 3 or matching(frame.columns, "similarity", {}):
        raise ValueError(f"pairs need two ids and a distance, not the columns {list(frame)[:9]}")
    named = matching(frame.columns, "distance", {}) or frame.columns[2:].tolist()
    one, other = frame.columns.drop(named[:1])
    table = Table("pairs", frame, {"user": one, "item": other, "distance": named[0]})
    codes, ids = numbered(pd.concat([table.complete("user"), table.complete("item")]))
    (rows, columns), distances = codes.reshape(2, -1), table.numbers("distance")
    matrix = symmetric_matrix(len(ids), (rows, columns), distances, absent=np.nan)
    repeats = np.flatnonzero(matrix[rows, columns] != distances)
    for fault, places in (
        ("two distances", np.column_stack([rows[repeats], columns[repeats]])),
        ("no distance", np.argwhere(np.isnan(matrix))),
    ):
        if len(places):
            raise ValueError(
                "the pair {!r} and {!r} has {}".format(*ids[places[0]].tolist(), fault)
            )
    return pd.DataFrame(matrix, ids, ids, copy=False)


def from_lower_triangle(distances: Any) -> Array:
    """The distance matrix of d(1,0), d(2,0), d(2,1), d(3,0) and so on, flat or in rows.

    That is RDKit's and PHYLIP's order. SciPy's `pdist` has another, which problems take as it is.

    >>> import mdp
    >>> mdp.from_lower_triangle([1, 5, 2]).tolist()
    [[0.0, 1.0, 5.0], [1.0, 0.0, 2.0], [5.0, 2.0, 0.0]]
    """
    if len(distances) and np.ndim(next(iter(distances))):
        distances = np.concatenate(as_list(distances))
    flat = numeric_array("distances", distances)
    n = round((1 + (1 + 8 * len(flat)) ** 0.5) / 2)
    if n * (n - 1) // 2 != len(flat):
        raise ValueError(f"{len(flat)} distances are not those of all pairs of any n items")
    return from_triangle(flat, n)


def from_triangle(flat: Array, n: int, is_upper: bool = False, has_diagonal: bool = False) -> Array:
    """The distance matrix of a triangle that is listed row by row."""
    below = np.tri(n, k=0 if has_diagonal else -1, dtype=bool)
    return symmetric_matrix(n, below.T if is_upper else below, flat)


def symmetric_matrix(n: int, places: Any, distances: Array, absent: float = 0.0) -> Array:
    """A matrix with the distances at their places, and at the mirrored ones that have none.

    Args:
        places: A mask, or a tuple of rows and columns.
        absent: For the pairs that are not given. On the diagonal they are 0.
    """
    require_memory(8 * n * n, f"a matrix of {n:,} items")
    matrix = np.full((n, n), absent) if absent else np.zeros((n, n))  # zeros are allocated lazily
    np.fill_diagonal(matrix, 0)
    matrix.T[places] = distances
    matrix[places] = distances  # last, so that a pair whose two orders differ keeps both
    return matrix
