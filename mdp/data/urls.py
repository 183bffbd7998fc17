"""Giving URLs categories by keywords."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mdp_problems.checks import as_list
from mdp_problems.core.labels import label_key

from ..tables.columns import Table
from ..tables.frames import as_text


def classify_urls(urls: Iterable[str], keywords: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """An items table of the distinct URLs that match exactly one category.

    A URL matches a category if it contains one of its keywords, in any letter case.

    >>> import mdp
    >>> mdp.classify_urls(["x.com/NBA", "x.com/home"], {"sport": ["nba"]}).values.tolist()
    [['x.com/NBA', 'sport']]
    """
    if not keywords:
        raise ValueError("there are no keyword lists")
    given = urls if isinstance(urls, pd.Series) else pd.Series(as_list(urls), dtype=object)
    distinct = as_text(given).drop_null().unique().to_pandas()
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


def keywords_in(table: Table) -> dict[str, list[str]]:
    """Each category's keywords, from the columns `category` and `keyword`. `|` joins several."""
    keywords: dict[str, list[str]] = {}
    categories, texts = (as_text(table.complete(role)) for role in ("categories", "keyword"))
    for category, text in zip(categories.to_pylist(), texts.to_pylist(), strict=True):
        keywords.setdefault(label_key(category), []).extend(map(str.strip, text.split("|")))
    return keywords
