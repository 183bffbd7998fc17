"""A test of whether weights, with shifts on their diagonal, are of negative type."""

import numpy as np

from mdp_problems.compiling import jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.intrinsics import lanes, summed
from mdp_problems.distances.metric import vectorised
from mdp_problems.distances.reader import Distances

from ...core.run import Run


@jitable
def is_negative_type(
    rows: Distances, offset: float, shifts: Array, factor: Array, run: Run
) -> bool:
    """Whether x'Wx < 0 for all x ≠ 0 with Σx = 0. False too if the run is stopped.

    That is so if G[i, j] = W[i, 0] + W[0, j] − W[i, j] − W[0, 0], for i, j > 0, is positive
    definite (Schoenberg 1935), which it is if it has a Cholesky `factor`.
    """
    for one in range(1, len(shifts)):
        if run.stopped():
            return False
        first, row = rows.row(0), rows.row(one)
        common = (np.float64(first[one]) - offset) - shifts[0]
        for other in range(1, one):
            entry = common + (np.float64(first[other]) - np.float64(row[other]))
            known = _dot(factor[one, 1:other], factor[other, 1:other])
            factor[one, other] = (entry - known) / factor[other, other]
        entry = common + (np.float64(first[one]) - offset) - shifts[one]
        pivot = entry - _dot(factor[one, 1:one], factor[one, 1:one])
        if not pivot > 0:
            return False
        factor[one, one] = np.sqrt(pivot)
    return True


@jitable
@vectorised
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for index in lanes(len(one)):
        total += one[index] * other[index]
    return summed(total)
