"""The audit beside plain pandas, `evaluate` beside ranx, and the kNN models beside implicit's."""

import argparse
import resource
import warnings
from functools import partial

import numpy as np
import pandas as pd

import mdp
from timing import data_folder, median_seconds

SAMPLES = 10


def generated_log(scale):
    """The Sogou log's size times `scale`, with text ids and 16 categories of unequal size."""
    rng = np.random.default_rng(0)
    visits, users, urls = (scale * count for count in (1_800_000, 900_000, 700_000))

    def names(prefix, count):
        return prefix + pd.Series(np.arange(count)).astype("int64[pyarrow]").astype("str")

    def everyone_then_skewed(count):
        extra = (count * rng.random(visits - count) ** 3).astype(np.int64)
        return rng.permutation(np.append(np.arange(count), extra))

    items = pd.DataFrame({"item": names("http://example.com/", urls)})
    items["categories"] = names("topic ", 16).array.take((16 * rng.random(urls) ** 2).astype(int))
    log = {
        "user": names("user-", users).array.take(everyone_then_skewed(users)),
        "item": items["item"].array.take(everyone_then_skewed(urls)),
    }
    return pd.DataFrame(log), items


def pandas_audit(log, items):
    """The same figures by merge and group-by, on integer codes, for items of one category."""
    items = pd.DataFrame(
        {
            "url": items["item"],
            "item": range(len(items)),
            "category": items["categories"].factorize()[0],
        }
    )
    visits = log.rename(columns={"item": "url"}).merge(items[["url", "item"]])
    visits, items = (
        pd.DataFrame({"user": visits["user"].factorize()[0], "item": visits["item"]}),
        items.drop(columns="url"),
    )

    def walks(edges):
        edges = edges.merge(items, on="item")
        edges["share"] = 1 / edges.groupby("item")["user"].transform("size")
        pairs = edges.groupby(["user", "category"], sort=False)["share"].agg(["size", "sum"])
        sides = (("size", "user"), ("sum", "category"))
        return [(pairs[x] / pairs[x].groupby(by).transform("sum"), by) for x, by in sides]

    def herfindahl(p, by):
        return 1 / (p**2).groupby(by).sum()

    rng, usual = np.random.default_rng(0), [0, 0]
    for _ in range(SAMPLES):
        drawn = walks(visits.assign(item=rng.integers(len(items), size=len(visits))))
        usual = [
            total + herfindahl(*side) / SAMPLES for total, side in zip(usual, drawn, strict=True)
        ]
    _, categories = (
        pd.DataFrame(
            {
                "richness": p.groupby(by).size(),
                "shannon": (-p * np.log(p)).groupby(by).sum(),
                "berger_parker": 1 / p.groupby(by).max(),
                "herfindahl": (index := herfindahl(p, by)),
                "calibrated": index / mean,
            }
        )
        for (p, by), mean in zip(walks(visits), usual, strict=True)
    )
    return np.average(categories["calibrated"], weights=items.groupby("category").size())


def audit(options):
    log, items = generated_log(options.scale)
    jobs = {
        f"mdp, {threads} thread(s)": partial(
            mdp.audit, log, items, samples=SAMPLES, threads=threads
        )
        for threads in (2, 1)
    }
    system = jobs["mdp, 2 thread(s)"]().system
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Index {system:.4f}; the process peaked at {peak:.2f} GB with the input")
    if options.scale == 1:
        print(f"pandas' index: {pandas_audit(log, items):.4f}")
        jobs["pandas"] = partial(pandas_audit, log, items)
    report(jobs, 3 if options.scale == 1 else 1)


def movielens():
    ratings, items = mdp.load_dataset(data_folder() / "ml-1m")
    train, _, test = mdp.split_by_time(ratings)
    return train, test, items


def report(jobs, repeats):
    seconds = median_seconds(jobs, repeats)
    for name, own in seconds.items():
        print(f"{name}: {own:.4f} s, {own / next(iter(seconds.values())):.2f} times the first")


def evaluate(_):
    import ranx

    train, test, items = movielens()
    lists, metrics = mdp.recommend(train, n=10), ["precision", "recall", "ndcg"]
    lists["score"] = -lists.groupby("user").cumcount().astype(float)  # no ties to break differently
    # ranx wants text ids, and is given them for free.
    judged, ranked = (
        frame[["user", "item", "score"]]
        .astype({"user": str, "item": str})
        .astype({"user": object, "item": object})
        for frame in (test.assign(score=1), lists)
    )

    def convert():
        return ranx.Qrels.from_df(judged, "user", "item", "score"), ranx.Run.from_df(
            ranked, "user", "item", "score"
        )

    def theirs(qrels, run):
        return ranx.evaluate(qrels, run, [f"{name}@10" for name in metrics])

    def ours():
        return mdp.evaluate(lists, test, items, metrics=metrics)

    ready = convert()
    print("Largest difference:", np.abs(ours().mean() - list(theirs(*ready).values())).max())
    report(
        {
            "mdp": ours,
            "ranx, converted already": lambda: theirs(*ready),
            "ranx, from DataFrames": lambda: theirs(*convert()),
        },
        5,
    )


def knn(_):
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    train, _, _ = movielens()

    def theirs():
        seen = csr_matrix(
            (np.ones(len(train)), [train[role].factorize()[0] for role in ("user", "item")])
        )
        model = CosineRecommender(K=80, num_threads=1)
        model.fit(seen, show_progress=False)
        return model.recommend(np.arange(seen.shape[0]), seen, 100)

    jobs = {
        model: lambda model=model: mdp.recommend(train, model, threads=1)
        for model in ("item-knn", "user-knn")
    }
    report({"implicit": theirs, **jobs}, 3)


STUDIES = {"audit": audit, "evaluate": evaluate, "knn": knn}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", choices=STUDIES)
parser.add_argument("--scale", type=int, default=1, help="of the audit's log")
arguments = parser.parse_args()
warnings.simplefilter("ignore")
STUDIES[arguments.data](arguments)
