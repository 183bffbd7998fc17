"""The accuracy and diversity of each user's list."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import numpy.typing as npt
import pandas as pd

from mdp_problems.checks import BlankItemsWarning, number, one_of
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import rows_of
from mdp_problems.distances.vectors import MetricChoice

from ..tables.columns import Renamed, Table
from ..tables.frames import Frame, like
from ..tables.items import Items
from .data import EvaluationData
from .list_kernels import SetJaccard, alpha_ndcgs, mean_distances
from .subtopics import categories_as_subtopics, judged_subtopics, subtopic_column


def evaluate(
    lists: Frame,
    test: Frame,
    items: Frame | None = None,
    *,
    train: Frame | None = None,
    k: int | None = None,
    metrics: Sequence[str] | None = None,
    vectors: npt.ArrayLike | str | None = None,
    metric: MetricChoice = "cosine",
    alpha: float = 0.5,
    columns: Renamed | None = None,
    category_separator: str | None = None,
) -> Frame:
    """A row for each user in `lists`, and a column for each metric (see docs/metrics.md).

    Args:
        lists: `user` and `item`, ordered by `rank`, else by `score`, `similarity` or `distance`,
            else as they are.
        test: `user`, `item`, and an optional `rating` and `grade`, where 0 is not relevant.
            A user without any has NaN accuracy. α-nDCG reads a `subtopic` column, if there is one.
        items: As for `rerank`. Without them, no other metric of diversity is possible.
        train: Like `test`. Novelty and serendipity need it, and the relevant metrics its ratings.
        k: Where the lists are cut. By default, at the length of the longest.
        metrics: By default, all that the input allows.
        vectors: For the intra-list distance by `metric`: a row for each row of `items`, or the
            name of a column there.
        alpha: The α of α-nDCG, the share of a subtopic's worth that each hit uses up.

    Returns:
        The table. In pandas, `attrs["users_without_list"]` counts the test users that it lacks.

    >>> import mdp, pandas as pd
    >>> lists = pd.DataFrame({"user": "ann", "item": ["a", "b"]})
    >>> test = pd.DataFrame({"user": "ann", "item": ["a", "b"], "grade": [1, 3]})
    >>> mdp.evaluate(lists, test).loc["ann"].round(3).to_dict()
    {'precision': 1.0, 'recall': 1.0, 'ndcg': 0.797}
    """
    shown, test_table = Table("lists", lists, columns), Table("test", test, columns)
    train_table = None if train is None else Table("train", train, columns)
    if items is None and vectors is None:
        catalogue = Items.implied_by(shown)
    else:
        catalogue = Items(items, columns, vectors, metric, category_separator)
    data = EvaluationData(shown, test_table, train_table, catalogue, k)
    if unknown := len(np.unique(data.lists.columns[data.lists.columns >= len(catalogue.ids)])):
        message = f"{unknown} listed item(s) are not in the items table, and add no diversity"
        warnings.warn(message, BlankItemsWarning, stacklevel=2)
    embedded = catalogue.catalogue.vectors is not None
    trained, tagged = train_table is not None, catalogue.has_categories
    rated = train_table is not None and train_table.has("rating")
    judged = rated and test_table.has("rating")
    subtopics = subtopic_column(test_table)
    alpha_ndcg = partial(_alpha_ndcg, number("alpha", alpha, 0, 1), subtopics)
    # Each metric, whether the input allows it, and whether it needs the user to have a test item.
    known: dict[str, tuple[Callable[[EvaluationData], Array], bool, bool]] = {
        "precision": (_precision, True, True),
        "relevant_precision": (_relevant_precision, judged, True),
        "recall": (_recall, True, True),
        "ndcg": (_ndcg, True, True),
        "alpha_ndcg": (alpha_ndcg, tagged or subtopics is not None, True),
        "coverage": (_coverage, tagged, False),
        "relevant_coverage": (_relevant_coverage, tagged and rated, False),
        "test_coverage": (_test_coverage, tagged, True),
        "relevant_test_coverage": (_relevant_test_coverage, tagged and judged, True),
        "intra_list_distance": (_intra_list_distance, tagged or embedded, False),
        "novelty": (_novelty, trained, False),
        "serendipity": (_serendipity, trained, True),
    }
    if metrics is None:
        metrics = [name for name, (_, is_possible, _) in known.items() if is_possible]
    results = {}
    for name in [metrics] if isinstance(metrics, str) else metrics:
        compute, _, needs_test = one_of("metric", name, known)
        values = compute(data)
        results[name] = np.where(data.is_judged, values, np.nan) if needs_test else values
    per_user = pd.DataFrame(results, data.users, copy=False)
    per_user.attrs["users_without_list"] = data.users_without_list
    return like(lists, per_user)


def _ratio(part: Array, whole: Array) -> Array:
    ratio: Array = part / np.where(whole > 0, whole, np.nan)
    return ratio


def _precision(data: EvaluationData) -> Array:
    return data.by_user(data.hits) / data.k


def _relevant_precision(data: EvaluationData) -> Array:
    return data.by_user(data.found_in(rows_of(data.liked_test))[0]) / data.k


def _recall(data: EvaluationData) -> Array:
    recalls: Array = data.by_user(data.hits) / np.maximum(data.test_sizes, 1)
    return recalls


def _ndcg(data: EvaluationData) -> Array:
    deepest = min(data.k, max(data.places.max() + 1, data.test_sizes.max()))
    discounts = 1 / np.log2(np.arange(deepest) + 2)
    if data.grades is None:
        gains = data.hits
        ideals = np.append(0, discounts.cumsum())[np.minimum(data.test_sizes, deepest)]
    else:
        gains, owners, grades = data.graded_gains(data.grades)
        places = np.arange(len(owners)) - (data.test_sizes.cumsum() - data.test_sizes)[owners]
        best_gains = grades * np.append(discounts, 0)[np.minimum(places, deepest)]
        ideals = np.bincount(owners, best_gains, len(data.users))
    return np.nan_to_num(_ratio(data.by_user(gains * discounts[data.places]), ideals))


def _alpha_ndcg(alpha: float, subtopics: pd.Series | None, data: EvaluationData) -> Array:
    lists, relevant, members, (rows, columns) = (
        categories_as_subtopics(data) if subtopics is None else judged_subtopics(data, subtopics)
    )
    scores, scratch = np.empty(len(data.users)), (np.empty(columns), np.full(rows, -1, np.int64))
    alpha_ndcgs(lists, data.hits, relevant, members, data.k, alpha, *scratch, scores)
    return scores


def _coverage(data: EvaluationData) -> Array:
    return np.diff(data.covered.indptr) / max(1, data.members.shape[1])


def _relevant_coverage(data: EvaluationData) -> Array:
    liked = data.categories_of(data.liked(*data.train))
    shared: Array = data.covered.multiply(liked).sum(axis=1)
    return shared / max(1, data.members.shape[1])


def _test_coverage(data: EvaluationData) -> Array:
    tested = data.categories_of(data.matrix(*data.test_pairs))
    return _ratio(np.diff(data.covered.indptr), np.diff(tested.indptr))


def _relevant_test_coverage(data: EvaluationData) -> Array:
    liked = data.categories_of(data.liked_test)
    return _ratio(data.covered.multiply(liked).sum(axis=1), np.diff(liked.indptr))


def _intra_list_distance(data: EvaluationData) -> Array:
    vectors, means = data.items.catalogue.vectors, np.empty(len(data.users))
    metric = (
        SetJaccard(data.member_rows, np.full(data.members.shape[1], -1, np.int64))
        if vectors is None
        else vectors.metric
    )
    mean_distances(data.lists, metric, len(data.items.ids), means)
    return means if vectors is None else means * vectors.unit


def _novelty(data: EvaluationData) -> Array:
    counts, users = data.popularity
    surprise = -np.log2(np.maximum(counts, 1) / users)
    return _ratio(data.by_user(surprise[data.lists.columns]), np.diff(data.lists.starts))


def _serendipity(data: EvaluationData) -> Array:
    counts, _ = data.popularity
    is_obvious = np.zeros(len(counts), bool)
    is_obvious[np.argsort(-counts, kind="stable")[: data.k]] = True
    return data.by_user(data.hits & ~(is_obvious & (counts > 0))[data.lists.columns]) / data.k
