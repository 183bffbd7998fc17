"""Page 2 for every user."""

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import CATEGORY_MEASURES, VECTOR_MEASURES
from mdp.comparison.identity import fingerprint

pytestmark = pytest.mark.usefixtures("interpreted")

RNG = np.random.default_rng(0)
ITEMS = pd.DataFrame(
    {"item": range(30), "categories": [list(set(RNG.integers(12, size=2))) for _ in range(30)]}
)
VECTORS = RNG.normal(size=(30, 12))
CANDIDATES = pd.concat(
    pd.DataFrame({"user": user, "item": RNG.permutation(24)[:n], "score": -np.arange(n)})
    for user, n in (("ann", 12), ("bob", 2), ("cy", 9), ("di", 10))
)
GENRES = pd.DataFrame({"item": list("abcde"), "genre": ["War", "War", "Drama", "Crime", "Drama"]})
FOUR = pd.DataFrame({"user": 1, "item": list("abcd"), "score": [4, 3, 2, 1]})


@pytest.mark.parametrize("measure", [*CATEGORY_MEASURES, *VECTOR_MEASURES])
def test_each_user_gets_what_diversify_gives(measure):
    options = {"k": 3, "measure": measure, "diversity": 0.7}
    given = {"items": ITEMS, "vectors": VECTORS, "history": CANDIDATES[["user", "item"]]}
    first = mdp.rerank(CANDIDATES, **given, **options)
    elsewhere = pd.DataFrame({"user": "ann", "item": [27, 28]})
    shown = pd.concat([first[first["user"] != "cy"], elsewhere])
    second = mdp.rerank(CANDIDATES, existing=shown, **given, **options)
    assert second["user"].unique().tolist() == ["ann", "cy", "di"]
    for user, own in second.groupby("user"):
        listed = CANDIDATES["item"][CANDIDATES["user"] == user].tolist()
        rows = np.array([*listed, 27, 28] if user == "ann" else listed)
        alone = mdp.diversify(
            -np.arange(len(rows)),
            categories=ITEMS["categories"][rows],
            vectors=VECTORS[rows],
            history=ITEMS["categories"][listed],
            existing=np.flatnonzero(np.isin(rows, shown["item"][shown["user"] == user])),
            **options,
        )
        assert own["item"].tolist() == rows[alone.selected].tolist()


def test_ids_hold_for_every_user_and_need_not_be_candidates():
    assert mdp.rerank(FOUR, GENRES, 1, diversity=0.9, existing=["a"])["item"].tolist() == ["c"]
    assert mdp.rerank(FOUR, GENRES, 1, diversity=0.9, existing=["a", "e"])["item"].tolist() == ["d"]
    assert mdp.rerank(FOUR, GENRES, 1, existing=list("abcd")).empty
    assert mdp.rerank(FOUR, GENRES, 1, existing=FOUR[:0])["item"].tolist() == ["a"]


def test_ids_that_differ_by_user_keep_each_users_meaning():
    table = pd.concat([FOUR.assign(genre=list("xxyy")), FOUR.assign(user=2, genre=list("yxyy"))])
    lists = mdp.rerank(table, k=1, diversity=0.9, existing=["a"])
    assert lists["item"].tolist() == ["c", "b"]


def test_unknown_ids_are_reported():
    with pytest.warns(mdp.BlankItemsWarning, match="1 user.* existing"):
        mdp.rerank(FOUR, GENRES, 1, existing=["a", "retired"])
    with pytest.raises(ValueError, match="existing"):
        mdp.rerank(FOUR, GENRES, 1, existing=[0, 1])


def test_constraints_hold_on_the_new_items():
    quota = mdp.Quota("genre", at_least={"War": 1})
    lists = mdp.rerank(FOUR, GENRES, 2, diversity=0.9, existing="a", exclude="c", quotas=quota)
    assert lists["item"].tolist() == ["b", "d"]
    with pytest.raises(mdp.InfeasibleError):
        mdp.rerank(FOUR, GENRES, 2, existing="a", include="a")


@pytest.mark.parametrize("name", ["lists.csv", "lists.parquet"])
def test_the_command_takes_its_own_output_or_ids(cli, folder, name):
    FOUR.to_csv("lists.csv", index=False)
    FOUR.to_parquet("lists.parquet")
    GENRES.to_csv("genres.csv", index=False)
    command = "rerank", name, "genres.csv", "-k", 1, "--diversity", 0.9
    assert cli(*command, "-o", "page1.csv")[0] == 0
    assert cli(*command, "--existing", "page1.csv")[1].splitlines()[1].startswith("1,c,")
    assert cli(*command, "--existing", "a", "--existing", "e")[1].splitlines()[1].startswith("1,d,")


def test_existing_items_are_part_of_a_problems_identity():
    problems = [
        mdp.Reranking([-np.inf, 2, 1], 1, categories=[first, "a", "b"], existing=existing)
        for first, existing in (("a", None), ("a", [0]), ("b", [0]), ("a", [0]))
    ]
    prints = list(map(fingerprint, problems))
    assert (len(set(prints)), prints[1]) == (3, prints[3])
