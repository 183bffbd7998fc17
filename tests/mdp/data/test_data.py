import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import PAPER
from mdp.data import datasets


@pytest.fixture
def films(tmp_path):
    (folder := tmp_path / "source/ml-1m").mkdir(parents=True)
    (folder / "ratings.dat").write_text("1::7::5::978300760\n2::7::3::978302109\n")
    (folder / "movies.dat").write_bytes('7::"Léon": Pro (1994)::Crime|Drama\n'.encode("latin-1"))
    return folder


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_reads_like_its_folder(films, tmp_path, kind):
    ratings, items = mdp.load_dataset(shutil.make_archive(tmp_path / "a", kind, films.parent))
    assert items.values.tolist() == [[7, '"Léon": Pro (1994)', "Crime|Drama"]]
    pd.testing.assert_frame_equal(ratings, mdp.load_dataset(films).interactions)


def test_damaged_and_unknown_data_are_named(films):
    (films / "ratings.dat").write_text("1::7::5::978300760\n2::7\n")
    with pytest.raises(ValueError, match=r"ratings\.dat is damaged"):
        mdp.load_dataset(films)
    with pytest.raises(ValueError, match="line 1: a Sogou log has five or six"):
        mdp.load_dataset(films / "movies.dat")
    with pytest.raises(ValueError, match="does not exist"):
        mdp.load_dataset("ml-2m")


def test_a_download_is_checked_and_kept(films, tmp_path, monkeypatch):
    shutil.make_archive(tmp_path / "ml-1m", "zip", films.parent)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    monkeypatch.setattr(datasets, "MOVIELENS_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever).start()
    try:
        with pytest.raises(ValueError, match="does not match"):
            mdp.load_dataset("ml-1m")
        checksum = hashlib.md5((tmp_path / "ml-1m.zip").read_bytes()).hexdigest()
        monkeypatch.setitem(datasets.MOVIELENS_CHECKSUMS, "ml-1m", f"md5:{checksum}")
        assert len(mdp.load_dataset("ml-1m").interactions) == 2
    finally:
        server.shutdown()
        server.server_close()
    assert len(mdp.load_dataset("ml-1m").interactions) == 2


@pytest.mark.parametrize(
    ("name", "rows", "users", "items"),
    [
        ("ml-100k", 100_000, 943, 1682),
        ("ml-latest-small", 100_836, 610, 9724),
        ("ciaodvd", 72_665, 17_615, 16_121),
        ("lastfm", 92_834, 1892, 17_632),
    ],
)
def test_public_data_sets_have_their_published_sizes(data, name, rows, users, items):
    interactions, catalogue = mdp.load_dataset(data / name)
    assert (len(interactions), *interactions[["user", "item"]].nunique()) == (rows, users, items)
    assert interactions["item"].isin(catalogue["item"]).all()


def test_both_sogou_layouts(data):
    for path in (data / "sogouq").iterdir():
        visits = mdp.load_dataset(path).interactions
        assert len(visits) == len(path.read_bytes().splitlines())
        assert visits["user"][0].endswith("01")
        assert visits["item"][0].endswith("/p1")


def test_the_split_is_by_time_with_ties_in_row_order():
    log = pd.DataFrame({"user": [1] * 10 + [2], "item": range(11), "time": [9, 8] + [0] * 9})
    parts = mdp.split_by_time(log, 0.6, 0.2)
    assert [part["item"].tolist() for part in parts] == [[2, 3, 4, 5, 6, 7], [8, 9], [1, 0]]


@pytest.mark.parametrize("model", ["user-knn", "item-knn"])
def test_knn_scores_equal_their_dense_definition(model):
    seen = np.random.default_rng(0).random((30, 40)) < 0.4
    vectors = (seen if model == "user-knn" else seen.T).astype(float)
    similar = vectors @ vectors.T / np.sqrt(np.outer(vectors.sum(1), vectors.sum(1)))
    np.fill_diagonal(similar, 0)
    ordered = np.sort(similar, axis=1)
    is_clear = ordered[:, -5] > ordered[:, -6] + 1e-12  # no tie for the last neighbour
    weights = np.where(similar >= ordered[:, [-5]], similar, 0)
    scores = weights / weights.sum(1, keepdims=True) @ vectors
    train = pd.DataFrame(np.argwhere(seen), columns=["user", "item"])
    found = mdp.recommend(pd.concat([train, train[:9]]), model, 40, neighbours=5)
    assert sorted(found[["user", "item"]].values.tolist()) == np.argwhere(~seen).tolist()
    assert found.groupby("user")["score"].is_monotonic_decreasing.all()
    rows, columns = (
        found[r] for r in (("user", "item") if model == "user-knn" else ("item", "user"))
    )
    assert is_clear.mean() > 0.5
    assert found["score"][is_clear[rows]].tolist() == pytest.approx(
        scores[rows, columns][is_clear[rows]]
    )


def test_wrmf_never_offers_a_seen_item():
    pytest.importorskip("implicit")
    seen = np.random.default_rng(0).random((12, 15)) < 0.5
    found = mdp.recommend(pd.DataFrame(np.argwhere(seen), columns=["user", "item"]), "wrmf")
    assert sorted(found[["user", "item"]].values.tolist()) == np.argwhere(~seen).tolist()


@pytest.mark.parametrize(
    ("model", "before", "after"),
    [  # Table 3, recomputed from the authors' stored outputs
        ("item-knn", (0.1180, 0.0720, 0.388, 0.350), (0.1169, 0.0707, 0.697, 0.571)),
        ("user-knn", (0.1734, 0.1127, 0.518, 0.448), (0.1606, 0.1021, 0.797, 0.631)),
        ("wrmf", (0.1667, 0.1144, 0.496, 0.435), (0.1588, 0.1055, 0.786, 0.623)),
    ],
)
def test_the_papers_experiment_from_raw_ratings(data, model, before, after):
    if model == "wrmf":
        pytest.importorskip("implicit")
    ratings, items = mdp.load_dataset(data / "ml-1m")
    train, _, test = mdp.split_by_time(ratings)
    candidates = mdp.recommend(train, model)
    metrics = ["precision", "relevant_precision", "coverage", "relevant_coverage"]
    for lists, known in (
        (candidates, before),
        (mdp.rerank(candidates, items, solver="tdi-pso", **PAPER), after),
    ):
        means = mdp.evaluate(lists, test, items, train=train, k=10, metrics=metrics).mean().tolist()
        assert means[:2] == pytest.approx(known[:2], abs=0.005)
        assert means[2:] == pytest.approx(known[2:], abs=0.02)


def test_a_logs_row_id_is_not_taken_for_the_item():
    log = pd.DataFrame({"id": [1, 2, 3], "customer": ["ann", "bob", "bob"], "sku": ["a", "a", "b"]})
    with pytest.raises(ValueError, match="'id' differs on every row"):
        mdp.recommend(log)
    assert mdp.recommend(log, columns={"item": "sku"})["item"].tolist() == ["b"]
