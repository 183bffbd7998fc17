"""Which column has which role, and which way it points."""

import io

import numpy as np
import pandas as pd
import pytest

import mdp


@pytest.fixture
def rerank(cli, folder):
    def run(*arguments):
        code, out, messages = cli("rerank", *arguments)
        return messages[0] if code else pd.read_csv(io.StringIO(out))

    return run


def test_sessions_are_lists(rerank, folder):
    assert rerank("two-sessions.csv", "-k", 1)["item_id"].tolist() == ["a", "c"]
    folder("c.csv", "visit,id,rank,genre\np,a,1,x\np,b,2,x\nq,c,1,x\n")
    assert "--column user=NAME" in rerank("c.csv")


def test_an_id_wins_over_a_url_except_in_a_log(rerank):
    assert rerank("repeated-url.csv", "-k", 2)["id"].tolist() == ["c1", "c2"]
    log = pd.DataFrame({"id": [1, 2, 3], "user": list("ppq"), "url": list("aba")})
    assert mdp.recommend(log)["item"].tolist() == ["b"]


@pytest.mark.parametrize("options", [[], ["--column", "score=distance"], ["--relevance", "score"]])
def test_the_nearest_is_the_best(rerank, options):
    assert rerank("distances.csv", "-k", 1, *options)["id"].tolist() == ["a"]


def test_a_similarity_is_a_score():
    table = pd.DataFrame({"user": 1, "id": [1, 2], "similarity": [0.1, 0.9], "genre": "x"})
    assert mdp.rerank(table, k=1)["id"].tolist() == [2]


def test_a_score_against_the_rank_is_refused_until_one_is_named(rerank):
    assert "'score' and 'rank' disagree" in rerank("score-against-rank.csv", "-k", 1)
    for named, best in ("rank=rank", "a"), ("distance=score", "a"), ("score=score", "c"):
        assert rerank("score-against-rank.csv", "-k", 1, "--column", named)["id"][0] == best
    pd.read_csv("score-against-rank.csv").assign(user=1).to_parquet("c.parquet")
    assert "disagree" in rerank("c.parquet", "score-against-rank.csv")


def test_inner_products_of_faiss_are_similarities(rerank):
    np.savez("found.npz", I=[[2, 0, -1]], D=np.float32([[0.9, 0.2, -3.4028235e38]]))
    np.save("vectors.npy", np.eye(3))
    assert rerank("found.npz", "vectors.npy")["item"].tolist() == [2, 0]


def test_scaled_padding_is_dropped():
    table = mdp.from_arrays([[4, 5, 0]], np.float32([[1, 0.5, -2.9e38]]))
    assert table["item"].tolist() == [4, 5]


def test_a_column_can_be_named_for_one_file(rerank, folder):
    folder("c.csv", "who,product,score\nu,1,3\nu,2,2\nu,3,1\n")
    folder("i.csv", "id,sku,kind\n9,1,x\n8,2,x\n7,3,y\n")
    names = (
        "--column",
        "user=who",
        "--column",
        "items:item=sku",
        "--column",
        "i.csv:categories=kind",
    )
    assert rerank("c.csv", "i.csv", "-k", 2, *names)["product"].tolist() == [1, 3]
    assert "none of ['candidates', 'items']" in rerank("c.csv", "i.csv", "--column", "x:item=sku")
    assert "no file has the vector" in rerank("c.csv", "i.csv", *names, "--column", "vector=e")


def test_the_command_says_what_it_read(cli, folder):
    assert cli("rerank", "repeated-url.csv", with_notices=True)[2] == [
        "mdp: read repeated-url.csv: 3 rows, item=id, score=score, categories=category,"
        " unused=url; one list"
    ]
    assert cli("rerank", "repeated-url.csv", "--quiet", with_notices=True)[2] == []
