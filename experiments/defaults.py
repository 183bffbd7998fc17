"""What the default options do to real lists, at two depths.

The argument is the file of `embed_banking.py`. For the measures on vectors, a recommender's items
are embedded by a truncated SVD of its training pairs.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

import mdp
from timing import data_folder

DATASETS = "ml-1m", "ml-latest-small", "ciaodvd", "lastfm"
ON_CATEGORIES = "coverage", "herfindahl", "calibration"
ON_VECTORS = "max-sum", "max-min", "log-det", "facility-location"
MOST_USERS, QUERIES = 6040, 1000
rng = np.random.default_rng(0)


def split(log):
    if "time" not in log:
        log = log.assign(time=rng.random(len(log)))
    train, _, test = mdp.split_by_time(log)
    return train[["user", "item"]], test[["user", "item"]]


def item_vectors(train, items):
    users, rows = train["user"].factorize()[0], pd.Index(items["item"]).get_indexer(train["item"])
    pairs = csr_array((np.ones(len(train)), (rows, users)), (len(items), users.max() + 1))
    left, lengths, _ = svds(pairs, 64, random_state=0)
    return np.ascontiguousarray(left * lengths)


def changes(candidates, lists, rate):
    """Relative to the plain top k, in per cent."""
    before, after = rate(candidates), rate(lists)
    best = candidates[candidates["score"] == candidates.groupby("user")["score"].transform("max")]
    kept = best[["user", "item"]].merge(lists)["user"].nunique()
    return {
        "precision": 100 * (after.iloc[0] / before.iloc[0] - 1),
        "diversity": 100 * (after.iloc[1] / before.iloc[1] - 1),
        "best stays": 100 * kept / best["user"].nunique(),
        "unproved": lists.attrs.get("unproved", 0),
    }


def on_ratings(name):
    log, items = mdp.load_dataset(data_folder() / name)
    (train, test), items = split(log), items.drop_duplicates("item")
    vectors, deepest = item_vectors(train, items), mdp.recommend(train, "user-knn", 500)
    users = rng.permutation(deepest["user"].unique())[:MOST_USERS]
    deepest = deepest[deepest["user"].isin(users)]
    for measure in *ON_CATEGORIES, *ON_VECTORS:
        given = {"vectors": vectors} if measure in ON_VECTORS else {}
        metrics = ["precision", "intra_list_distance" if given else "coverage"]
        history = train if measure == "calibration" else None

        def rate(lists, metrics=metrics, given=given):
            return mdp.evaluate(lists, test, items, k=10, metrics=metrics, **given).mean()

        for depth in 100, 500:
            candidates = deepest.groupby("user").head(depth)
            lists = mdp.rerank(candidates, items, measure=measure, history=history, **given)
            yield (measure, name, depth), changes(candidates, lists, rate)


def on_questions(model, vectors):
    """Each query against all other questions. A hit is a question of the same intent."""
    intents = pd.read_csv(data_folder() / "selection/banking77.csv")["category"].to_numpy()
    queries, items = (
        rng.permutation(len(vectors))[:QUERIES],
        pd.DataFrame({"item": range(len(vectors))}),
    )
    cosines = vectors[queries] @ vectors.T
    cosines[np.arange(QUERIES), queries] = -np.inf
    nearest = np.argsort(-cosines, axis=1, kind="stable")
    test = pd.DataFrame(np.argwhere(intents[queries, None] == intents), columns=["user", "item"])

    def rate(lists):
        metrics = ["precision", "intra_list_distance"]
        return mdp.evaluate(lists, test, items, k=8, metrics=metrics, vectors=vectors).mean()

    for measure in ON_VECTORS:
        for depth in 50, 400:
            top = nearest[:, :depth]
            candidates = mdp.from_arrays(top, np.take_along_axis(cosines, top, axis=1))
            lists = mdp.rerank(candidates, k=8, vectors=vectors, measure=measure)
            yield (measure, model, depth), changes(candidates, lists, rate)
            query = dict(enumerate(vectors[queries]))
            lists = mdp.rerank(candidates, k=8, vectors=vectors, measure=measure, query=query)
            yield (measure, f"{model}, query=", depth), changes(candidates, lists, rate)


if __name__ == "__main__":
    warnings.simplefilter("ignore", mdp.BlankItemsWarning)
    rows = {key: row for name in DATASETS for key, row in on_ratings(name)}
    for model, vectors in np.load(sys.argv[1]).items():
        rows |= on_questions(model, vectors)
    table = pd.DataFrame(rows).T.unstack().round(1)
    print(table.to_string())
