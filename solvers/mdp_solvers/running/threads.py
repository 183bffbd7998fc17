"""Running compiled work in threads while the calling thread keeps the time and hears Ctrl-C."""

import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from mdp_problems.compiling.checks import whole_number

from ..core.budget import Budget

_TICK = 0.1


def thread_count(threads: int | None) -> int:
    """As asked, or else the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def supervise(
    tasks: Iterable[Callable[[], object]],
    threads: int,
    budget: Budget,
    on_tick: Callable[[], object] | None = None,
) -> None:
    """Run tasks until they end or time is up. No thread outlives the call, so a fork is safe."""
    deadline = time.perf_counter() + (float("inf") if budget.seconds is None else budget.seconds)
    pool = ThreadPoolExecutor(threads)
    try:
        pending = {pool.submit(task) for task in tasks}
        while pending and (left := deadline - time.perf_counter()) > 0:
            done, pending = wait(pending, min(left, _TICK), FIRST_EXCEPTION)
            for future in done:
                future.result()
            if on_tick and pending:
                on_tick()
    finally:
        budget.stop()
        pool.shutdown(cancel_futures=True)
    for future in pending:
        if not future.cancelled():
            future.result()
