"""Waiting for the compiler without going deaf.

An exception from a signal, such as Ctrl-C, is lost if it lands in one of LLVM's callbacks or in
Numba's search for an overload. So a compile has a thread of its own, and the caller only waits.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from numba.core import event

T = TypeVar("T")
_TICK = 0.1  # seconds


class _ThisThread(threading.local):
    waited = 0.0  # seconds, for kernels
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


def in_background(work: Callable[[], T]) -> T:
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
        while not wait([outcome], _TICK).done:
            if _this_thread.is_unwanted and _this_thread.is_unwanted.is_set():
                raise CancelledError
    finally:
        brake.is_on = True
    brake.thread.join()
    return outcome.result()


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
