"""Running kernels as plain Python, until that has taken so long that compiling them pays."""

import math
import os
import sys
import time
from types import FrameType
from typing import Any

import numpy as np

from .markers import Function

UNFINISHED = object()
_MOST_CELLS = 1_000_000  # in a call's arrays; more would not be done in time
_spent = 0.0


def stop_interpreting() -> None:
    """Run only compiled code from now on, as anything that is timed must."""
    global _spent
    _spent = math.inf


def accepts(arrays: list[np.ndarray]) -> bool:
    return _seconds_left() > 0 and sum(array.size for array in arrays) <= _MOST_CELLS


def attempt(function: Function, args: tuple[object, ...], arrays: list[np.ndarray]) -> Any:
    """The result of a call in plain Python, or `UNFINISHED` with its arrays as they were."""
    global _spent
    started, tracer = time.perf_counter(), sys.gettrace()
    deadline = started + _seconds_left()
    originals = [(array, array.copy()) for array in arrays if array.flags.writeable]

    def check_time(frame: FrameType, *_: object) -> Any:
        """Runs at every call, and at each line of the kernel's own loops."""
        if time.perf_counter() > deadline:
            raise TimeoutError
        return check_time if frame.f_code is function.__code__ else None

    try:
        # Numba widens narrow integers where NumPy would overflow, so such a call is given up too.
        with np.errstate(all="ignore", over="raise"):
            try:
                sys.settrace(check_time)
                result = function(*args)
            finally:
                sys.settrace(tracer)
        return _as_builtin(result)
    except (TimeoutError, ArithmeticError):
        for array, original in originals:
            array[...] = original
        return UNFINISHED
    finally:
        _spent += time.perf_counter() - started


def _seconds_left() -> float:
    return float(os.environ.get("MDP_INTERPRET_SECONDS") or 0) - _spent


def _as_builtin(result: object) -> object:
    """Python's numbers for NumPy's, as compiled code returns them."""
    if isinstance(result, tuple):
        return tuple(map(_as_builtin, result))
    return result.item() if isinstance(result, np.generic) else result
