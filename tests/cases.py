"""Small random problems of every kind, and constraints for them."""

from functools import partial

import numpy as np

import mdp

PAPER = {"relevance": "rank", "n_categories": "all"}
CATEGORY_MEASURES = ["coverage", "herfindahl", "calibration"]
VECTOR_MEASURES = ["max-sum", "max-min", "log-det", "facility-location"]
BLEND = "coverage + 2*max-sum"
KINDS = [*CATEGORY_MEASURES, *VECTOR_MEASURES, "MaxSum", "MaxMin"]


def random_builder(kind, n, k, rng, is_awkward=False):
    """A function from constraints to a problem. An awkward one has ties and repeated items."""
    rows = rng.integers(n, size=n) if is_awkward else np.arange(n)
    scores, vectors = rng.random(n)[rows], rng.normal(0.3, 1, size=(n, 6))[rows]
    if kind in ("MaxSum", "MaxMin"):
        return partial(getattr(mdp, kind), np.linalg.norm(vectors[:, None] - vectors, axis=2), k)
    options = {
        "measure": kind,
        "diversity": rng.choice([0.2, 0.5, 0.8, 1.0]),
        "relevance": str(rng.choice(["top", "rank", "score", "raw"])),
    }
    if kind in VECTOR_MEASURES:
        return partial(mdp.Reranking, scores, k, vectors=vectors, **options)
    labels = [set(rng.integers(9, size=rng.integers(1, 4)).tolist()) for _ in range(n + 4)]
    if kind == BLEND:
        options["vectors"] = vectors
    return partial(
        mdp.Reranking,
        scores,
        k,
        categories=[labels[x] for x in rows],
        history=labels[n:],
        **options,
    )


def random_constraints(n, k, rng):
    """Up to three overlapping groupings, one with several labels an item. Some are infeasible."""
    brands = [int(x) if x < 4 else None for x in rng.integers(5, size=n)]
    tags = [set(rng.integers(5, size=2).tolist()) for _ in range(n)]
    quotas = [
        mdp.Quota(brands, at_most=int(rng.integers(1, 3))),
        mdp.Quota(rng.integers(3, size=n).tolist(), int(k >= 3), int(rng.integers(2, 4))),
        mdp.Quota(tags, at_least={min(tags[0]): int(rng.integers(1, 3))}, at_most=3),
    ]
    items = rng.permutation(n).tolist()
    return {
        "include": items[: rng.integers(2)],
        "exclude": items[1 : 1 + min(rng.integers(3), n - k)],
        "quotas": [quotas[x] for x in rng.permutation(3)[: rng.integers(1, 4)]],
    }


def random_budgets(n, k, rng):
    """One or two, in tenths so that sums often equal their limits. Some values are negative."""
    prices, margins = rng.integers(1, 30, size=n) / 10, rng.integers(-10, 20, size=n) / 10
    middle = round(1.5 * k, 1)
    budgets = [
        mdp.Budget(prices, at_most=round(k * rng.uniform(0.7, 1.6), 1)),
        mdp.Budget(margins, at_least=round(k * rng.uniform(0.2, 0.9), 1)),
        mdp.Budget(prices[::-1], at_least=middle - 1, at_most=middle + 0.5),
    ]
    return [budgets[x] for x in rng.choice(3, rng.integers(1, 3), False, [0.6, 0.25, 0.15])]


def random_page(n, k, rng, has_order=True):
    """Any mix of budgets, spacing, slots and the other constraints. Some are infeasible."""
    rules = random_constraints(n, k, rng)
    rules["quotas"] = rules["quotas"][: rng.integers(3)]
    if not has_order or rng.random() < 0.7:
        rules["quotas"] += random_budgets(n, k, rng)
    if has_order:
        sellers = [int(x) if x < 4 else None for x in rng.integers(5, size=n)]
        styles = [set(rng.integers(8, size=2).tolist()) for _ in range(n)]
        spacing = [mdp.Spacing(sellers, int(rng.integers(2, 5))), mdp.Spacing(styles)]
        rules["spacing"] = [spacing[x] for x in rng.permutation(2)[: rng.choice([0, 1, 1, 1, 2])]]
        free = rng.permutation([x for x in range(n) if x not in rules["exclude"]]).tolist()
        places = (1 + rng.permutation(k)).tolist()[: rng.integers(3)]
        rules["slots"] = dict(zip(places, free, strict=False))
    return rules
