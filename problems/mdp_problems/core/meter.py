"""Work, counted in rough nanoseconds, so that a limit on it gives the same answer everywhere."""

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array, for_kernel
from ..compiling.intrinsics import read_shared

UNMETERED = 2**62
NEVER_STOPPED = for_kernel([0], np.int64)


@compiled
class Meter:
    """What the searches for a permitted subset or a layout have done on the open list.

    Those are NP-hard, so the size of a list does not tell how long they take.
    """

    done: Array  # one cell
    most: Array  # one cell
    stop_flag: Array  # one cell, which another thread sets

    @inline
    def reset(self) -> None:
        self.done[0] = 0

    @inline
    def charge(self, nanoseconds: int) -> None:
        self.done[0] += nanoseconds

    @inline
    def is_over(self, other_work: int) -> bool:
        """Whether the work must end: the flag is set, or it has come to more than the most."""
        return read_shared(self.stop_flag) != 0 or bool(self.done[0] + other_work > self.most[0])


def new_meter(most: int = UNMETERED, stop_flag: Array = NEVER_STOPPED) -> Meter:
    """`stop_flag` is read-only."""
    return Meter(np.zeros(1, np.int64), np.array([most], np.int64), stop_flag)
