"""The bridge to Numba: code written once that runs both compiled and as plain Python."""

from .interpreter import stop_interpreting
from .kernels import Kernel
from .markers import Record, inline, options
from .records import compiled, jitable
from .waiting import working_clock

__all__ = [
    "Kernel",
    "Record",
    "compiled",
    "inline",
    "jitable",
    "options",
    "stop_interpreting",
    "working_clock",
]
