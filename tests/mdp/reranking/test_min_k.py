"""Lists that may be shorter than k."""

import pickle
import warnings
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp
from oracles import first_layout, page_miss, unit_rows

pytestmark = pytest.mark.usefixtures("interpreted")

N, K = 8, 4
TASTE = {"a": 0.5, "b": 0.3, "c": 0.2}
ON_LABELS = "coverage", "herfindahl", "calibration"
MEASURES = *ON_LABELS, "max-sum", "max-min", "log-det", "facility-location", "coverage + max-min"


def made_up(seed, n=N):
    """Items in rank order."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "item": range(n),
            "score": -np.arange(n),
            "categories": [set(rng.choice(list("abcde"), 2).tolist()) for _ in range(n)],
            "vector": list(rng.normal(0.5, 1, (n, 6))),
            "tokens": rng.integers(10, 100, n),
            "brand": rng.choice(list("xyz"), n).tolist(),
        }
    )


def data_for(measure, items):
    given = {"categories": items["categories"].tolist(), "vectors": np.stack(items["vector"])}
    return given | {"measure": measure, "history": TASTE if measure == "calibration" else None}


def rules_for(seed, column):
    """`column` gives what a rule reads, by its name."""
    budget = mdp.Budget(column("tokens"), at_most=110 + 20 * (seed % 5))
    return [
        {"quotas": [budget]},
        {"quotas": [budget, mdp.Quota(column("brand"), at_most=1)], "exclude": [1]},
        {"quotas": [budget], "spacing": [mdp.Spacing(column("brand"), 3)], "slots": {2: 5}},
        {"quotas": [mdp.Budget(column("tokens"), at_least=100, at_most=120)], "include": [3]},
    ][seed % 4]


def diversity_of(measure, items, page):
    """On K places, as the manual defines it."""
    if "+" in measure:
        return np.mean([diversity_of(x, items, page) for x in measure.split(" + ")])
    labels, vectors = items
    if measure in ON_LABELS:
        mass, top = Counter(), [label for own in labels[:K] for label in own]
        for item in page:
            mass.update(dict.fromkeys(labels[item], 1 / len(labels[item])))
        if measure == "calibration":
            shares = TASTE.items()
            return 1 - sum(p * np.log(p / (0.99 * mass[x] / K + 0.01 * p)) for x, p in shares)
        even = len(page) ** 2 / sum(x**2 for x in mass.values())
        return (len(mass) if measure == "coverage" else even) / max(2 * len(top) - len(set(top)), K)
    if measure == "log-det":
        own = unit_rows(vectors[page])
        return (len(page) + np.linalg.slogdet(own @ own.T)[1]) / K / 2
    distances = squareform(pdist(vectors, "cosine")) / pdist(vectors[:K], "cosine").mean() / 2
    distances = distances.clip(max=1)
    if measure == "facility-location":
        return (1 - distances[page].min(axis=0)).sum() / K
    pairs = [distances[pair] for pair in combinations(page, 2)] or [0]
    return sum(pairs) / (K * (K - 1) / 2) if measure == "max-sum" else min(pairs) * len(page) / K


def brute_force(measure, items, rules, min_k):
    """The value of each page that may be returned."""
    data = items["categories"].tolist(), np.stack(items["vector"])
    marks = {name: x for name, x in rules.items() if name in ("include", "exclude", "slots")}
    layout = rules.get("spacing", ()), rules.get("slots")

    def value(page):
        relevance = sum(1 - np.sqrt(item / (2 * K)) if item else 2 for item in page) / K
        return (relevance + diversity_of(measure, data, list(page))) / 2

    def keeps(subset, rules, *layout):
        page = first_layout(subset, *layout)
        return page is not None and not page_miss(page, **rules)

    free = max((x for x in combinations(range(N), K) if keeps(x, marks, (), layout[1])), key=value)
    if keeps(free, rules, *layout):
        return {free: value(free)}
    subsets = (x for length in range(min_k, K + 1) for x in combinations(range(N), length))
    permitted = [x for x in subsets if keeps(x, rules, *layout)]
    with_hit = [x for x in permitted if 0 in x and 0 in free]
    return {x: value(x) for x in with_hit or permitted}


class TestOneList:
    @pytest.mark.parametrize("measure", MEASURES)
    def test_it_is_the_best_of_all_lengths(self, measure):
        for seed in range(start := 4 * MEASURES.index(measure), start + 4):
            items, min_k = made_up(seed), 1 + seed % 3 // 2
            rules = rules_for(seed, lambda name, items=items: items[name].tolist())
            options = data_for(measure, items) | rules | {"min_k": min_k, "iterations": 12}
            values = brute_force(measure, items, rules, min_k)
            if not values:
                with pytest.raises(mdp.InfeasibleError):
                    mdp.diversify(items["score"], K, **options)
                continue
            result = mdp.diversify(items["score"], K, **options)
            assert not page_miss(result.selected.tolist(), **rules)
            assert result.value == pytest.approx(values[tuple(sorted(result.selected))])
            assert result.value == pytest.approx(max(values.values()))

    @pytest.mark.parametrize("measure", MEASURES)
    def test_a_short_page_beside_existing_items_has_the_value_of_a_full_problem(self, measure):
        items = made_up(1)
        options = data_for(measure, items) | {"existing": [2]}
        two = mdp.Budget(np.ones(N), at_most=2)
        result = mdp.diversify(items["score"], K, min_k=2, quotas=[two], solver="greedy", **options)
        whole = mdp.Reranking(items["score"], K, **options).value(result.selected)
        assert len(result.selected) == 2
        assert (
            result.value < whole if "max-min" in measure else result.value == pytest.approx(whole)
        )

    def test_a_rule_that_does_not_bind_changes_nothing(self):
        """Though the last items are worth less than an empty place."""
        scores, options = [1, 0.5, -1, -2, -3], {"relevance": "raw", "categories": list("aabbc")}
        options["quotas"] = [mdp.Budget([1, 1, 1, 1, 9], at_most=4)]
        plain, free = (mdp.diversify(scores, 4, min_k=x, **options) for x in (None, 1))
        assert free.selected.tolist() == plain.selected.tolist() == [0, 1, 2, 3]
        assert free.value == plain.value
        assert free.optimal

    def test_the_best_hit_stays_where_it_fits(self):
        def chosen(limit, **options):
            budget = mdp.Budget([90, 10, 10, 10, 10], at_most=limit)
            given = {"categories": list("abcde"), "quotas": [budget]}
            return mdp.diversify([5, 4, 3, 2, 1], 4, **given, **options).selected.tolist()

        assert chosen(95) == chosen(95, min_k=4) == chosen(95, min_k=2) == [1, 2, 3, 4]
        assert (chosen(95, min_k=1), chosen(100, min_k=1)) == ([0], [0, 1])
        assert (chosen(30, min_k=1), chosen(95, min_k=1, exclude=[1])) == ([1, 2, 3], [0])

    def test_a_long_list_needs_only_some_lengths(self):
        budget = mdp.Budget([20] * 25 + [10] * 25, at_most=400)
        scores = np.r_[np.linspace(1, 0.9, 25), np.linspace(0.1, 0, 25)]
        result = mdp.diversify(scores, 45, min_k=1, relevance="raw", quotas=budget, solver="greedy")
        assert result.selected.tolist() == list(range(20))
        assert result.iterations < 20  # one for each search
        assert not result.optimal

    def test_a_plug_in_gets_the_chosen_rows(self):
        class Count(mdp.Measure):
            def diversity(self, rows):
                return len(rows) / 3

        options = {"categories": list("abcd"), "measure": Count, "relevance": "raw", "min_k": 1}
        result = mdp.diversify([4, 3, 2, 1], 3, quotas=mdp.Budget([1] * 4, at_most=2), **options)
        assert result.value == pytest.approx((7 / 3 + 2 / 3) / 2)

    def test_the_problem_and_its_result(self):
        budget = mdp.Budget([5, 3, 4, 2], at_most=8)
        plain = mdp.Reranking([1, 2, 3, 4], 4, categories=list("abca"), min_k=2)
        problem = pickle.loads(pickle.dumps(plain.constrained(quotas=[budget])))
        assert [problem.permits(x) for x in ([3], [3, 2], [0, 2], [1, 2, 3])] == [0, 1, 0, 0]
        result = mdp.solve(problem, order="diverse", evaluations=1000)
        assert result.selected.tolist() == [3, 2]
        assert result.optimal
        assert result.evaluations < 1000
        assert result.value == plain.value([2, 3]) == problem.value([2, 3])
        assert result.history[-1].value == result.value
        table = result.explain()
        assert (table["relevance"] + table["diversity"]).sum() / 2 == pytest.approx(result.value)

    def test_no_time_still_gives_a_permitted_list(self):
        budget = mdp.Budget([5, 3, 4, 2], at_most=8)
        with warnings.catch_warnings(action="ignore", category=mdp.IncompleteWarning):
            result = mdp.diversify([4, 3, 2, 1], 4, min_k=1, quotas=[budget], seconds=0)
        assert not page_miss(result.selected.tolist(), quotas=[budget])
        assert len(result.selected)

    @pytest.mark.filterwarnings("ignore::mdp.IncompleteWarning")
    def test_ctrl_c_gives_a_permitted_list(self):
        class Interrupting(mdp.Measure):
            calls = iter([True])

            def diversity(self, rows):
                if next(self.calls, False):
                    raise KeyboardInterrupt
                return 0

        budget = mdp.Budget([5, 3, 4, 2], at_most=8)
        options = {"categories": list("abcd"), "measure": Interrupting, "quotas": [budget]}
        with pytest.raises(mdp.Interrupted) as caught:
            mdp.diversify([4, 3, 2, 1], 4, min_k=1, **options)
        assert not page_miss(caught.value.result.selected.tolist(), quotas=[budget])


class TestNoLengthFits:
    scores, tokens = (4, 3, 2, 1), (50, 40, 30, 60)

    def test_the_errors_tell_of_min_k(self):
        budget = mdp.Budget(self.tokens, at_most=60)
        with pytest.raises(mdp.InfeasibleError, match="any 3 of the 4 candidates; min_k="):
            mdp.diversify(self.scores, 3, quotas=[budget])
        with pytest.raises(mdp.InfeasibleError, match=r"any 2 to 3 of the 4 candidates$"):
            mdp.diversify(self.scores, 3, min_k=2, quotas=[budget])
        with pytest.raises(mdp.InfeasibleError, match=r"any 3 of the 4 candidates$"):
            mdp.MaxSum.from_vectors(self.scores, 3, quotas=[budget])

    @pytest.mark.parametrize(
        ("limits", "page", "got"),
        [({"at_most": 60}, [1, 2], 70), ({"at_least": 200}, [0, 1, 3], 150)],
    )
    def test_it_is_relaxed_at_the_length_that_misses_least(self, limits, page, got):
        budget = mdp.Budget(self.tokens, **limits)
        with pytest.warns(mdp.RelaxedWarning):
            result = mdp.diversify(self.scores, 3, min_k=2, quotas=[budget], on_infeasible="relax")
        assert result.selected.tolist() == page
        assert result.relaxed[0].got == got

    @pytest.mark.parametrize("min_k", [0, 4, 1.5, True, "1"])
    def test_a_wrong_min_k(self, min_k):
        with pytest.raises(ValueError, match=r"^min_k"):
            mdp.diversify(self.scores, 3, min_k=min_k, diversity=0)

    def test_what_cannot_go_with_it(self):
        budget = mdp.Budget(self.tokens, at_most=100)
        with pytest.raises(ValueError, match="initial= cannot go with min_k="):
            mdp.diversify(self.scores, 3, min_k=1, quotas=[budget], initial=[0, 1])
        with pytest.raises(ValueError, match="takes no min_k="):
            mdp.rerank(*users_and_items(), k=3, min_k=1, exposure=mdp.Exposure(at_most=1))


def users_and_items(users=5):
    items, rng = made_up(7, 14).drop(columns="score"), np.random.default_rng(0)
    others = np.delete(np.arange(14), [3, 5])
    ids = [rng.permutation([3, 5, *rng.choice(others, 1 + x, replace=False)]) for x in range(users)]
    tables = [{"user": x, "item": own, "score": -np.arange(len(own))} for x, own in enumerate(ids)]
    return pd.concat(map(pd.DataFrame, tables), ignore_index=True), items


class TestEveryWay:
    @pytest.mark.filterwarnings("ignore::mdp.RelaxedWarning", "ignore::mdp.SkippedUsersWarning")
    @pytest.mark.parametrize("seed", range(4))
    def test_they_give_the_same_lists(self, seed, monkeypatch):
        monkeypatch.setattr("mdp.reranking.reranker.rehearse", lambda *_: None)
        (candidates, items), measure = users_and_items(), ("max-sum", "coverage")[seed % 2]
        same = {"min_k": 2, "measure": measure, "order": "diverse", "on_infeasible": "relax"}
        same["iterations"] = 3
        options = same | rules_for(seed, str)
        lists = mdp.rerank(candidates, items, K, progress=False, **options)
        ranker = pickle.loads(pickle.dumps(mdp.Reranker(items, K, **options)))
        for user, own in candidates.groupby("user"):
            ids, rows = own["item"].tolist(), items.iloc[own["item"]]
            rules = rules_for(seed, lambda name, rows=rows: rows[name].tolist())
            for name in rules.keys() & {"include", "exclude"}:
                rules[name] = [ids.index(item) for item in rules[name] if item in ids]
            rules["slots"] = {x: ids.index(item) for x, item in rules.get("slots", {}).items()}
            result = mdp.diversify(own["score"], K, **data_for(measure, rows) | same | rules)
            page = ranker(ids, own["score"])
            assert page.items == [ids[x] for x in result.selected]
            assert page.value == result.value
            assert page.items == lists["item"][lists["user"] == user].tolist()
            assert page.explain()["diversity"].equals(result.explain()["diversity"])

    def test_a_request_has_its_own(self, monkeypatch):
        monkeypatch.setattr("mdp.reranking.reranker.rehearse", lambda *_: None)
        items = pd.DataFrame({"item": [7, 8, 9], "tokens": [60, 50, 40]})
        options = {"quotas": [mdp.Budget("tokens", at_most=95)], "on_infeasible": "skip"}
        ranker, request = mdp.Reranker(items, 3, min_k=2, **options), ([7, 8, 9], [3, 2, 1])
        assert ranker(*request).items == ranker(*request, k=2).items == [8, 9]
        assert ranker(*request, min_k=1).items == [7]
        with pytest.warns(mdp.SkippedUsersWarning):
            assert ranker(*request, min_k=3).items == []
        with pytest.raises(ValueError, match="min_k is 2, but k is 1"):
            ranker(*request, k=1)

    def test_files_and_the_command(self, cli, folder):
        items = pd.DataFrame({"item": [7, 8, 9], "categories": "a", "tokens": [60, 50, 40]})
        table = pd.DataFrame({"user": [1, 1, 1, 2, 3], "item": [7, 8, 9, 8, 7], "rank": range(5)})
        items.to_csv("items.csv", index=False)
        table.to_parquet("hits.parquet")
        options = "-k", 3, "--min-k", 1, "--budget", "tokens=55", "--infeasible", "left.csv"
        assert cli("rerank", "hits.parquet", "items.csv", *options, "-o", "lists.csv")[0] == 0
        assert pd.read_csv("lists.csv")[["user", "item"]].to_numpy().tolist() == [[1, 8], [2, 8]]
        assert pd.read_csv("left.csv")["user"].tolist() == [3]

    def test_a_study_scores_the_short_lists(self):
        candidates, items = users_and_items(2)
        options = {"k": K, "min_k": 1, "quotas": [mdp.Budget("tokens", at_most=130)]}
        options |= {"measure": "coverage"}
        tuned = mdp.tune(candidates, items, solver="tabu", trials=1, iterations=3, **options)
        values = []
        for _, own in candidates.groupby("user"):
            rows = items.iloc[own["item"]]
            options["quotas"] = [mdp.Budget(rows["tokens"], at_most=130)]
            values.append(
                mdp.diversify(own["score"], categories=rows["categories"], **options).value
            )
        assert tuned.report["score"]["auto"] in map(pytest.approx, values)
