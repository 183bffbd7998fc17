"""Scores from a query: how near each candidate's vector is to it."""

from typing import Any

import numpy as np

from ..checks import numeric_array
from ..compiling import Kernel
from ..compiling.arrays import Array, for_kernel
from ..distances.metric import Metric
from ..distances.storage import stored
from ..distances.vectors import MetricChoice, Vectors


class Queries:
    """The items' vectors, followed by one query or a row for each."""

    def __init__(self, vectors: Any, queries: Any, metric: MetricChoice) -> None:
        if vectors is None:
            raise ValueError("a query needs vectors to be compared with")
        if not hasattr(queries, "tocsr"):
            queries = np.atleast_2d(numeric_array("query", queries))
            if not np.isfinite(queries).all():
                raise ValueError("a query has a NaN or an infinity")
        rows, self.count = stored(vectors, False), queries.shape[0]
        if not rows.shape[0]:  # a search without hits
            rows = np.empty((0, queries.shape[-1]))
        if queries.ndim != 2 or queries.shape[1] != rows.shape[1]:
            raise ValueError(
                f"the vectors have {rows.shape[1]} numbers each, but a query {queries.shape[-1]}"
            )
        self.items, self.vectors = rows.shape[0], Vectors.of(rows, metric, more=queries)
        self.is_blank = self.vectors.blank_rows()
        if self.is_blank is not None and self.is_blank[self.items :].any():
            blank = self.vectors.traits.blank
            fault = "all zeros" if blank == "zero" else blank
            raise ValueError(f"a query is {fault}, and so has no {metric} with anything")

    def similarities(self, queries: Array, rows: Array) -> Array:
        """For each query and row, one minus their distance, or minus it if it has a unit."""
        metric, distances = self.vectors.metric, np.empty(len(rows))
        _fill_distances(metric, self.items + queries, for_kernel(rows, np.int64), distances)
        if self.is_blank is not None:
            distances[self.is_blank[rows]] = 1
        return -self.vectors.unit * distances if self.vectors.has_unit else 1 - distances

    def scores(self) -> Array:
        """The similarities of all items to the only query."""
        if self.count != 1:
            raise ValueError(f"one list has one query, not {self.count}")
        return self.similarities(np.zeros(self.items, np.int64), np.arange(self.items))


@Kernel
def _fill_distances(metric: Metric, ones: Array, others: Array, distances: Array) -> None:
    for pair in range(len(distances)):
        distances[pair] = metric.distance(ones[pair], others[pair])
