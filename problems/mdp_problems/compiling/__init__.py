"""The bridge to Numba: code written once that runs both compiled and as plain Python."""

from .kernels import Kernel
from .records import Record, compiled, inline, jitable, options

__all__ = ["Kernel", "Record", "compiled", "inline", "jitable", "options"]
