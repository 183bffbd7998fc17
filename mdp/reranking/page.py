"""What a `Reranker` answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mdp_problems.constraints.rule import Relaxation
from mdp_problems.ranking.explaining import Explainer


@dataclass(slots=True, eq=False)
class Page:
    """One request's list. Iterating gives its items, so it can be the next one's `existing`.

    Attributes:
        items: Their ids, in the order in which to show them.
        value: The list's objective.
        relaxed: A `Relaxation` for each rule that gave way.

    Example:
        >>> import mdp, pandas as pd
        >>> items = pd.DataFrame({"item": [7, 8, 9], "categories": ["Drama", "Drama", "War"]})
        >>> page = mdp.Reranker(items, k=2)([7, 8, 9], [0.9, 0.8, 0.7])
        >>> page.explain()[["item", "place", "old_place", "brings", "displaced"]]
           item  place  old_place   brings displaced
        0     7      1          1  [Drama]      None
        1     9      2          3    [War]         8
    """

    items: list[Any]
    value: float
    relaxed: list[Relaxation]
    _explainer: Explainer = field(repr=False)

    def explain(self) -> pd.DataFrame:
        """A row for each item, which says why it is on the list.

        Returns:
            `item`, `place` and `old_place`; the `relevance` and `diversity` that the list would
            lose without it; the categories that only it `brings`; the item of the top k that it
            has `displaced`; and whether it is `pinned`, if any is.
        """
        table: pd.DataFrame = self._explainer()
        return table

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)
