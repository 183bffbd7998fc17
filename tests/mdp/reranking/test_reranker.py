"""A `Reranker` answers each request as `rerank` answers that user, whatever it served before."""

import multiprocessing
import pickle
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mdp

ITEMS, USERS, K = 300, 12, 6
FILMS = pd.DataFrame(
    {
        "item": [7, 8, 9, 10],
        "categories": ["Drama", "Drama", "Drama|War", "Comedy"],
        "brand": list("aaab"),
        "price": [5, 5, 5, 9],
    }
)
IDS, SCORES = [7, 8, 9, 10], [0.9, 0.8, 0.7, 0.6]


def catalogue(rng, as_id):
    genres = [list(set(own)) for own in rng.integers(2, 12, size=(ITEMS, 3)).tolist()]
    columns = {"brand": rng.integers(7, size=ITEMS), "price": rng.integers(1, 30, size=ITEMS)}
    return pd.DataFrame({"item": list(map(as_id, range(ITEMS))), "categories": genres, **columns})


def random_options(rng):
    quotas = [mdp.Quota("brand", at_most=int(rng.integers(1, 3))), mdp.Budget("price", at_most=60)]
    options = {
        "quotas": quotas[: rng.integers(3)],
        "spacing": mdp.Spacing("brand", 3) if rng.random() < 0.4 else None,
        "measure": str(rng.choice(["coverage", "max-sum", "calibration + max-sum"])),
        "order": str(rng.choice(["ranked", "diverse"])),
        "relevance": str(rng.choice(["top", "score"])),
    }
    return options | {"vectors": rng.normal(size=(ITEMS, 5)), "on_infeasible": "relax"}


def random_request(rng, as_id, kinds):
    """Unsorted, with ties, masked items and repeats."""
    rows = rng.integers(ITEMS, size=rng.integers(8, 45))
    scores = rng.integers(25, size=len(rows)).astype(float)
    scores[rng.integers(4, len(rows))] = -np.inf
    ids, others = (
        list(map(as_id, rows.tolist())),
        list(map(as_id, rng.permutation(ITEMS)[:9].tolist())),
    )
    barred = [x for x in [*ids[1:3], *others[:2]] if x != ids[0]]
    marks = {
        "include": ids[:1],
        "exclude": barred,
        "existing": [x for x in dict.fromkeys([*others[2:4], ids[3]]) if x != ids[0]],
        "slots": {2: others[4]},
        "history": others[5:],
    }
    return ids, scores, {kind: marks[kind] for kind in kinds}


def as_tables(requests):
    candidates = [
        pd.DataFrame({"user": user, "item": ids, "score": scores})
        for user, (ids, scores, _) in enumerate(requests)
    ]
    tables = {}
    for kind in requests[0][2]:
        own = [marks[kind] for *_, marks in requests]
        pairs = [
            (u, x) for u, xs in enumerate(own) for x in (xs.values() if kind == "slots" else xs)
        ]
        table = pd.DataFrame(pairs, columns=["user", "item"])
        tables[kind] = {2: table} if kind == "slots" else table
    return pd.concat(candidates), tables


@pytest.mark.usefixtures("interpreted")
@pytest.mark.filterwarnings("ignore::mdp.RelaxedWarning")
@pytest.mark.parametrize("seed", range(16))
def test_requests_get_the_lists_of_a_batch(seed):
    rng, as_id = np.random.default_rng(seed), [int, "sku-{}".format, lambda x: 10**12 * x][seed % 3]
    items, options = catalogue(rng, as_id), random_options(rng)
    kinds = [x for x in ("include", "exclude", "existing", "slots") if rng.random() < 0.4]
    kinds += ["history"] * ("calibration" in options["measure"])
    if seed % 4 == 0:
        options["prices"] = dict(zip(items["item"][::2], rng.random(ITEMS) / 9, strict=False))
    requests = [random_request(rng, as_id, kinds) for _ in range(USERS)]
    candidates, tables = as_tables(requests)
    lists = mdp.rerank(candidates, items, K, diversity=0.7, **options, **tables)
    expected = lists.groupby("user")["item"].agg(list).tolist()

    ranker = mdp.Reranker(items, **options)
    pages = [ranker(ids, scores, k=K, diversity=0.7, **marks) for ids, scores, marks in requests]
    assert [page.items for page in pages] == expected
    assert [user for user in range(USERS) if pages[user].relaxed] == list(lists.attrs["relaxed"])

    by_user = mdp.Reranker(items, K, diversity=0.7, **options, **tables)
    assert [by_user(*own[:2], user=user).items for user, own in enumerate(requests)] == expected
    assert by_user.rerank(candidates).equals(lists)


@cache
def films():
    return mdp.Reranker(FILMS, k=2)


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, np.int8, np.uint64, np.float64, pd.Series, pl.Series]
)
def test_ids_in_any_form(form):
    assert films()(form(IDS), form([4, 3, 2, 1])).items == [7, 9]


def test_ids_come_back_as_they_were_given():
    assert films()(["7", "8", "9"], SCORES[:3], exclude=7).items == ["8", "9"]
    assert films()(IDS, SCORES, exclude={"7", 12, "gone"}).items == [9, 10]
    assert films()(IDS, SCORES, slots={1: "ad"}).items == ["ad", 7]


def test_an_unknown_candidate_adds_no_diversity():
    with pytest.warns(mdp.BlankItemsWarning, match="2 not in the items table"):
        assert films()([7, -1, 10**15, -1, 10], [5, 4, 3, 2, 1], k=9).items == [7, -1, 10**15, 10]


def test_short_and_empty_requests():
    assert films()([9], [1]).items == [9]
    for page in films()([], []), films()([7], [-np.inf]), films()([7], [1], exclude=[7]):
        assert (page.items, len(page.explain())) == ([], 0)


def test_the_next_page():
    first = films()(IDS, SCORES)
    assert films()(IDS, SCORES, existing=first).items == [8, 10]


def test_a_query_scores_the_candidates():
    rng = np.random.default_rng(0)
    vectors, ids = rng.normal(size=(90, 4)).astype(np.float32), rng.permutation(90)[:30]
    alone = mdp.diversify(query=vectors[0], vectors=vectors[ids], k=5)
    page = mdp.Reranker(vectors=vectors, k=5)(ids, query=vectors[0])
    assert (page.items, page.value) == (ids[alone.selected].tolist(), pytest.approx(alone.value))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": [1, 2]}, "4 ids, but 2 scores"),
        ({"scores": [1, 2, np.nan, 3]}, "row 2 is nan"),
        ({"scores": None}, "either scores, or a query"),
        ({"scores": None, "query": [1, 2]}, "needs vectors"),
        ({"ids": [[7, 8], [9, 10]]}, "must be ids"),
        ({"ids": "7"}, "flat list of ids"),
        ({"ids": [7, 8, None, 9]}, "missing id"),
        ({"exclude": ["007"]}, "'007' of exclude is spelt 7"),
        ({"include": [11]}, "item 11 is to be included"),
        ({"slots": {3: 7}}, "place 3, but k is 2"),
        ({"slots": {1: 7}, "exclude": [7]}, "item 7 is for slot 1"),
        ({"history": [7]}, "calibration"),
        ({"k": 0}, "k must be"),
        ({"diversity": 2}, "diversity must be"),
        ({"seconds": -1}, "seconds must be"),
        ({"exclude_ids": [7]}, "takes no exclude_ids="),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_trace(arguments, message):
    with pytest.raises(ValueError, match=message):
        films()(**{"ids": IDS, "scores": SCORES} | arguments)
    assert films()(IDS, SCORES).items == [7, 9]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quotas": mdp.Quota("seller", at_most=1)}, "no column 'seller'"),
        ({"exposure": mdp.Exposure(at_most=1)}, "give a Reranker its prices"),
        ({"quota": None}, "did you mean quotas"),
    ],
)
def test_what_no_request_could_meet_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        mdp.Reranker(FILMS, **options)


def test_a_table_by_user_is_not_ignored():
    ranker = mdp.Reranker(FILMS, 2, exclude={"ann": [7]})
    assert [ranker(IDS, SCORES, user=x).items for x in ("ann", "bob")] == [[9, 10], [7, 9]]
    with pytest.raises(ValueError, match="needs user="):
        ranker(IDS, SCORES)


def test_later_changes_to_the_input_do_not_reach_it():
    vectors, ids, scores = np.array([[1.0, 0], [1, 0], [0, 1]]), np.arange(3), np.array([3.0, 2, 1])
    ranker = mdp.Reranker(vectors=vectors, k=2)
    vectors[:] = vectors[::-1].copy()
    page = ranker(ids, scores)
    ids[:], scores[:] = 0, 0
    assert page.items == page.explain()["item"].tolist() == [0, 2]


@pytest.mark.usefixtures("interpreted")
class TestRelaxed:
    @pytest.mark.parametrize(
        ("rules", "request_", "expected"),
        [
            ({"quotas": mdp.Quota("brand", at_most=1)}, {}, [("quota", "brand", 1, 2, "a")]),
            ({"quotas": mdp.Quota("brand", {"b": 2})}, {}, [("quota", "brand", 2, 1, "b")]),
            ({"quotas": mdp.Budget("price", at_most=12)}, {}, [("budget", "price", 12, 15, None)]),
            ({"quotas": mdp.Budget("price", at_least=20)}, {}, [("budget", "price", 20, 19, None)]),
            ({"spacing": mdp.Spacing("brand", 3)}, {}, [("spacing", "brand", 3, 2, None)]),
            ({}, {"slots": {3: 7}, "exclude": [8, 9]}, [("slot", 7, 3, 2, None)]),
            ({}, {"slots": {3: 7}, "exclude": [7]}, [("slot", 7, 3, None, None)]),
            ({"quotas": mdp.Quota("brand", at_most=2)}, {}, []),
        ],
    )
    def test_it_says_what_gave_way(self, rules, request_, expected):
        page = mdp.Reranker(FILMS, 3, on_infeasible="relax", **rules)(IDS, SCORES, **request_)
        assert [x[:5] for x in page.relaxed] == expected
        assert all(map(str, page.relaxed))

    def test_only_the_quota_that_is_missed_is_named(self):
        quotas = [
            mdp.Quota(list("xyz"), at_most=1),
            mdp.Quota(list("aab"), at_most=1, name="brand"),
        ]
        with pytest.warns(mdp.RelaxedWarning):
            result = mdp.diversify([3, 2, 1], 3, quotas=quotas, on_infeasible="relax")
        assert list(map(str, result.relaxed)) == [
            "quota 'brand' asks for at most 1 of 'a', and the list has 2"
        ]

    def test_without_it_a_request_is_refused_or_skipped(self):
        rules = {"k": 3, "quotas": mdp.Quota("brand", at_most=1)}
        with pytest.raises(mdp.InfeasibleError, match="quota 'brand'"):
            mdp.Reranker(FILMS, **rules)(IDS, SCORES)
        with pytest.warns(mdp.SkippedUsersWarning):
            assert mdp.Reranker(FILMS, on_infeasible="skip", **rules)(IDS, SCORES).items == []


class TestExplain:
    def test_by_hand(self):
        ranker = mdp.Reranker(FILMS, 3, relevance="raw", n_categories="all")
        table = ranker(IDS, SCORES).explain()
        assert table.drop(columns=["relevance", "diversity"]).values.tolist() == [
            [7, 1, 1, [], None],
            [9, 2, 3, ["War"], None],
            [10, 3, 4, ["Comedy"], 8],
        ]
        assert table["relevance"].tolist() == pytest.approx([0.3, 0.7 / 3, 0.2])
        assert table["diversity"].tolist() == pytest.approx([0, 1 / 3, 1 / 3])

    def test_an_excluded_item_is_not_displaced_and_a_slot_has_no_old_place(self):
        table = films()(IDS, SCORES, exclude=[7], slots={1: "ad"}).explain()
        assert table[["item", "displaced", "pinned"]].values.tolist() == [
            ["ad", 8, True],
            [9, None, False],
        ]
        assert table["old_place"].isna().tolist() == [True, False]

    def test_of_diversify_by_the_objective(self):
        rng = np.random.default_rng(1)
        scores, options = rng.random(30), {"vectors": rng.normal(size=(30, 3)), "diversity": 0.8}
        result, problem = mdp.diversify(scores, 5, **options), mdp.Reranking(scores, 5, **options)
        table = result.explain()
        assert table["item"].tolist() == result.selected.tolist()
        assert table["old_place"].tolist() == [(scores >= scores[x]).sum() for x in table["item"]]
        losses = [result.value - problem.value(np.delete(result.selected, x)) for x in range(5)]
        assert (0.2 * table["relevance"] + 0.8 * table["diversity"]).tolist() == pytest.approx(
            losses
        )

    def test_a_pickle_carries_the_table_but_not_the_catalogue(self):
        page = films()(IDS, SCORES)
        with pytest.raises(ValueError, match="before it is pickled"):
            pickle.loads(pickle.dumps(page)).explain()
        assert page.explain().equals(pickle.loads(pickle.dumps(page)).explain())


@cache
def service():
    rng = np.random.default_rng(0)
    ranker = mdp.Reranker(catalogue(rng, "sku-{}".format), K)
    requests = [random_request(rng, "sku-{}".format, ["exclude"] * (x % 2)) for x in range(400)]
    return ranker, requests


def answer(index):
    ranker, requests = service()
    ids, scores, marks = requests[index]
    return ranker(ids, scores, **marks).items


def test_in_threads_after_a_fork_and_through_pickle():
    ranker, requests = service()
    expected = list(map(answer, range(len(requests))))
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(answer, [*range(len(requests))] * 5)) == expected * 5
    if "fork" in multiprocessing.get_all_start_methods():
        with (
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            multiprocessing.get_context("fork").Pool(2) as children,
        ):
            assert children.map(answer, range(len(requests))) == expected
    twin = pickle.loads(pickle.dumps(ranker))
    assert [twin(ids, scores, **marks).items for ids, scores, marks in requests] == expected


def test_a_time_limit_only_cuts_a_search_short():
    rng = np.random.default_rng(0)
    vectors, scores = rng.normal(size=(3000, 4)), rng.random(3000)
    usual, endless = mdp.Reranker(vectors=vectors), mdp.Reranker(vectors=vectors, iterations=10**12)
    started = time.perf_counter()
    for n in 100, 3000:
        request = range(n), scores[:n]
        assert usual(*request, seconds=600).items == usual(*request).items
        assert endless(*request, seconds=0.05).value >= usual(*request).value - 1e-12
    assert time.perf_counter() - started < 300


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(10))
def test_no_request_needs_a_kernel_that_binding_did_not(seed, kernel_calls):
    rng = np.random.default_rng(seed)
    options = random_options(rng) | {"solver": ["auto", "greedy", "tabu"][seed % 3]}
    options["vectors"] = options["vectors"].astype(["f4", "f8", "f2"][seed % 3])
    if seed % 4 == 0:
        options["prices"] = {1: 0.1}
    ranker = mdp.Reranker(catalogue(rng, int), K, iterations=2, **options)
    bound = set(kernel_calls)
    for _ in range(15):
        kinds = [x for x in ("include", "exclude", "existing", "slots") if rng.random() < 0.4]
        kinds += ["history"] * ("calibration" in options["measure"] and rng.random() < 0.7)
        ids, scores, request = random_request(rng, int, kinds)
        if rng.random() < 0.3:
            request["query"] = rng.normal(size=5).astype(rng.choice(["f4", "f8"]))
        else:
            request["scores"] = scores.astype(rng.choice(["f4", "f8"]))
        request |= {"k": int(rng.integers(2, 12)), "diversity": rng.choice([0, 0.5, 1])}
        assert len(ranker(ids, seconds=rng.choice([None, 60]), **request).explain())
    assert [name for name, *_ in kernel_calls - bound] == []
