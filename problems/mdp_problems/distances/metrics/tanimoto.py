"""Jaccard's distance on zeros and ones, and Tanimoto's extension of it to other numbers."""

from typing import Any

from ...compiling import compiled, inline
from ..bits import first_of
from ..compressed import Bits, SparseRows
from ..fingerprints import counts_as_bits, holds_counts
from ..metric import Metric, Traits
from ..storage import Stored, stored_together


@compiled
class Tanimoto(Metric):
    traits = Traits(
        names=("jaccard", "tanimoto"),
        storages=(Bits, SparseRows),
        highest=2.0,  # negative numbers take it above 1
        stretch=4.0,  # its square root obeys the triangle inequality
        is_negative_type=True,
        has_unit=False,
        degree=0,
        exceeds_cosine=True,
        is_for_bits=True,
    )

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Stored:
        rows = stored_together(tables, only_presence=name == "jaccard", may_be_bits=True)
        are_counts = name == "tanimoto" and holds_counts(first_of(tables[0]))
        return counts_as_bits(rows) if are_counts else rows

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        union = one_square + other_square - total
        return max(0.0, 1 - total / union) if union > 0 else 0.0
