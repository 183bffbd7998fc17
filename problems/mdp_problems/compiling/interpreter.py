"""Running kernels as plain Python, until that has taken so long that compiling them pays."""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from . import cache
from .markers import Function, within

Arguments = tuple[object, ...]

_MOST_STEPS = 100_000  # of a call; more would not be done in time
_MOST_CELLS = 5_000_000  # in the arrays that a call may change, which are copied first
_NOTICEABLE = 0.05  # seconds
_OVERFLOWS = FloatingPointError, OverflowError, ZeroDivisionError
_spent = 0.0


class _TooSlow(BaseException):
    """Our own, so that catching it lets an exception from the caller's signal handler pass."""


def stop_interpreting() -> None:
    """Run only compiled code from now on, as anything that is timed must."""
    global _spent
    _spent = math.inf


def accepts(args: Arguments, steps: int | None) -> bool:
    """Without `steps`, a call is taken to make one for each cell of its arrays."""
    if _spent >= _allowance():
        return False
    arrays = list(within(args, np.ndarray))
    steps = sum(array.size for array in arrays) if steps is None else steps
    return steps <= _MOST_STEPS and sum(x.size for x in arrays if x.flags.writeable) <= _MOST_CELLS


@dataclass
class Interpreted:
    """A kernel's version in plain Python. A call that runs out of time starts again compiled."""

    function: Function
    name: str
    compile: Callable[[], Function]
    restarted: float = 0.0  # the time of that

    def __call__(self, *args: object) -> Any:
        global _spent
        originals = [(a, a.copy()) for a in within(args, np.ndarray) if a.flags.writeable]
        started = time.perf_counter()
        try:
            result = self._run(args, deadline=started + max(_allowance() - _spent, _NOTICEABLE))
        except (_TooSlow, *_OVERFLOWS):
            for array, original in originals:
                array[...] = original
        else:
            # Slow calls add up across processes too, or a script would be slow at every run.
            if (seconds := time.perf_counter() - started) > _NOTICEABLE:
                cache.write(f"{self.name}.seconds", b"%f" % (self._earlier_seconds() + seconds))
            return _as_builtin(result)
        finally:
            _spent += time.perf_counter() - started
        compiled, self.restarted = self.compile(), time.perf_counter()
        return compiled(*args)

    def has_had_its_time(self) -> bool:
        return self._earlier_seconds() > _allowance()

    def _earlier_seconds(self) -> float:
        return float(cache.read(f"{self.name}.seconds") or 0)

    def _run(self, args: Arguments, deadline: float) -> object:
        def check_time(frame: FrameType, *_: object) -> Any:
            """Runs at every call, and at each line of the kernel's own loops."""
            if time.perf_counter() > deadline:
                raise _TooSlow
            return check_time if frame.f_code is self.function.__code__ else None

        tracer = sys.gettrace()
        # Numba widens narrow integers where NumPy would overflow, so such a call is given up too.
        with np.errstate(all="ignore", over="raise"):
            try:
                sys.settrace(check_time)
                return self.function(*args)
            finally:
                sys.settrace(tracer)


def never_compiled(function: Function) -> Function:
    """For `NUMBA_DISABLE_JIT`."""

    def call(*args: object) -> object:
        try:
            with np.errstate(all="ignore", over="raise"):
                return _as_builtin(function(*args))
        except _OVERFLOWS as error:
            raise ValueError(f"unset NUMBA_DISABLE_JIT for this input: {error}") from error

    return call


def _allowance() -> float:
    return float(os.environ.get("MDP_INTERPRET_SECONDS") or 1)


def _as_builtin(result: object) -> object:
    """Python's numbers for NumPy's, as compiled code returns them."""
    if isinstance(result, tuple):
        return tuple(map(_as_builtin, result))
    return result.item() if isinstance(result, np.generic) else result
