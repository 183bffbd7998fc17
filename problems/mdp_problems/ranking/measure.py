"""The contract for a way to measure a list's diversity, and the catalogue that it reads."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..compiling.arrays import Array
from ..compiling.sparse import Rows
from ..core.categories import Categories
from ..distances.storage import NotFiniteError, without_gaps
from ..distances.vectors import MetricChoice, Vectors
from ..identity import label_sets
from ..problem import INTERPRETED_COST
from .lists import MISSING, Lists, ListState


@dataclass(slots=True)
class Catalogue:
    """What is known about the items, a row for each.

    Example:
        >>> import mdp
        >>> catalogue = mdp.Reranking([2, 1], 1, categories=["a", "b"]).objective.catalogue
        >>> catalogue.categories[1], catalogue.vectors
        ({'b'}, None)
    """

    categories: Categories | None = None
    vectors: Vectors | None = None
    tastes: Rows | None = None  # users × categories: the shares in each one's history
    terms: dict[int, Catalogue] | None = None  # by a blend's term that has its own data
    gaps: Array | None = None  # flags for the vectors that had a NaN or an infinity

    @classmethod
    def of(
        cls,
        size: int,
        categories: Any,
        vectors: Any,
        metric: MetricChoice,
        separator: str | None = None,
    ) -> Catalogue:
        """Call `refuse_gaps` with the rows that play a part. The others may have any vector."""
        catalogue = cls(None if categories is None else Categories.of(categories, separator))
        try:
            catalogue.vectors = None if vectors is None else Vectors.of(vectors, metric)
        except NotFiniteError:
            vectors, gaps = without_gaps(vectors)
            catalogue.gaps = np.append(gaps, False)  # the last is for MISSING
            catalogue.vectors = Vectors.of(vectors, metric)
        for name, given in ("categories", catalogue.categories), ("vectors", catalogue.vectors):
            if given is not None and len(given) != size:
                raise ValueError(f"there are {size} items, but {name} has {len(given)} rows")
        return catalogue

    def refuse_gaps(self, rows: Array | slice) -> None:
        """Raise if one of these rows had a NaN or an infinity. MISSING may be among them."""
        if self.gaps is not None and self.gaps[rows].any():
            used = np.arange(len(self.gaps))[rows]
            raise NotFiniteError(used[self.gaps[used]].min())
        for term in self.terms.values() if self.terms else ():
            term.refuse_gaps(rows)

    def identity_parts(self, rows: Array, users: Array) -> list[Any]:
        """What is known about these items and users, for `Problem.identity_parts`."""
        parts: list[Any] = []
        if self.categories is not None:
            parts.append(label_sets(self.categories.take(rows)))
        if self.vectors is not None:
            parts.append(self.vectors.take(rows).as_stored())
        if (tastes := self.tastes) is not None:
            labels = self.categories.labels if self.categories else []
            for user in users:
                own = (labels[column] for column in tastes.columns_of(user))
                parts.append(set(zip(own, tastes.values_of(user), strict=True)))
        terms = (self.terms or {}).items()
        return parts + [[term, own.identity_parts(rows, users)] for term, own in terms]

    @property
    def is_empty(self) -> bool:
        return self.categories is None and self.vectors is None and not self.terms

    @property
    def has_vectors(self) -> bool:
        own = (self.terms or {}).values()
        return self.vectors is not None or any(term.vectors is not None for term in own)


class BaseMeasure(ABC):
    """A measure is built once for a catalogue and serves any number of lists.

    Example:
        >>> import mdp
        >>> @mdp.compiled
        ... class LastRow(mdp.ListState):
        ...     lists: mdp.Lists
        ...
        ...     def diversity(self, items):
        ...         return float(self.lists.rows[items].max())
        >>> class Depth(mdp.BaseMeasure):
        ...     def state(self, lists):
        ...         return LastRow(lists)
        >>> mdp.diversify([3, 2, 1], 2, categories=list("aaa"), measure=Depth).selected
        array([0, 2])
    """

    name: ClassVar[str] = ""
    layout: object = None  # if not None, it and a state's class tell the types of its fields
    reads_existing: ClassVar[bool] = False  # whether its states look at `lists.existing()`
    reads_history: bool = False  # whether they look at `lists.tastes`

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    @abstractmethod
    def state(self, lists: Lists) -> ListState:
        """A fresh state for one search of these lists."""

    def rough_state(self, lists: Lists) -> ListState:
        """A state for a local search, whose gains may be inexact if that gets it further sooner."""
        return self.state(lists)

    def use_one_form(self) -> None:  # noqa: B027
        """From now on, give states of as few types as possible. A blend asks this of its parts,
        since each combination of their types is compiled separately."""

    def value_cost(self, n: int, k: int) -> int:
        """Roughly the nanoseconds that the value of k items takes, in a list of n."""
        return 20 + 2 * k

    def move_cost(self, n: int, k: int) -> int:
        return n * k * self.value_cost(n, k)

    def blank_rows(self) -> Array | None:
        """Flags for the rows that can add no diversity, which users are warned about."""
        return None


class CategoryMeasure(BaseMeasure):
    layout = ()
    reads_existing = True

    def __init__(self, catalogue: Catalogue) -> None:
        if catalogue.categories is None:
            raise ValueError(f"the measure {self.name!r} needs categories")
        self.categories = catalogue.categories

    def value_cost(self, n: int, k: int) -> int:
        return k * (5 + 5 * len(self.categories.codes) // max(len(self.categories), 1))

    def move_cost(self, n: int, k: int) -> int:
        return n * self.value_cost(n, k)

    def blank_rows(self) -> Array:
        blank: Array = self.categories.starts[1:] == self.categories.starts[:-1]
        return blank


class Measure(BaseMeasure):
    """A measure in plain Python: define `diversity`.

    Example:
        >>> import mdp
        >>> class Initials(mdp.Measure):
        ...     def diversity(self, rows):
        ...         return len({min(self.catalogue.categories[row])[0] for row in rows}) / 2
        >>> genres = ["War", "Western", "Crime"]
        >>> mdp.diversify([3, 2, 1], 2, categories=genres, measure=Initials).selected
        array([0, 2])
    """

    @abstractmethod
    def diversity(self, rows: Array) -> float:
        """The diversity of 1 to k rows of `self.catalogue`, best on a scale from 0 to 1.

        The rows of any existing items come first, and do not count towards k.
        """

    def value_cost(self, n: int, k: int) -> int:
        return INTERPRETED_COST

    def state(self, lists: Lists) -> ListState:
        return _Interpreted(self, lists)


class _Interpreted(ListState):
    def __init__(self, measure: Measure, lists: Lists) -> None:
        self.measure = measure
        self.lists = lists

    def diversity(self, items: Array) -> float:
        rows = self.lists.rows[items]
        known = rows[rows != MISSING]
        return float(self.measure.diversity(known)) if len(known) else 0.0
