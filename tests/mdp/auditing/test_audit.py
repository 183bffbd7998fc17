import json
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import mdp
from mdp.auditing.random_graphs import GRAPHS, RandomGraphs
from mdp_problems.compiling.sparse import rows_of

# The example of the triversity package.
LOG = pd.DataFrame({"user": ["u1"] * 2 + ["u2"] * 4, "item": ["i1", "i2", "i1", "i2", "i3", "i4"]})
ITEMS = pd.DataFrame({"item": ["i1", "i2", "i3", "i4"], "categories": ["t1|t2", "t3", "t3", "t3"]})
MEMBERS = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 1], [0, 0, 1]])


def dense_walks(weights, members):
    """Tastes and audiences straight from their definitions."""

    def rows(matrix):
        return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300)

    return rows(weights) @ rows(members), rows(members.T * weights.any(axis=0)) @ rows(weights.T)


def test_known_fractions():
    audit = mdp.audit(LOG, ITEMS)
    assert audit.users["herfindahl"].to_dict() == pytest.approx({"u1": 8 / 3, "u2": 32 / 19})
    assert audit.categories["herfindahl"].to_dict() == pytest.approx(
        {"t1": 2, "t2": 2, "t3": 18 / 13}
    )
    assert audit.system == pytest.approx(audit.categories["calibrated"] @ [1, 1, 3] / 5)
    assert audit.projection().set_index(["user", "category"])["weight"]["u2", "t3"] == 3


@pytest.mark.parametrize("scale", [1, 0.3])
def test_all_indices_equal_their_definitions(scale):
    rng = np.random.default_rng(0)
    log = pd.DataFrame(
        rng.integers([0, 0, 1], [9, 25, 5], (60, 3)), columns=["user", "item", "weight"]
    )
    members = rng.multinomial(2, [0.2] * 5, 25) > 0
    items = pd.DataFrame({"item": range(25), "categories": map(np.flatnonzero, members)})
    weights = np.zeros((9, 25))
    np.add.at(weights, (log["user"], log["item"]), log["weight"])
    audit = mdp.audit(log.assign(weight=log["weight"] * scale), items, samples=3)
    for table, p in zip(
        (audit.users, audit.categories), dense_walks(weights, members), strict=True
    ):
        expected = np.c_[(p > 0).sum(1), entropy(p, axis=1), 1 / p.max(1), 1 / (p**2).sum(1)]
        assert table.sort_index().to_numpy()[:, :4] == pytest.approx(expected)


def test_random_graphs_agree_with_the_closed_forms():
    audit = mdp.audit(LOG, ITEMS, samples=0)

    def means(graph):
        graphs = RandomGraphs(audit._visits, rows_of(audit._members), 3, GRAPHS[graph], 0)
        drawn = map(graphs.concentrations, range(10_000))
        return np.mean([(users[0], categories[2]) for users, categories in drawn], axis=0)

    assert means("uniform")[0] == pytest.approx(47 / 64, abs=0.008)
    assert means("shuffle")[1] == pytest.approx(83 / 135, abs=0.008)


@pytest.mark.parametrize(
    ("graph", "outcomes"),
    [
        ("uniform", list(product(range(4), repeat=6))),
        ("shuffle", list(permutations([0, 1, 0, 1, 2, 3]))),
    ],
)
def test_calibration_divides_by_the_mean_over_all_random_graphs(graph, outcomes):
    indices = []
    for drawn in outcomes:
        weights = np.array([np.bincount(own, minlength=4) for own in (drawn[:2], drawn[2:])])
        tastes, audiences = dense_walks(weights, MEMBERS)
        indices.append([1 / (p @ p) if p.any() else np.nan for p in (*tastes, *audiences)])
    audit = mdp.audit(LOG, ITEMS, random_graph=graph, samples=5000)
    both = pd.concat([audit.users, audit.categories])
    usual = both["herfindahl"] / both["calibrated"]
    assert usual.tolist() == pytest.approx(np.nanmean(indices, axis=0), rel=0.02)


def test_calibration_removes_the_dependence_on_size():
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"categories": np.repeat(range(6), [20, 50, 100, 300, 1000, 3000])})
    log = pd.DataFrame(
        rng.integers([20_000, len(items)], size=(30_000, 2)), columns=["user", "item"]
    )
    categories = mdp.audit(log, items.rename_axis("item"), samples=20).categories
    assert categories["herfindahl"].max() > 50 * categories["herfindahl"].min()
    assert categories["calibrated"].between(0.8, 1.2).all()


def test_a_whole_weight_is_that_many_visits():
    repeated, counted = LOG.loc[LOG.index.repeat(3)], LOG.assign(weight=3)
    one, other = (
        mdp.audit(log, ITEMS, samples=50, min_visits=7, threads=threads)
        for log, threads in ((repeated, 1), (counted, 3))
    )
    pd.testing.assert_frame_equal(one.users, other.users)
    assert (one.users.index.tolist(), one.system) == (["u2"], pytest.approx(other.system))


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG.assign(weight=-1), {}, "negative"),
        (LOG.assign(weight=np.nan), {}, "weight in row 0"),
        (LOG.assign(weight=10**12), {}, "samples=0"),
        (LOG.assign(item=1), {}, "no item of interactions is in items"),
        (LOG, {"min_visits": 9}, "no user has at least 9"),
        (LOG, {"random_graph": "x"}, "uniform, shuffle"),
    ],
)
def test_bad_input_is_named(log, options, message):
    with pytest.raises(ValueError, match=message):
        mdp.audit(log, ITEMS, **options)


def test_urls_with_exactly_one_category_are_kept():
    urls = ["a.cn/SPORT", "news.cn/sport", "x.cn", "news.cn", "news.cn", "newsXcn"]
    items = mdp.classify_urls(urls, {"sport": ["sport", "nba"], "news": "news.cn"})
    assert items.values.tolist() == [["a.cn/SPORT", "sport"], ["news.cn", "news"]]


def test_the_command_classifies_filters_and_writes(cli, tmp_path):
    log, keywords, folder = tmp_path / "log.csv", tmp_path / "k.csv", tmp_path / "out"
    log.write_text("User;URL;Clicks\na;x.com/nba;2\na;news.org;1\nb;news.org;1\nc;other;5\n")
    keywords.write_text("category,keyword\n=$\\x$,nba|sport\nnews,news\n")
    code, out, (warning,) = cli(
        "audit", log, "--keywords", keywords, "--min-visits", 3, "-o", folder, "--json"
    )
    assert (code, json.loads(out)["users"], "1 item" in warning) == (0, 1, True)
    assert pd.read_csv(folder / "users.csv")["herfindahl"].tolist() == pytest.approx([9 / 5])
    assert "'=$\\x$" in (folder / "categories.csv").read_text()
    assert (folder / "audit.png").read_bytes().startswith(b"\x89PNG")
