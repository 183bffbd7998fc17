"""Short tasks on several threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from operator import call
from typing import Any

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


def in_threads[T](tasks: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    """Their results in order. Few tasks are drawn ahead, so Ctrl-C is soon heard."""
    with serial_products():
        if threads == 1:
            yield from map(call, tasks)
            return
        with ThreadPoolExecutor(threads) as executor:
            yield from executor.map(call, tasks, buffersize=4 * threads)


@contextmanager
def serial_products() -> Iterator[None]:
    """Hold back NumPy's own threads. They could change its rounding, and crawl on a busy machine.

    The limit is on the whole process, so the last block to end lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
