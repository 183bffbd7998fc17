"""One request at a time, by ids in a catalogue of 200,000, beside pyversity: `serving.py`.

The peer looks its ids up and gathers its vectors or one-hot rows, as a service would have to.
"""

import os
from functools import partial

import numpy as np
import pandas as pd
import pyversity

import mdp
from timing import data_folder, median_seconds

ITEMS, REQUESTS, GENRES, TURNS = 200_000, 1000, 18, 11
rng = np.random.default_rng(0)


def requests(length, id_kind):
    """Whole numbers come in an array and texts in a list. The scores are best first."""
    rows = [rng.choice(ITEMS, length, replace=False) for _ in range(REQUESTS)]
    ids = rows if id_kind is int else [[f"sku-{row}" for row in own] for own in rows]
    return list(zip(ids, -np.sort(-rng.random((REQUESTS, length))), strict=True))


def catalogue(id_kind):
    ids = range(ITEMS) if id_kind is int else [f"sku-{row}" for row in range(ITEMS)]
    return pd.DataFrame({"item": ids})


def clustered(width):
    centres = rng.standard_normal((300, width), np.float32)
    return centres[rng.integers(300, size=ITEMS)] + rng.standard_normal((ITEMS, width), np.float32)


def genres():
    codes, one_hot = rng.integers(GENRES, size=(ITEMS, 2)), np.zeros((ITEMS, GENRES), np.float32)
    np.put_along_axis(one_hot, codes, 1, axis=1)
    return [f"g{one}|g{other}" for one, other in codes], one_hot


def microseconds(jobs, count):
    """The turn whose ratio is the median. Turns are short, since the machine's speed drifts."""
    turns = [median_seconds(jobs, 1) for _ in range(TURNS)]
    turns.sort(key=lambda times: times["ours"] / times["peer"])
    return {name: 1e6 * seconds / count for name, seconds in turns[TURNS // 2].items()}


def serve(ranker, asked):
    for ids, scores in asked:
        ranker(ids, scores)


def beside_the_peer(title, items, rows, length, k, method, **options):
    id_kind = int if items["item"].dtype.kind == "i" else str
    asked, row_of = requests(length, id_kind), {x: row for row, x in enumerate(items["item"])}

    def peer():
        for ids, scores in asked:
            own = ids if id_kind is int else [row_of[x] for x in ids]
            picks = method(rows[own], scores, k).indices
            ids[picks].tolist() if id_kind is int else [ids[x] for x in picks]

    ours = partial(serve, mdp.Reranker(items, k, **options), asked)
    show(f"{title}, {id_kind.__name__} ids", microseconds({"ours": ours, "peer": peer}, REQUESTS))


def show(title, times):
    ours, peer = times["ours"], times["peer"]
    print(f"{title:45} {ours:7.1f} µs, beside {peer:7.1f} µs: {peer / ours:.2f} times as fast")


def plain_requests(id_kind):
    items = catalogue(id_kind)
    for length, width, k in (100, 384, 10), (20, 64, 5), (1000, 128, 50):
        vectors = clustered(width)
        for solver, method in ("mmr", pyversity.mmr), ("auto", pyversity.msd):
            title = f"{length} × {width} → {k}, {solver}"
            beside_the_peer(
                title, items, vectors, length, k, method, vectors=vectors, solver=solver
            )
    labels, one_hot = genres()
    beside_the_peer(
        "100 → 10, coverage", items.assign(genres=labels), one_hot, 100, 10, pyversity.mmr
    )


def whole_pages():
    """The pages of `constraints.py`, and then with each user's own exclusions and slot."""
    items = catalogue(int).assign(genres=genres()[0], brand=rng.zipf(1.3, ITEMS) % 30)
    items["department"] = rng.integers(8, size=ITEMS)
    items["price"], asked = rng.lognormal(3, 0.8, ITEMS).round(2), requests(100, int)
    ids, scores = (np.array(column) for column in zip(*asked, strict=True))
    on_sale = np.setdiff1d(items["item"][items["price"] < 20], ids)[:REQUESTS]
    candidates, vectors = mdp.from_arrays(ids, scores), clustered(384)
    seen = mdp.from_arrays(ids[:, 1:6], scores[:, 1:6])
    by_user = {
        "exclude": seen,
        "slots": {3: pd.DataFrame({"user": range(REQUESTS), "item": on_sale})},
    }
    own = [{"exclude": x[1:6], "slots": {3: ad}} for x, ad in zip(ids, on_sale, strict=True)]
    for limit, is_personal in (300, False), (200, False), (120, False), (200, True):
        bind = partial(
            mdp.Reranker,
            items,
            measure="coverage:department + coverage + max-sum",
            vectors=vectors,
            quotas=[mdp.Quota("brand", at_most=3), mdp.Budget("price", at_most=limit)],
            spacing=mdp.Spacing("brand"),
            slots={3: on_sale[0]},
            threads=1,
        )
        ours = partial(pages, bind(), asked, own if is_personal else [{}] * REQUESTS)
        batch = partial(bind(**by_user if is_personal else {}).rerank, candidates)
        title = f"A {'personal ' * is_personal}page within {limit}, beside a batch"
        show(title, microseconds({"ours": ours, "peer": batch}, REQUESTS))
        print("The same lists:", np.ravel(ours()).tolist() == batch()["item"].tolist())


def pages(ranker, asked, marks):
    return [ranker(*request, **own).items for request, own in zip(asked, marks, strict=True)]


def lastfm():
    """The peer's rows are ready: for each list, one-hot over the tags that it has."""
    log, items = mdp.load_dataset(data_folder() / "lastfm")
    items = items[items["categories"].map(len) > 0]
    lists = mdp.recommend(log[log["item"].isin(items["item"])], "user-knn", 100).groupby("user")
    asked = [(x["item"].to_numpy(), x["score"].to_numpy()) for _, x in lists if len(x) > 10][:500]
    tags = items.set_index("item")["categories"]
    ready = [
        pd.get_dummies(tags[ids].explode()).groupby(level=0, sort=False).max() for ids, _ in asked
    ]
    ready = [np.ascontiguousarray(rows, np.float32) for rows in ready]

    def peer():
        for rows, (_, scores) in zip(ready, asked, strict=True):
            pyversity.mmr(rows, scores, 10)

    ours = partial(serve, mdp.Reranker(items), asked)
    show("Last.fm's tags", microseconds({"ours": ours, "peer": peer}, len(asked)))


if __name__ == "__main__":
    plain_requests(int)
    plain_requests(str)
    whole_pages()
    if "MDP_DATA" in os.environ:
        lastfm()
