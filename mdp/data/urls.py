"""Giving URLs categories by keywords."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd


def classify_urls(urls: Iterable[str], keywords: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """An items table of the distinct URLs that match exactly one category.

    A URL matches a category if it contains one of its keywords, in any letter case.
    """
    if not keywords:
        raise ValueError("there are no keyword lists")
    distinct = pd.Series(urls if isinstance(urls, pd.Series) else list(urls), dtype="str")
    distinct = distinct.dropna().drop_duplicates(ignore_index=True)
    lowered, matches = distinct.str.lower(), np.zeros((len(keywords), len(distinct)), bool)
    for matched, (category, words) in zip(matches, keywords.items(), strict=True):
        for word in [words] if isinstance(words, str) else words:
            if not word:
                raise ValueError(
                    f"the category {category!r} has an empty keyword, which is in every URL"
                )
            matched |= lowered.str.contains(word.lower(), regex=False).to_numpy()
    is_clear = matches.sum(axis=0) == 1
    categories = pd.Index(list(keywords))[matches.argmax(axis=0)[is_clear]]
    return pd.DataFrame({"item": distinct[is_clear].array, "categories": categories})
