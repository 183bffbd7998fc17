import pandas as pd
import pytest

import mdp
from mdp.synthetic import recommendations


def test_the_value_is_the_effective_number_of_categories():
    options = {"measure": "herfindahl", "diversity": 1, "n_categories": 4}
    with pytest.warns(mdp.BlankItemsWarning):
        problem = mdp.Reranking([3, 2, 1], 3, categories=["a|b|a", "c", None], **options)
    assert problem.value([0, 1, 2]) == pytest.approx(8 / 3 / 4)


def test_what_is_optimised_is_what_is_audited():
    candidates, items = recommendations(users=20, items=200, length=30)
    audited = {
        measure: mdp.audit(
            mdp.rerank(candidates, items, 5, measure=measure, diversity=1), items, samples=0
        )
        for measure in ("herfindahl", "coverage")
    }
    optimised, covering = (audit.users["herfindahl"] for audit in audited.values())
    assert optimised.mean() > covering.mean()
    own = candidates[:30]
    options = {"measure": "herfindahl", "diversity": 1, "n_categories": 16}
    alone = mdp.diversify(own["score"], 5, categories=items["categories"][own["item"]], **options)
    assert alone.value * 16 == pytest.approx(optimised[0])


def test_an_unknown_item_adds_nothing():
    candidates = pd.DataFrame({"user": 1, "item": [1, 9, 2], "rank": [1, 2, 3]})
    items = pd.DataFrame({"item": [1, 2], "categories": ["a", "b"]})
    with pytest.warns(mdp.BlankItemsWarning):
        assert mdp.rerank(candidates, items, 2, measure="herfindahl")["item"].tolist() == [1, 2]
