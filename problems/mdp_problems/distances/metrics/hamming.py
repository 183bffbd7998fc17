"""The share of coordinates that differ."""

from typing import Any

import numpy as np

from ...compiling import compiled, inline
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
    is_table = isinstance(table, list | tuple) or hasattr(table, "__array__")
    if is_table and (cells := np.asarray(table, object)).ndim == 2:
        if (gaps := np.vectorize(is_missing, [bool])(cells)).any():
            return np.where(gaps, np.nan, cells)
    return table
