"""Running tasks elsewhere while the calling thread keeps the time and hears Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from mdp_problems.checks import whole_number
from mdp_problems.compiling.waiting import give_up_compiling_on

from ..core.budget import SearchBudget

TICK = 0.1  # seconds


def thread_count(threads: int | None) -> int:
    """As asked, or else the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads)
    return os.process_cpu_count() or 1


class Workers:
    """Tasks run in the calling thread."""

    def share(self, value: Any) -> Any:
        """A handle for `map` on a value that many tasks need, which then travels only once."""
        return value

    def map[T, R](
        self, function: Callable[[Any, T], R], shared: Any, tasks: Iterable[T]
    ) -> Iterator[R]:
        """`function(value, task)` for each task in order, with few tasks drawn ahead."""
        return (function(shared, task) for task in tasks)


class Pool(Workers):
    """Tasks run through an executor's `submit`, on `count` threads."""

    def __init__(self, submit: Callable[..., Any], count: int) -> None:
        self.submit, self.count = submit, count
        self.on_wait: Callable[[], float] = lambda: TICK  # it returns how long to wait next

    def wait_for(self, future: Any) -> None:
        wait([future], self.on_wait())

    def map[T, R](
        self, function: Callable[[Any, T], R], shared: Any, tasks: Iterable[T]
    ) -> Iterator[R]:
        pending: deque[Any] = deque()
        calls = (partial(_call, function, task) for task in tasks)
        while True:
            for call in islice(calls, max(0, 2 * self.count - len(pending))):
                pending.append(self.submit(call, shared))
            if not pending:
                return
            self.wait_for(pending[0])
            if pending[0].done():
                yield pending.popleft().result()


def _call[T, R](function: Callable[[Any, T], R], task: T, value: Any) -> R:
    return function(value, task)


@contextmanager
def open_threads(count: int) -> Iterator[Pool]:
    """No thread outlives the block, so a later fork is safe."""
    is_over = threading.Event()
    executor = ThreadPoolExecutor(count, initializer=give_up_compiling_on, initargs=(is_over,))
    try:
        yield Pool(executor.submit, count)
    finally:
        is_over.set()
        executor.shutdown(cancel_futures=True)


def supervise(
    tasks: Iterable[Callable[[], object]],
    threads: int,
    budget: SearchBudget,
    on_tick: Callable[[], object] = lambda: None,
    may_stop: Callable[[], bool] = lambda: True,
) -> None:
    """Run tasks in threads, and set the budget's flag at its deadline, an error or Ctrl-C.

    The deadline waits for up to a tick until `may_stop`.
    """
    started = last_tick = budget.clock()
    deadline = started + (float("inf") if budget.seconds is None else budget.seconds)

    def on_wait() -> float:
        nonlocal last_tick
        if (now := budget.clock()) >= last_tick + TICK:
            last_tick = now
            on_tick()
        if now >= deadline and (may_stop() or now >= deadline + TICK):
            budget.stop()
        return TICK if budget.stop_flag[0] else min(max(deadline - now, TICK / 100), TICK)

    def run(_: None, task: Callable[[], object]) -> None:
        try:
            task()
        except BaseException:
            budget.stop()
            raise

    with open_threads(threads) as pool:
        pool.on_wait = on_wait
        try:
            deque(pool.map(run, None, tasks), maxlen=0)
        finally:
            budget.stop()
