"""One user's taste: each category's share of their history."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..checks import number
from ..compiling.sparse import Rows
from ..core.categories import Categories
from ..core.labels import label_key
from .lists import MISSING

NO_TASTES = Rows(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0))


def taste_of(
    history: Any, categories: Categories | None, separator: str | None
) -> tuple[Rows, int]:
    """The taste over these categories as a matrix, and its row there; `MISSING` if it is empty.

    The history is past items' categories, each item counting once, or a weight by category.
    """
    if categories is None:
        raise ValueError("history needs categories")
    if isinstance(history, Mapping):
        labels = list(history)
        units = [number("a weight in history", x, 0, 1e300) for x in history.values()]
    else:
        past = Categories.of(history, separator).distinct()
        labels = past.labels
        units = np.bincount(past.codes, 1 / past.sizes.repeat(past.sizes), len(labels)).tolist()
    weights: dict[str, float] = defaultdict(float)
    for label, unit in zip(labels, units, strict=True):
        weights[label_key(label)] += unit
    total = sum(weights.values())
    shares = np.array([weights[label_key(label)] for label in categories.labels]) / (total or 1)
    row = Rows(
        np.array([0, len(shares)], np.int64), np.arange(len(shares), dtype=np.uint32), shares
    )
    return row, 0 if total else MISSING
