"""Shadow prices by item: saving those of a plan, and taking them in again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array

from ..files.output import write_table
from ..tables.columns import Renamed, Table
from ..tables.ids import KnownIds
from ..tables.items import Items


def save_prices(prices: dict[Any, float], path: Path) -> None:
    write_table(pd.DataFrame({"item": list(prices), "shadow_price": prices.values()}), path)


class ItemPrices:
    """From a dict or a Series by item, or a table. Any other item costs nothing."""

    def __init__(self, given: Any, columns: Renamed | None, items: Items) -> None:
        if isinstance(given, Mapping | pd.Series):
            given = pd.DataFrame(given.items(), columns=["item", "shadow_price"])
        table = Table("prices", given, None)
        if not table.has("item"):
            table = Table("prices", given, columns)
        ids = table.complete("item")
        if not ids.is_unique:
            raise ValueError(
                f"prices has several rows for item {ids[ids.duplicated()].tolist()[0]!r}"
            )
        self.known = KnownIds("item", "prices", pd.Index(ids))
        self.prices = np.append(table.numbers("shadow_price") if len(ids) else [], 0.0)
        items.known.match(ids, "prices", required=False)

    def of(self, ids: pd.Series) -> Array:
        if not len(self.known):
            return np.zeros(len(ids))
        prices: Array = self.prices[self.known.locate(ids)]
        return prices
