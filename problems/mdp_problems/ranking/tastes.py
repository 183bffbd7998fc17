"""One user's taste: each category's share of their history."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..checks import number
from ..compiling.arrays import Array
from ..compiling.sparse import Rows
from ..core.categories import Categories
from ..core.labels import label_key
from .lists import MISSING

NO_TASTES = Rows(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0))


def taste_in(past: Categories, weights: Array | float = 1.0) -> Array:
    """The units on each category, if each item spreads its weight evenly over its own."""
    sizes = past.sizes
    return np.bincount(past.codes, (weights / sizes.clip(1)).repeat(sizes), len(past.labels))


def as_taste(units: Array, total: float) -> tuple[Rows, int]:
    """The shares as a matrix, and their row there; `MISSING` if there are none."""
    columns = np.arange(len(units), dtype=np.uint32)
    row = Rows(np.array([0, len(units)], np.int64), columns, units / (total or 1))
    return row, 0 if total else MISSING


def taste_of(
    history: Any, categories: Categories | None, separator: str | None
) -> tuple[Rows, int]:
    """From past items' categories, each item counting once, or from a weight by category."""
    if categories is None:
        raise ValueError("history needs categories")
    if isinstance(history, Mapping):
        labels = list(history)
        units = [number("a weight in history", x, 0, 1e300) for x in history.values()]
    else:
        past = Categories.of(history, separator).distinct()
        labels, units = past.labels, taste_in(past).tolist()
    weights: dict[str, float] = defaultdict(float)
    for label, unit in zip(labels, units, strict=True):
        weights[label_key(label)] += unit
    total = sum(weights.values())
    return as_taste(np.array([weights[label_key(label)] for label in categories.labels]), total)
