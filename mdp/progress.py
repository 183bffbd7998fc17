"""A progress bar that appears only when a run turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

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
        bar = None

        def show(done: float, text: str = "") -> None:
            nonlocal bar
            if not enabled or time.perf_counter() < due:
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(
                    Progress(console=Console(stderr=True), auto_refresh=False)
                )
                bar.add_task(label, total=total)
            bar.update(bar.task_ids[0], completed=done, description=f"{label} {text}", refresh=True)

        yield show
        if bar is not None and total is not None:
            bar.update(bar.task_ids[0], completed=total)
