"""The time for deciding whether rules can be met, and for easing them."""

from ..compiling import working_clock
from ..compiling.arrays import Array, for_kernel
from ..core.meter import NEVER_STOPPED, Meter, new_meter

QUICK_SECONDS, USUAL_SECONDS = 0.25, 20.0
_LEAST_WORK = 200_000  # nanoseconds: a quick search gets these however late it is


class OutOfTimeError(Exception):
    """It is no TimeoutError, so that catching it lets a caller's own pass."""


class Deadline:
    """After so many seconds without compiling, or as soon as the flag is set."""

    def __init__(
        self, seconds: float | None = None, stop_flag: Array = NEVER_STOPPED, spent: float = 0.0
    ) -> None:
        self.seconds = USUAL_SECONDS if seconds is None else seconds
        self.stop_flag, self.started = stop_flag, working_clock() - spent

    def spent(self) -> float:
        return working_clock() - self.started

    def left(self) -> float:
        return 0.0 if self.stop_flag[0] else max(self.seconds - self.spent(), 0.0)

    def within(self, seconds: float) -> Deadline:
        """The earlier of this one and so many seconds from now."""
        return Deadline(min(self.left(), seconds), self.stop_flag)

    def meter(self) -> Meter:
        """For a quick search of each list."""
        work = int(1e9 * min(self.left(), QUICK_SECONDS))
        return new_meter(max(work, _LEAST_WORK), for_kernel(self.stop_flag))
