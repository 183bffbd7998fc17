"""Where tasks run: in the calling thread, in other threads, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from mdp_solvers.running.threads import TICK, Pool, Workers, open_threads


class _Cluster(Pool):
    def __init__(self, client: Any) -> None:
        super().__init__(partial(client.submit, pure=False), 1)
        self.client = client
        self.count_threads()

    def count_threads(self) -> None:
        self.count = sum(self.client.nthreads().values()) or 1

    def wait_for(self, future: Any) -> None:
        with suppress(TimeoutError):
            future.exception(TICK)
        self.count_threads()  # workers come and go

    def share(self, value: Any) -> Any:
        # Unlike scattered data, a task's result is made again if its worker dies.
        return self.submit(partial(_same, value))


def _same[T](value: T) -> T:
    return value


@contextmanager
def open_workers(scheduler: Any, threads: int | None = None) -> Iterator[Workers]:
    """Run tasks on the scheduler's cluster, else in `threads` threads, else in the caller's."""
    with ExitStack() as stack:
        if scheduler is not None:
            yield _Cluster(_connect(scheduler, stack))
        elif threads is not None:
            yield stack.enter_context(open_threads(threads))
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
