"""Waiting for the compiler without going deaf.

An exception from a signal, such as Ctrl-C, is lost if it lands in one of LLVM's callbacks or in
Numba's search for an overload. So a compile has a thread of its own, and the caller only waits.
"""

import gc
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from typing import Any

from numba.core import event

_TICK, _PAUSE, _PATIENCE = 0.1, 1.0, 2.0  # seconds; after the last, a terminal is told
_displays: list[Callable[[float], object]] = []


class _ThisThread(threading.local):
    waited = 0.0  # seconds, for kernels
    first_began = last_ended = -math.inf  # of its latest run of compiles
    is_unwanted: threading.Event | None = None


_this_thread = _ThisThread()


def working_clock() -> float:
    """A clock in seconds that stands still while this thread compiles or loads a kernel."""
    return time.perf_counter() - _this_thread.waited


@contextmanager
def off_the_clock() -> Iterator[None]:
    reading = working_clock()
    try:
        yield
    finally:
        _this_thread.waited = time.perf_counter() - reading


def give_up_compiling_on(is_unwanted: threading.Event) -> None:
    """For a worker thread, which hears no signal itself."""
    _this_thread.is_unwanted = is_unwanted


@contextmanager
def showing_compiles(show: Callable[[float], object]) -> Iterator[None]:
    """Let a progress bar say for how many seconds we have compiled, in place of our own line."""
    _displays.append(show)
    try:
        yield
    finally:
        _displays.remove(show)


def in_background[T](work: Callable[[], T]) -> T:
    """If the wait ends by an exception, the compile ends before its next function."""
    outcome: Future[T] = Future()
    brake = _Brake()

    def run() -> None:
        try:
            with _without_collecting(), event.install_listener("numba:compile", brake):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    brake.thread = threading.Thread(target=run, name="mdp compiler")
    try:
        brake.thread.start()
        _wait_for(outcome)
    finally:
        brake.is_on = True
    brake.thread.join()
    return outcome.result()


def _wait_for(outcome: Future[Any]) -> None:
    """Compiles that follow each other count as one, since that is how they are felt."""
    own, line = _this_thread, ""
    if time.perf_counter() - own.last_ended > _PAUSE:
        own.first_began = time.perf_counter()
    try:
        while not wait([outcome], _TICK).done:
            if own.is_unwanted and own.is_unwanted.is_set():
                raise CancelledError
            if (seconds := time.perf_counter() - own.first_began) < _PATIENCE:
                continue
            if _displays:
                _displays[-1](seconds)
            elif sys.stderr is not None and sys.stderr.isatty():
                line = f"mdp: compiling for this machine, {seconds:.0f} s"
                print(line, end="\r", file=sys.stderr, flush=True)
    finally:
        own.last_ended = time.perf_counter()
        if line:
            print(" " * len(line), end="\r", file=sys.stderr, flush=True)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A compile makes millions of objects and frees few, so collecting would take a fifth of it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            if not gc.get_freeze_count():  # this makes them all old, without a look at any
                gc.freeze()
                gc.unfreeze()
            gc.enable()


class _Abandoned(BaseException):
    """Numba would take an `Exception` for a fault in the code, and remember that."""


class _Brake(event.Listener):  # type: ignore[misc]
    thread: threading.Thread
    is_on = False

    def on_start(self, _: Any) -> None:
        if self.is_on and threading.current_thread() is self.thread:
            raise _Abandoned

    def on_end(self, _: Any) -> None:
        pass
