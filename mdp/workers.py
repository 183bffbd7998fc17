"""Where tasks run: in the calling thread, in other threads, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    """Tasks run in the calling thread."""

    def share(self, value: Any) -> Any:
        """A handle for `map` on a value that many tasks need, which then travels only once."""
        return value

    def map(self, function: Callable[[Any, T], R], shared: Any, tasks: Iterable[T]) -> Iterator[R]:
        """`function(value, task)` for each task in order, with few tasks drawn ahead."""
        return (function(shared, task) for task in tasks)


class _Pool(Workers):
    def __init__(self, submit: Callable[..., Any], count: int) -> None:
        self.submit, self.count = submit, count

    def map(self, function: Callable[[Any, T], R], shared: Any, tasks: Iterable[T]) -> Iterator[R]:
        pending: deque[Any] = deque()
        for task in tasks:
            pending.append(self.submit(partial(_call, function, task), shared))
            if len(pending) >= 2 * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _Cluster(_Pool):
    def __init__(self, client: Any) -> None:
        super().__init__(partial(client.submit, pure=False), sum(client.nthreads().values()) or 1)
        self.client = client

    def share(self, value: Any) -> Any:
        # As a task's result: unlike scattered data, that is made again if its worker dies.
        return self.submit(partial(_same, value))


def _call(function: Callable[[Any, T], R], task: T, value: Any) -> R:
    return function(value, task)


def _same(value: T) -> T:
    return value


@contextmanager
def open_workers(scheduler: Any, threads: int | None = None) -> Iterator[Workers]:
    """A cluster, by its address or a client; else some threads; else the calling one.

    No thread outlives the block, so a later fork is safe.
    """
    with ExitStack() as stack:
        if isinstance(scheduler, Workers):
            yield scheduler
        elif scheduler is not None:
            yield _Cluster(_connect(scheduler, stack))
        elif threads is not None:
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield _Pool(pool.submit, threads)
        else:
            yield Workers()


def _connect(scheduler: Any, stack: ExitStack) -> Any:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'mdp-diversity[dask]'") from None
    # Data is in the tasks on purpose, so that it survives a worker.
    stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
    if isinstance(scheduler, Client):
        return scheduler
    return stack.enter_context(Client(scheduler, set_as_default=False))
