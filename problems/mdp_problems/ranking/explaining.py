"""Why each item is on a list."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..constraints.counts import EXCLUDED, PINNED
from ..core.subset import new_subset
from ..problem import begin
from .batch import RerankingBatch
from .lists import MISSING, objectives


class Explainer:
    """Makes a list's table when it is first asked for. Until then it holds the whole problem, which
    a pickle of a small result should not carry."""

    def __init__(self, make: Callable[[], dict[str, Any]] | None, columns: Any = None) -> None:
        self.make, self.columns = make, columns

    def __call__(self) -> Any:
        import pandas as pd

        if self.columns is None:
            if self.make is None:
                raise ValueError("a result must be explained before it is pickled or copied")
            self.columns = self.make()
        return pd.DataFrame(self.columns).astype({"old_place": "Int64"})

    def __reduce__(self) -> tuple[type, tuple[None, Any]]:
        return Explainer, (None, self.columns)


def explanation(
    one: RerankingBatch, items: Array, name_of: Callable[[int], Any], is_added: Array
) -> dict[str, Any]:
    """Columns for a list's items, in its order. `is_added` flags those that only a slot brought."""
    statuses = one.constraints.statuses if one.constraints else np.zeros(len(is_added), np.int8)
    relevances, diversities = _contributions(one, items).T
    # The best newcomer pushes out the last of the top k that is gone, and so on upwards.
    top = set(((statuses != EXCLUDED) & ~is_added).nonzero()[0][: len(items)].tolist())
    chosen = items.tolist()
    gone = map(name_of, sorted(top.difference(chosen), reverse=True))
    displaced = dict(zip(sorted(set(chosen) - top), gone, strict=False))
    columns = {
        "item": list(map(name_of, chosen)),
        "place": np.arange(1, len(items) + 1),
        "old_place": [None if is_added[item] else item + 1 for item in chosen],
        "relevance": relevances,
        "diversity": diversities,
        "brings": _sole_categories(one, items),
        "displaced": np.fromiter(map(displaced.get, chosen), object, len(chosen)),
        "pinned": statuses[items] == PINNED if (statuses == PINNED).any() else None,
    }
    return {name: cells for name, cells in columns.items() if cells is not None}


def _contributions(one: RerankingBatch, items: Array) -> Array:
    """For each item, how much relevance and diversity the list would lose without it."""
    k = len(items)
    if not k:
        return np.empty((0, 2))
    state, subset = one.at_prices(None).state(), new_subset(len(one.rows), k)
    begin(state, subset)
    others = np.array([np.delete(items, place) for place in range(k)])
    whole = objectives(state, subset, items[np.newaxis].copy())
    return np.asarray(whole - objectives(state, subset, others) if k > 1 else whole)


def _sole_categories(one: RerankingBatch, items: Array) -> list[list[Hashable]] | None:
    """Those that no other item of the list has, nor an existing one."""
    catalogue = one.objective.catalogue
    shown = one.existing.rows_of(0) if one.existing else one.rows[:0]
    sources = [x.categories for x in (catalogue, *(catalogue.terms or {}).values())]
    sources = [categories for categories in sources if categories and categories.labels]
    brought: list[list[Hashable]] = [[] for _ in items]
    for categories in filter(None, sources):
        held = [set() if row == MISSING else categories[row] for row in (*one.rows[items], *shown)]
        holders = Counter(label for labels in held for label in labels)
        for own, labels in zip(brought, held, strict=False):
            own += sorted((label for label in labels if holders[label] == 1), key=str)
    return brought if sources else None
