"""Refusing at once what would otherwise swap or be killed later."""

from contextlib import suppress
from pathlib import Path

_ALWAYS_FITS = 2**27
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class TooLargeError(ValueError):
    """A request past a limit, or one that cannot fit in memory.

    Example:
        >>> import mdp, numpy as np
        >>> try:
        ...     mdp.MaxSum(np.broadcast_to(1.0, (10**7, 10**7)), k=2)
        ... except mdp.TooLargeError as error:
        ...     print(error)
        a matrix of 100,000,000,000,000 distances would need ... GB is available
    """


def require_memory(size: float, purpose: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise TooLargeError(
            f"{purpose} would need {size / 1e9:,.1f} GB of memory,"
            f" and {available / 1e9:,.1f} GB is available"
        )


def available_memory() -> int:
    """The least of what the machine, a container and `ulimit -v` leave."""
    import psutil

    process = psutil.Process()
    used, room = process.memory_info(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # the file is absent, or says "max"
        room.append(int(_CONTAINER_LIMIT.read_text()) - used.rss)
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(limit - used.vms)
    return max(0, min(room))
