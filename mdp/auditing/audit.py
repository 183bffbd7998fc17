"""The calibrated Herfindahl audit of Sun and An (2021)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mdp_problems.checks import BlankItemsWarning, one_of, whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import rows_of
from mdp_problems.core.categories import Categories
from mdp_solvers.running.threads import open_threads, thread_count

from ..tables.columns import Renamed, Table
from ..tables.frames import Frame
from ..tables.groups import group_order
from ..tables.ids import numbered
from ..tables.items import Items
from .random_graphs import GRAPHS, RandomGraphs, mean_indices, one_by_one
from .walks import ENTROPY, LARGEST, SQUARES, SUPPORT, Visits, are_counts, walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RANDOM_VISITS = 2 * 10**7  # the default number of samples draws about this many visits in all


@dataclass(repr=False, eq=False)
class Audit:
    """How diverse each user's taste, each category's audience and the whole system are.

    Attributes:
        users: `richness`, `shannon`, `berger_parker`, `herfindahl` and `calibrated`, by user.
        categories: Those five indices, by category.
        sizes: Each category's distinct visited items.
        system: The categories' calibrated indices, averaged with their sizes as weights.

    >>> import mdp, pandas as pd
    >>> visits = pd.DataFrame({"user": ["ann", "ann", "bob"], "item": [1, 2, 1]})
    >>> items = pd.DataFrame({"item": [1, 2], "categories": ["news", "sport"]})
    >>> mdp.audit(visits, items).categories["richness"].to_dict()
    {'news': 2, 'sport': 1}
    """

    users: pd.DataFrame
    categories: pd.DataFrame
    sizes: pd.Series
    system: float
    _visits: Visits = field(kw_only=True)
    _members: csr_array = field(kw_only=True)

    def projection(self) -> pd.DataFrame:
        """`user`, `category` and `weight`: the user's summed weights on the category's items."""
        visits, shape = self._visits, (len(self.users), self._members.shape[0])
        graph = csr_array((visits.weights, visits.items, visits.starts), shape=shape)
        edges = (graph @ self._members).tocoo()
        users, categories = self.users.index[edges.row], self.categories.index[edges.col]
        return pd.DataFrame({"user": users, "category": categories, "weight": edges.data})

    def plot(self) -> Figure:
        """Each index by category, and against the category's size."""
        from .plots import audit_figure

        return audit_figure(self.categories, self.sizes)

    def __repr__(self) -> str:
        counts = f"{len(self.users):,} users and {len(self.categories):,} categories"
        return f"Audit of {counts}: system index {self.system:.4f}"


def audit(
    interactions: Frame,
    items: Frame,
    *,
    random_graph: str = "uniform",
    samples: int | None = None,
    seed: int = 0,
    min_visits: int = 1,
    threads: int | None = None,
    columns: Renamed | None = None,
    category_separator: str | None = None,
) -> Audit:
    """Measure the diversity of a visit log, or of recommendation lists.

    Args:
        interactions: `user`, `item` and an optional `weight`, which if whole counts visits.
        items: `item` and `categories`. Visits to items without any are left out.
        random_graph: Both keep each user's number of visits. "uniform" draws any of `items`, as
            the paper does, and "shuffle" keeps the items' popularity too.
        samples: How many random graphs. By default from 2 to 2,000, fewer the longer the log.
        min_visits: Leave out users with fewer. The paper has 3.
        threads: By default, all cores. The result does not depend on it.

    >>> import mdp, pandas as pd
    >>> visits = pd.DataFrame({"user": ["ann", "ann", "bob"], "item": [1, 2, 1]})
    >>> items = pd.DataFrame({"item": [1, 2], "categories": ["news", "sport"]})
    >>> mdp.audit(visits, items).users["herfindahl"].to_dict()
    {'ann': 2.0, 'bob': 1.0}
    """
    draw, seed = one_of("random_graph", random_graph, GRAPHS), whole_number("seed", seed, 0)
    table, threads = Table("interactions", interactions, columns), thread_count(threads)
    with open_threads(threads) as workers:
        jobs: tuple[Callable[[], Any], ...] = (
            partial(numbered, table.complete("user")),
            partial(_catalogue, table, items, category_separator),
        )
        (codes, users), (rows, categories) = workers.map(lambda _, job: job(), None, jobs)
        visits, users = _visits(table, codes, users, rows, categories, min_visits)
        matrix, count = categories.matrix(), len(categories.labels)
        members, single = rows_of(matrix), visits if samples == 0 else one_by_one(visits)
        if samples is None:
            work = len(single.items) * max(1, matrix.nnz // matrix.shape[0])
            samples = int(np.clip(_RANDOM_VISITS // work, 2, 2000))
        graphs = RandomGraphs(single, members, count, draw, seed)
        numbers = range(whole_number("samples", samples, 0))
        drawn = workers.map(RandomGraphs.concentrations, graphs, numbers)
        usual_user, usual_category = mean_indices(single, count, drawn)

    walks = walk(visits, members, count, with_entropy=True)
    visited = walks.sizes.nonzero()[0]
    labels = pd.Index(categories.labels, name="category", tupleize_cols=False)[visited]
    by_category = _indices(walks.categories[visited], usual_category[visited], labels)
    sizes = pd.Series(walks.sizes[visited], labels, name="items")
    calibrated = by_category["calibrated"]
    rated = calibrated.notna()
    system = np.average(calibrated[rated], weights=sizes[rated]) if rated.any() else np.nan
    by_user = _indices(walks.users, usual_user, users.rename("user"))
    return Audit(
        by_user, by_category, sizes, float(system), _visits=visits, _members=matrix[:, visited]
    )


def _catalogue(visits: Table, items: Frame, separator: str | None) -> tuple[Array, Categories]:
    """The catalogue's row for each visit, and the categories of all its rows."""
    catalogue = Items(items, visits.renamed, separator=separator)
    return catalogue.matched_rows(visits), catalogue.categories()


def _visits(
    table: Table, codes: Array, users: Any, rows: Array, categories: Categories, min_visits: int
) -> tuple[Visits, pd.Index]:
    """The visits that count, and their users. `codes` and `rows` are each one's user and item."""
    ids, min_visits = table.column("item"), whole_number("min_visits", min_visits)
    weights = table.weights()
    kept = np.append(categories.sizes > 0, False)[rows]
    if not kept.all():
        message = f"{ids[~kept].nunique()} item(s) have no category, and their visits are left out"
        warnings.warn(message, BlankItemsWarning, stacklevel=3)
    kept &= weights > 0
    is_active = np.bincount(codes, kept * weights if are_counts(weights) else kept) >= min_visits
    kept &= is_active[codes]
    if not kept.any():
        raise ValueError(f"no user has at least {min_visits} visit(s) to items with a category")
    order, starts = group_order((is_active.cumsum() - 1)[codes[kept]])
    visits = Visits(starts, rows[kept].astype(np.uint32)[order], weights[kept][order])
    return visits, pd.Index(users)[is_active]


def _indices(summaries: Array, usual: Array, index: pd.Index) -> pd.DataFrame:
    columns = {
        "richness": summaries[:, SUPPORT].astype(np.int64),
        "shannon": np.maximum(summaries[:, ENTROPY], 0),
        "berger_parker": 1 / summaries[:, LARGEST],
        "herfindahl": 1 / summaries[:, SQUARES],
        "calibrated": 1 / summaries[:, SQUARES] / usual,
    }
    return pd.DataFrame(columns, index, copy=False)
