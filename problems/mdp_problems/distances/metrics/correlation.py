"""One minus Pearson's correlation, which is the cosine of two rows less their own means."""

from typing import Any

import numpy as np

from ...compiling import compiled
from ...compiling.memory import require_memory
from ..storage import Stored, as_dense, require_finite, rescaled, stored_together
from .cosine import Cosine


@compiled
class Correlation(Cosine):
    traits = Cosine.traits._replace(names=("correlation",), storages=(), blank="constant")

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Stored:
        points = as_dense(stored_together(tables))
        require_memory(16 * points.size, "a centred copy of the vectors")
        require_finite(points)
        rows: Any = rescaled(points.astype(np.float64), each_row=True)[0]  # so no sum overflows
        rows -= rows[:, :1].copy()  # so a constant row is exactly 0
        rows -= rows.mean(axis=1, keepdims=True)
        return np.asarray(rows)
