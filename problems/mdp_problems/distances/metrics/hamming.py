"""The share of coordinates that differ."""

from typing import Any

import numpy as np

from ...compiling import compiled, inline
from ..bits import first_of
from ..compressed import Bits, SparseRows
from ..gaps import WithGaps, is_missing
from ..metric import Metric, Traits, vectorised
from ..storage import Stored, stored_together


@compiled
class Hamming(Metric):
    traits = Traits(
        names=("hamming",),
        storages=(Bits, SparseRows, WithGaps),
        highest=2.0,
        stretch=2.0,
        is_negative_type=True,
        has_unit=False,
        is_for_bits=True,
    )

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Stored:
        try:
            return stored_together(tables, may_be_bits=True)
        except ValueError:  # pandas' NA does not become NaN by itself
            return stored_together(list(map(_with_nans, tables)), may_be_bits=True)

    @vectorised
    def term(self, one: float, other: float) -> float:
        return np.float64(one != other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(total / self.width())


def _with_nans(table: Any) -> Any:
    holds_objects = hasattr(table, "iloc") or getattr(table, "dtype", None) == np.dtype(object)
    if not (holds_objects or isinstance(first_of(table), list | tuple)):
        return table
    if (cells := np.asarray(table, object)).ndim != 2:
        return table
    gaps = np.vectorize(is_missing, [bool])(cells)
    return np.where(gaps, np.nan, cells) if gaps.any() else table
