"""The items of `mdp solve` as its file has them, and the tables that it writes of them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.dispersion.distance_problem import DistanceProblem

from ..tables.points import Points


@dataclass
class ItemRows:
    """An item's *index* is its row in the file, where skipped rows count too."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # as in `PointFile`
    ids: pd.Series | None = None  # by index
    rows: Array | None = None  # each item's index, if some rows were skipped
    vectors: Any = None  # by item

    @classmethod
    def of(cls, points: Points, table: pd.DataFrame) -> Self:
        ids = points.ids
        if ids is not None and points.rows is not None:
            ids = table[ids.name]
        return cls(table, ids, points.rows, None if points.are_distances else points.array)

    @property
    def labels(self) -> pd.Series | None:
        """What options and the report call each item; None for its position."""
        if self.rows is None:
            return self.ids
        return pd.Series(self.rows) if self.ids is None else self.ids.iloc[self.rows]

    def indices(self, items: Array) -> Array:
        return items if self.rows is None else self.rows[items]

    def chosen(self, selected: Array) -> pd.DataFrame:
        """The picks' rows. If the file has no columns for them: their indices, ids and vectors."""
        indices = self.indices(selected)
        if len(self.table.columns):
            return self.table.iloc[indices]
        named = self._named(indices)
        if self.vectors is None:
            return named
        numbers = pd.DataFrame(self.vectors[selected])
        return named.join(numbers.rename(columns=lambda place: f"column {place + 1}"))

    def nearest(self, problem: DistanceProblem, selected: Array) -> pd.DataFrame:
        """Each row's nearest pick and its distance. A skipped row has neither."""
        every = self._named(np.arange(problem.n if self.rows is None else len(self.table)))
        picks, distances = problem.nearest(selected) if len(selected) else (selected, np.empty(0))
        found = self._named(self.indices(picks)).add_prefix("nearest_")
        found = found.convert_dtypes()  # or whole numbers would turn into floats beside a gap
        found = found.assign(distance=distances).set_axis(self.indices(np.arange(len(picks))))
        if (owned := problem.distances_to_existing()) is not None:
            found = found.join(
                pd.Series(owned, self.indices(np.arange(problem.n)), name="existing_distance"),
                how="outer",
            )
        return every.join(found)

    def _named(self, indices: Array) -> pd.DataFrame:
        ids = {} if self.ids is None else {"id": self.ids.array[indices]}
        return pd.DataFrame({"index": indices, **ids})
