"""Categories and quota labels are read alike from Python and from every kind of file."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import mdp
from mdp.files.tables import read_table
from mdp.tables.items import Items
from mdp_problems.core.categories import Categories


def genres_in(name):
    categories = Items(read_table(Path(name), ["item"], {})[0].frame, None).categories()
    return ["+".join(sorted(categories[row])) for row in range(len(categories))]


@pytest.mark.parametrize(
    ("name", "genres"),
    [
        ("na-genre.csv", "Drama,,War"),
        ("genre-dicts.csv", "Drama,Drama,Drama+War,Comedy,Horror,Comedy+Romance"),
        ("genre-brackets.csv", "Science Fiction,Literary Fiction,Drama+War,Comedy,Horror,Comedy"),
        ("recbole.item", "Drama,Drama,Drama+War,Comedy,Horror,Comedy+Romance"),
    ],
)
def test_the_samples(folder, name, genres):
    assert genres_in(name) == genres.split(",")


def test_movielens_films(folder):
    assert genres_in(folder("movies.dat", "1::Heat: A, B (1995)::Crime|War\n2::X::\n")) == [
        "Crime+War",
        "",
    ]


@pytest.mark.parametrize(
    "entry",
    [
        *("Film Noir|War", "['Film Noir', 'War']", "['Film Noir' 'War']", '["Film Noir","War"]'),
        *('{"Film Noir",War}', 'c("Film Noir", "War")', "('Film Noir', 'War')", "[Film Noir|War]"),
        "[np.str_('Film Noir'), np.str_('War')]",
        '[{"id": 1, "name": "Film Noir"}, {"id": 2, "name": "War"}]',
        [{"id": 1, "name": "Film Noir"}, {"id": 2, "name": "War"}],
        ["Film Noir", "War", "WAR", None, "N/A"],
    ],
)
def test_spellings_of_two_labels(entry):
    categories = Categories.of([entry, "[]", None])
    assert [categories[row] for row in range(3)] == [{"Film Noir", "War"}, set(), set()]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_comma_needs_the_separator_everywhere(cli, folder, dtype):
    genres = pd.Series(["Drama, Romance", "Romance, Drama", "War"], dtype=dtype)
    table = pd.DataFrame({"user": 1, "item": [1, 2, 3], "score": [3, 2, 1], "genres": genres})
    table.to_parquet("c.parquet")
    for call in (
        lambda **given: mdp.rerank(table, k=2, **given)["item"].tolist() == [1, 3],
        lambda **given: mdp.diversify([3, 2, 1], 2, categories=genres, **given).selected[1] == 2,
        lambda **given: mdp.evaluate(table[:1], table[:1], table, **given)["coverage"][1] == 2 / 3,
        lambda **given: len(mdp.audit(table, table, samples=0, **given).categories) == 3,
    ):
        with pytest.raises(ValueError, match="one category or several"):
            call()
        assert call(category_separator=",")
    assert "--category-separator" in cli("rerank", "c.parquet")[2][0]
    assert ",3,2," in cli("rerank", "c.parquet", "-k", 2, "--category-separator", ",")[1]


def test_letter_case_does_not_count_in_quotas_or_history():
    brands, scores = ["Nike", "NIKE", "Puma"], [3, 2, 1]
    for limit in 1, {"nike": 1}:
        quotas = [mdp.Quota(brands, at_most=limit)]
        assert mdp.diversify(scores, 2, diversity=0, quotas=quotas).selected.tolist() == [0, 2]
    calibrated = mdp.diversify(scores, 1, categories=brands, history=["PUMA"], diversity=1)
    assert calibrated.selected.tolist() == [2]


def test_in_one_file_an_item_has_the_genres_of_all_its_rows(cli, folder):
    folder("c.csv", "id,score,genre\na,3,x\na,3,y\nb,2,y\nc,1,z\n")
    out = cli("rerank", "c.csv", "-k", 2, "--diversity", 0.9)[1]
    assert [line[0] for line in out.splitlines()[1:]] == ["a", "c"]


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("category", list("xxyxyx"), {}),
        ("vector", [[1, 0], [1, 0], [0, 1], [1, 0], [0, 1], [1, 0]], {}),
        ("brand", list("xxyxyx"), {"diversity": 0, "quotas": [mdp.Quota("brand", at_most=1)]}),
    ],
)
def test_ids_numbered_afresh_in_each_query(column, values, options):
    table = pd.DataFrame({"query": list("pppqqq"), "id": [0, 1, 2] * 2, "score": [3, 2, 1] * 2})
    lists = mdp.rerank(table.assign(**{column: values}), k=2, **{"diversity": 0.9} | options)
    assert lists["id"].tolist() == [0, 2, 0, 1]


FLAGS = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 1], [0, 0, 1]])
COLUMNS = dict(zip("abc", FLAGS.T, strict=True))
TEXTS = [b"x", b"X", "y|é".encode(), "É".encode()]
SAME_LABELS = {
    "bytes": TEXTS,
    "numpy bytes": np.array(TEXTS),
    "arrow bytes": pa.array(TEXTS),
    "lists of bytes": [text.split(b"|") for text in TEXTS],
    "csr": sparse.csr_matrix(FLAGS),
    "coo": sparse.coo_array(FLAGS > 0),
    "numpy": FLAGS,
    "lists": FLAGS.tolist(),
    "pandas": pd.DataFrame(COLUMNS).astype({"a": bool, "b": "Int64"}),
    "polars": pl.DataFrame(COLUMNS),
    "polars arrays": pl.Series(FLAGS),
    "arrow": pa.table(COLUMNS),
    "arrow lists": pa.array(FLAGS.tolist()),
}


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("labels", SAME_LABELS.values(), ids=SAME_LABELS)
def test_bytes_and_matrices(labels):
    assert (Categories.of(labels).matrix().toarray() == FLAGS).all()
    scores, quota = [4, 3, 2, 1], mdp.Quota(labels, at_most=1)
    assert mdp.diversify(scores, 2, categories=labels).selected.tolist() == [0, 2]
    assert mdp.diversify(scores, 2, quotas=[quota]).selected.tolist() == [0, 2]
    assert mdp.diversify(scores, 3, spacing=[mdp.Spacing(labels)]).selected.tolist() == [0, 2, 1]
    candidates = pd.DataFrame({"user": 1, "item": range(4), "score": scores})
    lists = mdp.rerank(candidates, candidates[["item"]], k=2, diversity=0, quotas=[quota])
    assert lists["item"].tolist() == [0, 2]


def test_what_is_no_matrix_of_flags():
    assert Categories.of([[0, 1], [0], [1]]).sizes.tolist() == [2, 1, 1]
    assert Categories.of([[0, 1]])[0] == {0, 1}
    with pytest.raises(ValueError, match="must hold 0 and 1, not 2"):
        Categories.of(sparse.csr_array(2 * FLAGS))
