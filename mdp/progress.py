"""A progress bar that appears only when a run turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from mdp_problems.compiling.waiting import showing_compiles

_PATIENCE = 1.0


@contextmanager
def progress_bar(
    label: str, total: float | None, enabled: bool | None
) -> Iterator[Callable[..., None]]:
    """Yield `show(done, text="")`. With `enabled` None, the bar shows only on a terminal."""
    due = time.perf_counter() + _PATIENCE
    if enabled is None:
        enabled = sys.stderr is not None and sys.stderr.isatty()
    with ExitStack() as stack:
        bar, latest, lock = None, 0.0, threading.Lock()

        def show(done: float, text: str = "") -> None:
            nonlocal bar, latest
            latest = done
            if not enabled or time.perf_counter() < due:
                return
            with lock:  # a worker that waits for the compiler calls too
                if bar is None:
                    from rich.console import Console
                    from rich.progress import Progress

                    console = Console(stderr=True)
                    bar = stack.enter_context(Progress(console=console, auto_refresh=False))
                    bar.add_task(label, total=total)
            bar.update(bar.task_ids[0], completed=done, description=f"{label} {text}", refresh=True)

        with showing_compiles(lambda seconds: show(latest, f"(compiling, {seconds:.0f} s)")):
            yield show
        if bar is not None and total is not None:
            bar.update(bar.task_ids[0], completed=total)
