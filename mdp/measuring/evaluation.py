"""The accuracy and diversity of each user's list."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import numpy.typing as npt
import pandas as pd

from mdp_problems.arrays import Array
from mdp_problems.checks import number, one_of
from mdp_problems.sparse import rows_of

from ..columns import Renamed, Table
from ..items import Items
from .list_kernels import SetJaccard, alpha_ndcgs, mean_distances
from .study import Study


def evaluate(
    lists: pd.DataFrame,
    test: pd.DataFrame,
    items: pd.DataFrame,
    *,
    train: pd.DataFrame | None = None,
    k: int | None = None,
    metrics: Sequence[str] | None = None,
    vectors: npt.ArrayLike | None = None,
    alpha: float = 0.5,
    columns: Renamed | None = None,
) -> pd.DataFrame:
    """A row for each user in `lists`, and a column for each metric (see docs/metrics.md).

    Args:
        lists: `user` and `item`, ordered by `rank`, else by `score`, else as they are.
        test: `user`, `item` and an optional `rating`. A user without any has NaN accuracy.
        train: The same. Novelty and serendipity need it, and the relevant metrics its ratings.
        k: Where the lists are cut. By default, at the length of the longest.
        metrics: By default, all that the input allows.
        vectors: A row for each row of `items`, for the intra-list distance.
        alpha: Of α-nDCG.
    """
    catalogue = Items(items, columns, vectors)
    test_table = Table("test", test, columns)
    train_table = None if train is None else Table("train", train, columns)
    study = Study(Table("lists", lists, columns), test_table, train_table, catalogue, k)
    trained, tagged = train_table is not None, catalogue.has_categories
    rated = train_table is not None and train_table.has("rating")
    judged = rated and test_table.has("rating")
    # Each metric, whether the input allows it, and whether it needs the user to have a test item.
    known: dict[str, tuple[Callable[[Study], Array], bool, bool]] = {
        "precision": (_precision, True, True),
        "relevant_precision": (_relevant_precision, judged, True),
        "recall": (_recall, True, True),
        "ndcg": (_ndcg, True, True),
        "alpha_ndcg": (partial(_alpha_ndcg, number("alpha", alpha, 0, 1)), tagged, True),
        "coverage": (_coverage, tagged, False),
        "relevant_coverage": (_relevant_coverage, tagged and rated, False),
        "test_coverage": (_test_coverage, tagged, True),
        "relevant_test_coverage": (_relevant_test_coverage, tagged and judged, True),
        "intra_list_distance": (_intra_list_distance, tagged or vectors is not None, False),
        "novelty": (_novelty, trained, False),
        "serendipity": (_serendipity, trained, True),
    }
    if metrics is None:
        metrics = [name for name, (_, is_possible, _) in known.items() if is_possible]
    results = {}
    for name in [metrics] if isinstance(metrics, str) else metrics:
        compute, _, needs_test = one_of("metric", name, known)
        values = compute(study)
        results[name] = np.where(study.test_sizes > 0, values, np.nan) if needs_test else values
    return pd.DataFrame(results, study.users, copy=False)


def _ratio(part: Array, whole: Array) -> Array:
    ratio: Array = part / np.where(whole > 0, whole, np.nan)
    return ratio


def _precision(study: Study) -> Array:
    return study.by_user(study.hits) / study.k


def _relevant_precision(study: Study) -> Array:
    return study.by_user(study.found_in(rows_of(study.liked_test))[0]) / study.k


def _recall(study: Study) -> Array:
    return _ratio(study.by_user(study.hits), study.test_sizes)


def _ndcg(study: Study) -> Array:
    deepest = min(study.k, max(study.places.max() + 1, study.test_sizes.max()))
    discounts = 1 / np.log2(np.arange(deepest) + 2)
    ideals = np.append(0, discounts.cumsum())[np.minimum(study.test_sizes, deepest)]
    return _ratio(study.by_user(study.hits * discounts[study.places]), ideals)


def _alpha_ndcg(alpha: float, study: Study) -> Array:
    scores = np.empty(len(study.users))
    scratch = np.empty(study.members.shape[1]), np.full(len(study.ids), -1)
    test = rows_of(study.matrix(*study.test_pairs))  # sorted, so that row order breaks no tie
    alpha_ndcgs(study.lists, study.hits, test, study.member_rows, study.k, alpha, *scratch, scores)
    return scores


def _coverage(study: Study) -> Array:
    return np.diff(study.covered.indptr) / max(1, study.items.categories().count)


def _relevant_coverage(study: Study) -> Array:
    liked = study.categories_of(study.liked(*study.train))
    shared: Array = study.covered.multiply(liked).sum(axis=1)
    return shared / max(1, study.items.categories().count)


def _test_coverage(study: Study) -> Array:
    tested = study.categories_of(study.matrix(*study.test_pairs))
    return _ratio(np.diff(study.covered.indptr), np.diff(tested.indptr))


def _relevant_test_coverage(study: Study) -> Array:
    liked = study.categories_of(study.liked_test)
    return _ratio(study.covered.multiply(liked).sum(axis=1), np.diff(liked.indptr))


def _intra_list_distance(study: Study) -> Array:
    vectors, means = study.items.catalogue.vectors, np.empty(len(study.users))
    metric = (
        SetJaccard(study.member_rows, np.full(study.members.shape[1], -1))
        if vectors is None
        else vectors.metric
    )
    mean_distances(study.lists, metric, len(study.items.ids), means)
    return means


def _novelty(study: Study) -> Array:
    counts, users = study.popularity
    surprise = -np.log2(np.maximum(counts, 1) / users)
    return _ratio(study.by_user(surprise[study.lists.columns]), np.diff(study.lists.starts))


def _serendipity(study: Study) -> Array:
    counts, _ = study.popularity
    is_obvious = np.zeros(len(counts), bool)
    is_obvious[np.argsort(-counts, kind="stable")[: study.k]] = True
    return study.by_user(study.hits & ~(is_obvious & (counts > 0))[study.lists.columns]) / study.k
