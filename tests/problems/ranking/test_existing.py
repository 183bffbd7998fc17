"""Lists that keep away from items which were shown before."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import mdp
from cases import CATEGORY_MEASURES, VECTOR_MEASURES
from mdp.testing import check_problem
from oracles import default_relevance, meets, unit_rows

MEASURES = [*CATEGORY_MEASURES, *VECTOR_MEASURES]
N, K = 14, 3
SHOWN = [0, 2, 3, 9, 13]
REST = [position for position in range(N) if position not in SHOWN]


def items_for(measure, seed):
    rng = np.random.default_rng(seed)
    if measure in VECTOR_MEASURES:
        return {"vectors": rng.normal(0.5, 1, (N, 10))}
    labels = [set(rng.integers(16, size=rng.integers(1, 4)).tolist()) for _ in range(N + 6)]
    return {"categories": labels[:N], "history": labels[N - 3 :]}


def mass_of(label_sets):
    mass = Counter()
    for labels in label_sets:
        mass.update(dict.fromkeys(labels, 1 / len(labels)))
    return mass


def category_diversity(measure, subset, categories, history):
    before, after = (mass_of(categories[x] for x in own) for own in (SHOWN, SHOWN + subset))
    if measure == "calibration":
        p = {label: units / len(history) for label, units in mass_of(history).items()}
        q = {label: 0.99 * after[label] / after.total() + 0.01 * p[label] for label in p}
        return 1 - sum(p[label] * np.log(p[label] / q[label]) for label in p)

    def number(mass):
        squares = sum(units**2 for units in mass.values())
        return len(mass) if measure == "coverage" else mass.total() ** 2 / squares

    top = [label for position in REST[:K] for label in categories[position] - set(before)]
    return (number(after) - number(before)) / max(2 * len(top) - len(set(top)), K)


def vector_diversity(measure, subset, vectors):
    if measure == "log-det":
        before, after = (unit_rows(vectors[own]) for own in (SHOWN, SHOWN + subset))
        ratio = np.linalg.det(after @ after.T) / np.linalg.det(before @ before.T)
        return (1 + np.log(ratio) / K) / 2
    unit = 2 * pdist(vectors[REST[:K]], "cosine").mean()
    distances = np.minimum(cdist(vectors, vectors, "cosine") / unit, 1)
    if measure == "facility-location":
        before, after = (distances[own][:, REST].min(axis=0) for own in (SHOWN, SHOWN + subset))
        return (before - after).sum() / K
    pairs = [distances[a, b] for a, b in combinations(SHOWN + subset, 2) if b in subset]
    return np.mean(pairs) if measure == "max-sum" else min(pairs)


def values_of_all_subsets(measure, given, weight):
    rate = vector_diversity if measure in VECTOR_MEASURES else category_diversity
    return {
        subset: (1 - weight) * default_relevance(map(REST.index, subset), K)
        + weight * rate(measure, list(subset), **given)
        for subset in combinations(REST, K)
    }


def page_two(measure, given, **options):
    return mdp.Reranking(-np.arange(N), K, measure=measure, existing=SHOWN, **given, **options)


@pytest.mark.usefixtures("interpreted")
class TestDefinition:
    @pytest.mark.parametrize("measure", MEASURES)
    @pytest.mark.parametrize("seed", range(2))
    def test_values_and_optimum_equal_brute_force(self, measure, seed):
        given = items_for(measure, seed)
        values = values_of_all_subsets(measure, given, 0.8)
        problem = page_two(measure, given, diversity=0.8)
        assert {own: problem.value(list(own)) for own in values} == pytest.approx(values)
        assert tuple(mdp.solve(problem).selected) == max(values, key=values.get)

    @pytest.mark.parametrize("measure", MEASURES)
    def test_under_constraints(self, measure):
        given = items_for(measure, 2)
        values = values_of_all_subsets(measure, given, 0.8)
        rules = {"include": [7], "exclude": [1], "quotas": [mdp.Quota(np.arange(N) % 3, at_most=1)]}
        best = max(value for subset, value in values.items() if meets(subset, **rules))
        result = mdp.solve(page_two(measure, given, diversity=0.8, **rules))
        assert (meets(result.selected, **rules), result.value) == (True, pytest.approx(best))

    @pytest.mark.parametrize("measure", MEASURES)
    @pytest.mark.parametrize("relevance", ["top", "rank"])
    def test_gains_agree_with_values(self, measure, relevance):
        check_problem(page_two(measure, items_for(measure, 3), relevance=relevance))

    @pytest.mark.parametrize("measure", ["coverage", "herfindahl", "max-sum"])
    def test_mmr_counts_them_as_earlier_picks(self, measure):
        given, picks = items_for(measure, 4), []
        rows = given.get("vectors")
        if rows is None:
            rows = [[label in own for label in range(16)] for own in given["categories"]]
        cosines, scores = unit_rows(rows) @ unit_rows(rows).T, np.linspace(1, 0.6, N)
        for _ in range(K):
            gains = scores - cosines[SHOWN + picks].max(axis=0)
            gains[SHOWN + picks] = -np.inf
            picks.append(int(gains.argmax()))
        options = {"measure": measure, "relevance": "raw", "solver": "mmr", "order": "diverse"}
        assert (
            mdp.diversify(scores, K, existing=SHOWN, **given, **options).selected.tolist() == picks
        )

    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    def test_a_single_pick_avoids_a_copy_of_an_existing_item(self, measure):
        vectors = np.eye(3)[[0, 0, 1, 2]]
        options = {"measure": measure, "relevance": "rank", "diversity": 0.7, "existing": 0}
        assert mdp.diversify([4, 3, 2, 1], 1, vectors=vectors, **options).selected.tolist() == [2]

    def test_relevance_decides_once_existing_items_span_the_vectors(self):
        vectors = np.random.default_rng(0).normal(size=(N, 3))
        result = mdp.solve(page_two("log-det", {"vectors": vectors}))
        assert result.selected.tolist() == REST[:K]

    @pytest.mark.parametrize("measure", ["max-min", "max-sum"])
    def test_an_existing_item_without_a_direction_plays_no_part(self, measure):
        vectors = items_for(measure, 5)["vectors"]
        vectors[0] = 0
        masked = np.where(np.arange(N) == 0, -np.inf, -np.arange(N))
        alone = mdp.diversify(masked, K, vectors=vectors, measure=measure)
        after = mdp.diversify(-np.arange(N), K, vectors=vectors, measure=measure, existing=[0])
        assert (after.selected.tolist(), after.value) == (alone.selected.tolist(), alone.value)


class Labels(mdp.Measure):
    def diversity(self, rows):
        return len(set().union(*(self.catalogue.categories[row] for row in rows))) / 16


@mdp.compiled
class Spread(mdp.ListState):
    lists: mdp.Lists
    heights: np.ndarray

    def on_open(self, subset):
        for item in range(subset.n):
            self.heights[item] = self.lists.rows[item] ** 2

    def diversity(self, items):
        return self.heights[items].max() - self.heights[items].min()


class Range(mdp.BaseMeasure):
    def state(self, lists):
        return Spread(lists, np.zeros(len(lists.rows)))


def test_a_plug_in_counts_what_a_list_adds():
    given = {"categories": items_for("coverage", 0)["categories"], "relevance": "rank"}
    built_in, own = page_two("coverage", given, n_categories=16), page_two(Labels, given)
    assert mdp.solve(own).value == pytest.approx(mdp.solve(built_in).value)


def test_a_compiled_plug_in_sees_the_existing_items():
    options = {"categories": list("abcdef"), "measure": Range, "diversity": 1, "solver": "greedy"}
    result = mdp.diversify(-np.arange(6), 1, existing=[2, 4], **options)
    assert (result.selected.tolist(), result.value) == ([5], 25 - 16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"existing": [3]}, "existing must be positions"),
        ({"existing": [1], "include": [1]}, "existing"),
    ],
)
def test_bad_positions_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mdp.diversify([3, 2, 1], 1, categories=list("abc"), **options)


@pytest.mark.slow
def test_compiled_code_equals_brute_force():
    given = items_for("max-sum", 0)
    values = values_of_all_subsets("max-sum", given, 0.5)
    assert mdp.solve(page_two("max-sum", given)).value == pytest.approx(max(values.values()))
