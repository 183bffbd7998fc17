"""The MDSR paper's base recommenders, defined as in MyMediaLite."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csr_array

from mdp_problems.checks import one_of, whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import incidence
from mdp_solvers.running.threads import thread_count

from ..tables.columns import Renamed, Table, plain
from ..tables.frames import Frame, like
from .products import NOTHING, top_products


def recommend(
    train: Frame,
    model: str = "user-knn",
    n: int = 100,
    *,
    neighbours: int = 80,
    seed: int = 0,
    threads: int | None = None,
    columns: Renamed | None = None,
) -> Frame:
    """Each user's n best unseen items as `user`, `item` and `score`, ready for `rerank`.

    Every training pair counts as 1.

    Args:
        model: "user-knn", "item-knn" or "wrmf", which needs the package `implicit`.
        neighbours: For the kNN models.
        seed: For WRMF.

    >>> import mdp, pandas as pd
    >>> train = pd.DataFrame({"user": ["ann", "bob", "bob"], "item": [1, 1, 2]})
    >>> mdp.recommend(train)
      user  item  score
    0  ann     2    1.0
    """
    table, threads = Table("train", train, columns), thread_count(threads)
    user_codes, users = table.complete("user").factorize()
    item_codes, items = table.complete("item").factorize()
    if not len(users):
        raise ValueError("train has no rows")
    if len(items) == len(item_codes) > len(users) > 1 and plain(table.name_of("item")) == "id":
        raise ValueError(
            "in train, 'id' differs on every row, so it cannot be the item;"
            " name that with columns= or --column item=NAME"
        )
    seen = incidence(user_codes, item_codes, (len(users), len(items)))
    n, neighbours = min(whole_number("n", n), len(items)), whole_number("neighbours", neighbours)
    models = {
        "user-knn": lambda: top_products(
            _nearest(seen, neighbours, threads), seen, seen, n, threads
        ),
        "item-knn": lambda: top_products(
            seen, _nearest(seen.T.tocsr(), neighbours, threads).T.tocsr(), seen, n, threads
        ),
        "wrmf": lambda: _wrmf(seen, n, seed, threads),
    }
    best, scores = one_of("model", model, models)()
    found = best != NOTHING
    owners = found.nonzero()[0]
    candidates = {"user": users[owners], "item": items[best[found]], "score": scores[found]}
    return like(train, pd.DataFrame(candidates))


def _nearest(seen: csr_array, count: int, threads: int) -> csr_array:
    """Each row's most similar rows by |A ∩ B| / √(|A||B|), with weights that sum to 1."""
    size = seen.shape[0]
    # A row's own length scales all of its similarities alike, and so cancels.
    scaled = (sparse.diags_array(seen.sum(axis=1) ** -0.5) @ seen).T.tocsr()
    itself = sparse.eye_array(size, format="csr")
    nearest, similarities = top_products(seen, scaled, itself, min(count, size), threads)
    rows, places = similarities.nonzero()
    weights = similarities[rows, places] / similarities.sum(axis=1)[rows]
    return csr_array((weights, (rows, nearest[rows, places])), shape=(size, size))


def _wrmf(seen: csr_array, n: int, seed: int, threads: int) -> tuple[Array, Array]:
    try:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits
    except ImportError:
        raise ValueError(
            "the model 'wrmf' needs the package implicit: pip install implicit"
        ) from None
    pairs = sparse.csr_matrix((seen.data, seen.indices, seen.indptr), seen.shape, np.float32)
    with threadpool_limits(1, "blas"):  # implicit has threads of its own
        # implicit's alpha is MyMediaLite's plus one.
        settings = {"factors": 10, "regularization": 0.015, "alpha": 2.0, "iterations": 15}
        model = AlternatingLeastSquares(
            **settings, use_cg=False, random_state=seed, num_threads=threads
        )
        model.fit(pairs, show_progress=False)
        best, scores = model.recommend(np.arange(seen.shape[0]), pairs, n)
    unseen = seen.shape[1] - np.diff(seen.indptr)
    return np.where(np.arange(n) < unseen[:, np.newaxis], best, NOTHING), scores
