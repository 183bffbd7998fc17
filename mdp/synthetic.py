"""A synthetic catalogue and recommender, for trying things out without a download."""

import numpy as np
import pandas as pd

GENRES = np.array(
    [
        *("Drama", "Comedy", "Action", "Thriller", "Romance", "Horror", "Adventure", "Sci-Fi"),
        *("Crime", "Family", "War", "Documentary", "Musical", "Mystery", "Animation", "Western"),
    ]
)


def recommendations(
    users: int = 1000, items: int = 2000, length: int = 100, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Candidates and items for `rerank`. Each user's top is crowded with a few favourite genres.

    >>> import mdp.synthetic
    >>> candidates, items = mdp.synthetic.recommendations(users=3, length=20)
    >>> candidates.shape, list(items)
    ((60, 3), ['item', 'categories'])
    """
    rng = np.random.default_rng(seed)
    popularity = 1 / np.arange(2, len(GENRES) + 2)
    popularity /= popularity.sum()
    has_genre = rng.multinomial(rng.integers(1, 4, items), popularity) > 0
    tastes = rng.dirichlet(8 * popularity, users)
    scores = tastes @ has_genre.T + rng.normal(0, 0.12, (users, items))
    top = np.argsort(-scores, axis=1)[:, :length]
    candidates = {
        "user": np.repeat(np.arange(users), top.shape[1]),
        "item": top.ravel(),
        "score": np.take_along_axis(scores, top, axis=1).ravel(),
    }
    catalogue = {"item": np.arange(items), "categories": ["|".join(GENRES[x]) for x in has_genre]}
    return pd.DataFrame(candidates), pd.DataFrame(catalogue)
