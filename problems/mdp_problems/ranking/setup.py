"""What is the same for every list."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..checks import BlankItemsWarning
from ..compiling.arrays import Array
from ..constraints.rulebook import Rulebook
from ..core.categories import Categories
from .measure import Catalogue
from .objective import Objective, ObjectiveOptions


@dataclass(slots=True)
class Setup:
    """A catalogue, with the objective, the rules and the prices that are bound to it.

    Attributes:
        blank: Flags for the rows that can add no diversity.
        is_bare: Whether nothing is known about the items, so that only relevance counts.
        prices_of: Each of some items' shadow price.
    """

    objective: Objective
    blank: Array | None
    is_bare: bool
    rulebook: Rulebook | None = None
    prices_of: Callable[[Array], Array] | None = None

    @classmethod
    def of(
        cls,
        catalogue: Catalogue,
        size: int,
        k: int,
        given: ObjectiveOptions,
        has_rules: bool,
        has_query: bool,
        min_k: int | None,
    ) -> Setup:
        if is_bare := counts_only_relevance(catalogue, given, has_rules):
            given, catalogue.categories = given._replace(diversity=0), Categories.of([()] * size)
        objective = Objective.of(catalogue, k, given, has_query, min_k)
        return cls(objective, objective.measure.blank_rows(), is_bare)

    def warn_of_blank_items(self, rows: Array, missing: int = 0, is_counted: bool = True) -> None:
        """Warn once of the blank ones among distinct catalogue `rows`, and of `missing` more."""
        blank = None if self.is_bare else self.blank
        if count := missing + (0 if blank is None else int(np.count_nonzero(blank[rows]))):
            least = "" if is_counted else "at least "
            cause = f" ({least}{missing} not in the items table)" if missing else ""
            fault = f"{least}{count} item(s) have no category or vector{cause}"
            warnings.warn(f"{fault} and add no diversity", BlankItemsWarning, stacklevel=3)


def counts_only_relevance(catalogue: Catalogue, given: ObjectiveOptions, has_rules: bool) -> bool:
    """Without categories or vectors, a caller who has rules need not say that λ is 0."""
    is_unsaid = given.diversity is None and given.measure is None
    return catalogue.is_empty and (given.diversity == 0 or (is_unsaid and has_rules))
