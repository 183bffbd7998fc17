from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import CATEGORY_MEASURES, VECTOR_MEASURES, random_builder
from mdp.testing import check_problem, optimum
from mdp_problems.compiling import Kernel
from oracles import coverage_value, default_diversity, default_relevance, textbook_mmr, unit_rows

MEASURES = [*CATEGORY_MEASURES, *VECTOR_MEASURES]
RNG = np.random.default_rng(0)
SCORES, VECTORS = -np.arange(9.0), RNG.normal(0.3, 1, size=(9, 6))
GENRES = [set(RNG.integers(9, size=2).tolist()) for _ in range(9)]
SHOPS = [{x} for x in "AAABABCAD"]
ITEMS = pd.DataFrame({"item": range(9), "genres": GENRES, "shop": SHOPS, "vector": list(VECTORS)})
CANDIDATES = pd.DataFrame({"user": 1, "item": range(9), "score": SCORES})
BOTH = {"categories": GENRES, "vectors": VECTORS}


class FirstGenres(mdp.Measure):
    def diversity(self, rows):
        return len({min(self.catalogue.categories[row]) for row in rows}) / 3


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["auto", "mmr"])
def test_all_measures_compile_in_a_blend_with_prices_and_existing_items(solver, monkeypatch):
    given = {"history": GENRES, "existing": [1], "prices": np.arange(9) % 4 / 10, **BOTH}
    problem = mdp.Reranking(SCORES, 3, measure=" + ".join(MEASURES), **given)
    compiled = mdp.solve(problem, solver)
    monkeypatch.setattr(Kernel, "version_for", lambda self, *_, **__: self.function)
    assert compiled.value == pytest.approx(mdp.solve(problem, solver).value)
    assert solver == "mmr" or compiled.value == pytest.approx(optimum(problem))


@pytest.mark.usefixtures("interpreted")
class TestBlend:
    def test_the_value_is_the_weighted_mean(self):
        shops = mdp.Term("coverage", 3, of=SHOPS)
        blend = mdp.Blend(shops, "herfindahl", mdp.Term("max-min", 4), mdp.Term("log-det", 0))
        problem = mdp.Reranking(SCORES, 3, measure=blend, **BOTH)
        for subset in map(list, combinations(range(9), 3)):
            terms = ("coverage", SHOPS), ("herfindahl", GENRES), ("max-min", VECTORS)
            mean = np.dot([3, 1, 4], [default_diversity(*term, subset) for term in terms]) / 8
            assert problem.value(subset) == pytest.approx((default_relevance(subset, 3) + mean) / 2)

    def test_each_term_counts_its_own_categories(self):
        blend = mdp.Blend("coverage", mdp.Term("coverage", of=SHOPS))
        problem = mdp.Reranking(
            SCORES, 3, measure=blend, relevance="rank", n_categories="all", **BOTH
        )
        values = [coverage_value([0, 3, 6], x, 0.5, len(set().union(*x))) for x in (GENRES, SHOPS)]
        assert problem.value([0, 3, 6]) == pytest.approx(np.mean(values))

    @pytest.mark.parametrize("existing", [None, [1]])
    @pytest.mark.parametrize("measure", [*MEASURES, FirstGenres])
    def test_gains_conform(self, measure, existing):
        blend = mdp.Blend(mdp.Term(measure, 2), "max-sum", mdp.Term("coverage", of=SHOPS[:6]))
        given = {"categories": GENRES[:6], "vectors": VECTORS[:6], "history": GENRES[6:]}
        problem = mdp.Reranking(SCORES[:6], 3, measure=blend, existing=existing, **given)
        check_problem(problem)
        assert mdp.solve(problem).value == pytest.approx(optimum(problem))

    @pytest.mark.parametrize("measure", ["herfindahl", "calibration", "max-min"])
    def test_a_term_ignores_an_existing_item_that_is_blank_for_it(self, measure):
        is_of_vectors = measure == "max-min"
        given = {
            "categories": [*GENRES, {1} if is_of_vectors else None],
            "vectors": [*VECTORS, np.ones(6) * (not is_of_vectors)],
            "history": GENRES,
            "existing": [9],
        }
        terms = measure, "coverage" if is_of_vectors else "max-sum"
        values = [
            mdp.Reranking([*SCORES, 0], 3, measure=x, **given).value([0, 2, 5])
            for x in (*terms, " + ".join(terms))
        ]
        assert values[2] == pytest.approx(np.mean(values[:2]))

    def test_mmr_takes_the_mean_of_the_similarities(self):
        options = {"solver": "mmr", "relevance": "raw", "order": "diverse"}
        flags = [[genre in own for genre in range(9)] for own in GENRES]
        joined = np.hstack([unit_rows(flags), unit_rows(VECTORS)])
        result = mdp.diversify(SCORES / 20, 5, **BOTH, **options)
        assert result.selected.tolist() == textbook_mmr(joined, SCORES / 20, 5, 0.5)

    def test_categories_and_vectors_both_count_by_default(self):
        vectors, genres = [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1]], list("aabab")
        assert mdp.diversify(
            SCORES[:5], 2, categories=genres, vectors=vectors, diversity=0.9
        ).selected.tolist() == [0, 4]
        items = pd.DataFrame({"item": range(5), "genre": genres, "embedding": vectors})
        assert mdp.rerank(CANDIDATES[:5], items, 2, diversity=0.9)["item"].tolist() == [0, 4]
        assert mdp.rerank(CANDIDATES[:5], items, 2, solver="exact")["item"].tolist() == [0, 2]

    def test_a_table_and_the_command_name_columns(self, cli, folder):
        blend = mdp.Blend(mdp.Term("coverage", 5, of=SHOPS), "coverage", "max-sum")
        expected = mdp.diversify(SCORES, 3, measure=blend, diversity=0.8, **BOTH).selected.tolist()
        text = "5 * coverage:shop+coverage + max-sum:vector"
        assert (
            mdp.rerank(CANDIDATES, ITEMS, 3, measure=text, diversity=0.8)["item"].tolist()
            == expected
        )
        table = CANDIDATES.merge(ITEMS).assign(genres=[*map(list, GENRES)], shop=[*map(min, SHOPS)])
        table.to_parquet("c.parquet")
        out = cli(
            "rerank", "c.parquet", "-k", 3, "--diversity", 0.8, "--measure", text, "-o", "l.parquet"
        )
        assert out[0] == 0
        assert pd.read_parquet("l.parquet")["item"].tolist() == expected

    @pytest.mark.parametrize(
        ("measure", "message"),
        [
            ("coverage + ", r"is \[WEIGHT\*\]MEASURE\[:COLUMN\], not ''"),
            ("0*coverage", "a weight above 0"),
            ("coverage + spread", "unknown measure 'spread'"),
            ("coverage:shop", "one list has no column 'shop'"),
            (mdp.Blend(mdp.Term("coverage", of=SHOPS[:2])), "9 items, but categories has 2"),
        ],
    )
    def test_errors(self, measure, message):
        with pytest.raises(ValueError, match=message):
            mdp.diversify(SCORES, 3, measure=measure, **BOTH)


@pytest.mark.usefixtures("interpreted")
class TestPrices:
    @pytest.mark.parametrize("measure", MEASURES)
    def test_the_default_finds_the_best_list_less_its_prices(self, measure):
        for seed in range(4):
            rng = np.random.default_rng(seed)
            build, prices = random_builder(measure, 8, 3, rng, seed % 2), rng.normal(size=8) / 4
            given = {"existing": [2] if seed > 1 else None}
            plain, priced = build(**given), build(prices=prices, **given)
            subsets = map(list, combinations(plain.candidates, 3))
            best = max(plain.value(subset) - prices[subset].sum() for subset in subsets)
            assert mdp.solve(priced).value == pytest.approx(best)

    def test_they_count_without_diversity(self):
        assert mdp.diversify([3, 2, 1], 2, diversity=0, prices=[9, 0, 0]).selected.tolist() == [
            1,
            2,
        ]

    @pytest.mark.parametrize("prices", [[1, 2], [0, np.nan, 0]])
    def test_errors(self, prices):
        with pytest.raises(ValueError, match=r"3 items, but prices|price in row 1 is nan"):
            mdp.diversify([3, 2, 1], 2, diversity=0, prices=prices)


@pytest.mark.usefixtures("interpreted")
class TestQuery:
    QUERY = RNG.normal(size=6)
    COSINES = unit_rows(VECTORS) @ unit_rows([QUERY])[0]

    def test_mmr_makes_the_textbook_picks(self):
        options = {"solver": "mmr", "relevance": "raw", "order": "diverse"}
        result = mdp.diversify(query=self.QUERY, vectors=VECTORS, k=4, **options)
        assert result.selected.tolist() == textbook_mmr(VECTORS, self.COSINES, 4, 0.5)

    def test_the_metric_ranks_and_a_zero_vector_is_like_nothing(self):
        def ranked(vectors, metric):
            given = {"vectors": vectors, "metric": metric, "diversity": 0}
            return mdp.diversify(query=[1, 0], **given).selected.tolist()

        assert ranked([[9, 0], [1, 1], [0, 0.5]], "euclidean") == [1, 2, 0]
        with pytest.warns(mdp.BlankItemsWarning):
            assert ranked([[0, 0], [-1, 0], [1, 1]], "cosine") == [2, 0, 1]

    def test_no_hits(self):
        assert mdp.diversify(query=self.QUERY, vectors=[]).selected.tolist() == []

    def test_a_batch_a_file_and_the_command(self, cli, folder):
        queries = pd.DataFrame({"query_id": ["b", "a"], "embedding": [-self.QUERY, self.QUERY]})
        pairs = pd.DataFrame({"user": ["a", "b"] * 9, "item": np.arange(9).repeat(2), "rank": 1})
        items = ITEMS[["item", "vector"]]
        lists = mdp.rerank(pairs, items, 3, query=queries)
        for user, scores in ("a", self.COSINES), ("b", -self.COSINES):
            own, query = lists[lists["user"] == user], self.QUERY if user == "a" else -self.QUERY
            expected = mdp.diversify(query=query, k=3, vectors=VECTORS)
            assert own["item"].tolist() == expected.selected.tolist()
            assert own["query_similarity"].tolist() == pytest.approx(scores[expected.selected])
        for name, table in ("c", pairs), ("i", items), ("q", queries):
            table.to_parquet(f"{name}.parquet")
        out = cli("rerank", "c.parquet", "i.parquet", "-k", 3, "--query", "q.parquet")[1]
        assert out == lists.to_csv(index=False)
        np.save("q.npy", self.QUERY)
        assert cli("rerank", "i.parquet", "-k", 3, "--query", "q.npy", "-o", "l.csv")[0] == 0
        assert pd.read_csv("l.csv")["item"].tolist() == lists["item"][:3].tolist()
        with pytest.raises(ValueError, match="user 'a' has no query"):
            mdp.rerank(pairs, items, 3, query=queries[:1])

    @pytest.mark.parametrize(
        ("given", "message"),
        [
            ({"query": [1, 0]}, "6 numbers each, but a query 2"),
            ({"query": [0] * 6}, "all zeros"),
            ({"query": [np.nan] * 6}, "NaN"),
            ({"query": VECTORS[:2]}, "one query, not 2"),
            ({"query": QUERY, "scores": SCORES}, "either scores, or a query"),
            ({"query": QUERY, "vectors": None}, "needs vectors"),
            ({}, "either scores, or a query"),
        ],
    )
    def test_errors(self, given, message):
        with pytest.raises(ValueError, match=message):
            mdp.diversify(**{"vectors": VECTORS} | given)
