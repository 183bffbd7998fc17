"""The bridge to Numba: code written once that runs both compiled and as plain Python."""

from .interpreter import stop_interpreting
from .kernels import Kernel
from .markers import Record, apart, inline, options, plain_loops
from .records import compiled, jitable
from .waiting import working_clock
from .workspace import allocate, scratch, scratch_record

__all__ = [
    "Kernel",
    "Record",
    "allocate",
    "apart",
    "compiled",
    "inline",
    "jitable",
    "options",
    "plain_loops",
    "scratch",
    "scratch_record",
    "stop_interpreting",
    "working_clock",
]
