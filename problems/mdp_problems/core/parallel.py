"""Short tasks on several threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import call


def in_threads[T](tasks: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    """Their results in order. Few tasks are drawn ahead, so Ctrl-C is soon heard."""
    if threads == 1:
        yield from map(call, tasks)
        return
    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(call, tasks, buffersize=4 * threads)
