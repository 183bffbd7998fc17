"""The largest entries in each row of a sparse product, without the product ever being held."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from mdp_problems.compiling import Kernel, jitable
from mdp_problems.compiling.arrays import Array, keep_highest
from mdp_problems.compiling.sparse import Rows, rows_of
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.running.threads import supervise

NOTHING = -1
_BLOCK = 512  # rows


def top_products(
    left: csr_array, right: csr_array, skipped: csr_array, count: int, threads: int
) -> tuple[Array, Array]:
    """For each row of `left @ right`, the columns and values of its `count` highest entries.

    No entry may be negative. Columns stored in `skipped` are passed over. A row with too few
    positive entries is filled up with its zeros, in column order, and then with `NOTHING`.
    """
    rows, width = left.shape[0], right.shape[1]
    columns, values = np.full((rows, count), NOTHING), np.zeros((rows, count))
    matrices = rows_of(left), rows_of(right), rows_of(skipped)

    def work(start: int) -> None:
        block = slice(start, start + _BLOCK)
        sums, touched = np.zeros(width), np.empty(width + 1, np.uint32)
        _fill_block(*matrices, start, columns[block], values[block], sums, touched)

    supervise([partial(work, start) for start in range(0, rows, _BLOCK)], threads, SearchBudget())
    return columns, values


@Kernel
def _fill_block(
    left: Rows,
    right: Rows,
    skipped: Rows,
    start: int,
    columns: Array,
    values: Array,
    sums: Array,
    touched: Array,
) -> None:
    for index in range(len(columns)):
        row, top, found = start + index, columns[index], 0
        reached = _add_row(left, right, row, sums, touched)
        for column in skipped.columns_of(row):
            sums[column] = -1
        for column in touched[:reached]:
            if sums[column] > 0:
                found = keep_highest(top, found, column, sums)
        for spare in range(len(sums)):
            if found == len(top):
                break
            top[found] = spare if sums[spare] == 0 else NOTHING
            found += sums[spare] == 0
        for place in range(found):
            values[index, place] = sums[top[place]]
        for column in touched[:reached]:
            sums[column] = 0
        for column in skipped.columns_of(row):
            sums[column] = 0


@jitable
def _add_row(left: Rows, right: Rows, row: int, sums: Array, touched: Array) -> int:
    """Put a row of the product into `sums`, list where it may be non-zero, and count those."""
    inners, factors, work, reached = left.columns_of(row), left.values_of(row), 0, 0
    for inner in inners:
        work += right.starts[inner + 1] - right.starts[inner]
    is_sparse = work < len(sums)  # otherwise keeping track costs more than looking everywhere
    for index in range(len(inners)):
        columns, values = right.columns_of(inners[index]), right.values_of(inners[index])
        factor = factors[index]
        for entry in range(len(columns)):
            if is_sparse:
                touched[reached] = columns[entry]
                reached += sums[columns[entry]] == 0
            sums[columns[entry]] += factor * values[entry]
    if is_sparse:
        return reached
    for column in range(len(sums)):
        touched[column] = column
    return len(sums)
