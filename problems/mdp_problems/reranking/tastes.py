"""One user's taste: each category's share of their history."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..compiling.checks import number
from ..compiling.sparse import Rows
from ..core.categories import Categories
from .lists import MISSING


def taste_of(history: Any, categories: Categories | None) -> tuple[Rows, int]:
    """The taste over these categories as a matrix, and its row there; `MISSING` if it is empty.

    The history is past items' categories, each item counting once, or a weight by category.
    """
    if categories is None:
        raise ValueError("history needs categories")
    weights: dict[Any, float] = defaultdict(float)
    if isinstance(history, Mapping):
        weights |= {
            label: number("a weight in history", x, 0, 1e300) for label, x in history.items()
        }
    else:
        past = Categories.of(history).distinct()
        units = np.bincount(past.codes, 1 / past.sizes.repeat(past.sizes), len(past.labels))
        weights |= zip(past.labels, units.tolist(), strict=True)
    total = sum(weights.values())
    shares = np.array([weights[label] for label in categories.labels]) / (total or 1)
    row = Rows(np.array([0, len(shares)]), np.arange(len(shares), dtype=np.uint32), shares)
    return row, 0 if total else MISSING
