"""The mean distance to the nearest other pick, which is the default for long lists of vectors."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import mdp
from mdp_problems.ranking.objective import ObjectiveOptions
from mdp_solvers.core.tuned_file import tuned_json

pytestmark = [
    pytest.mark.usefixtures("interpreted"),
    pytest.mark.filterwarnings("ignore::mdp.BlankItemsWarning"),
]
N, LONG = 50, 21
SCORES = -np.arange(N, dtype=float)


def clustered(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(8, 4))[rng.integers(8, size=n)] + 0.5 * rng.normal(size=(n, 4))


def value_of(vectors, picks, k, existing=()):
    """As the manual defines it, for falling scores and λ = 0.5."""
    rest = [item for item in range(len(vectors)) if item not in existing]
    top = [item for item in rest if vectors[item].any()][:k]
    own, others = ([x for x in y if vectors[x].any()] for y in (picks, [*picks, *existing]))
    distances = cdist(vectors[own], vectors[others], "cosine")
    distances = (distances / (2 * pdist(vectors[top], "cosine").mean())).clip(max=1)
    distances[np.equal.outer(own, others)] = np.inf
    nearest = distances.min(axis=1, initial=np.inf)
    nearest = nearest[nearest < np.inf]
    relevance = sum(1 - np.sqrt(x / (2 * k)) if x else 2 for x in map(rest.index, picks))
    return (relevance + (nearest - 2 * (1 - nearest / 0.05).clip(0)).sum()) / (2 * k)


@pytest.mark.parametrize("k", [1, 2, 6])
@pytest.mark.parametrize("existing", [[], [0, 9]])
def test_scores_and_swap_gains_stay_true_along_a_walk(k, existing):
    rng, vectors = np.random.default_rng(k), clustered(12)
    vectors[3], vectors[[5, 6]] = 0, vectors[1]
    problem = mdp.Reranking(SCORES[:12], k, vectors=vectors, measure="sum-min", existing=existing)
    positions = problem.candidates
    state, subset = problem.state(), problem.subset().opened(0, len(positions))
    state.begin(subset, 0)
    subset.clear(state)
    for item in range(k):
        subset.add(state, item)
    for step in range(30):
        before, leaving, entering = (
            subset.score[0],
            *map(rng.choice, (subset.chosen(), subset.others())),
        )
        gain = state.swap_gain(subset, leaving, entering)
        if step % 2:  # a search need not make the swap that it priced last
            state.swap_gain(subset, leaving, rng.choice(subset.others()))
        subset.swap(state, leaving, entering)
        assert subset.score[0] == pytest.approx(before + gain)
        assert subset.score[0] == pytest.approx(state.value(subset.chosen()))
        if k > 1:
            picks = positions[subset.chosen()].tolist()
            assert subset.score[0] == pytest.approx(value_of(vectors, picks, k, existing))


@pytest.mark.parametrize("seed", range(3))
def test_a_longer_search_finds_the_optimum(seed):
    vectors = clustered(10, seed)
    found = mdp.diversify(SCORES[:10], 4, vectors=vectors, measure="sum-min", iterations=20)
    best = max(value_of(vectors, picks, 4) for picks in combinations(range(10), 4))
    assert found.value == pytest.approx(best)


def test_the_default_changes_above_20_and_only_for_vectors_alone():
    def measure(k, **options):
        return mdp.Reranking(SCORES, k, vectors=clustered(N), **options).objective.options.measure

    assert (measure(20), measure(LONG)) == ("max-sum", "sum-min")
    assert measure(LONG, measure="max-sum") == "max-sum"
    assert measure(LONG, categories=[0] * N) == "coverage + max-sum"


def test_the_default_beats_mmr_on_its_objective():
    vectors = clustered(N)
    own, mmr = (mdp.diversify(SCORES, LONG, vectors=vectors, solver=x) for x in ("auto", "mmr"))
    assert own.value == pytest.approx(value_of(vectors, own.selected.tolist(), LONG))
    assert own.value > mmr.value
    before = mdp.diversify(SCORES, LONG, vectors=vectors, solver="mmr", measure="max-sum")
    assert mmr.selected.tolist() == before.selected.tolist()


def test_the_default_keeps_the_rules():
    vectors, groups = clustered(N), np.arange(N) // 10
    rules = {"include": [40], "exclude": [2], "quotas": mdp.Quota(groups, at_most=5)}
    found = mdp.diversify(SCORES, LONG, vectors=vectors, existing=[1], **rules)
    picks = found.selected.tolist()
    assert {1, 2, 40} & set(picks) == {40}
    assert np.bincount(groups[picks]).max() == 5
    assert found.value == pytest.approx(value_of(vectors, picks, LONG, [1]))


def test_empty_places_count_as_zero():
    vectors, quota = clustered(N), mdp.Quota(np.arange(N) % 2, at_most=2)
    found = mdp.diversify(SCORES, LONG, min_k=3, vectors=vectors, quotas=quota)
    assert found.value == pytest.approx(value_of(vectors, found.selected.tolist(), LONG))


@pytest.mark.parametrize(("bound", "asked"), [(3, LONG), (LONG, 3)])
def test_a_request_gets_the_default_of_its_own_k(bound, asked):
    vectors = clustered(25)
    page = mdp.Reranker(k=bound, vectors=vectors)(np.arange(25), SCORES[:25], k=asked)
    alone = mdp.diversify(SCORES[:25], asked, vectors=vectors)
    assert (page.items, page.value) == (alone.selected.tolist(), pytest.approx(alone.value))


def test_a_file_tuned_for_max_sum_keeps_it(tmp_path):
    path, vectors = tmp_path / "tuned.json", clustered(N)
    path.write_text(tuned_json("greedy", mdp.Greedy(), ObjectiveOptions(0.5, "max-sum")))
    tuned = mdp.load_tuned(path)
    named = mdp.diversify(SCORES, LONG, vectors=vectors, solver="greedy", measure="max-sum")
    assert mdp.diversify(SCORES, LONG, vectors=vectors, solver=tuned).value == named.value
    with pytest.raises(ValueError, match="tuned for measure='max-sum', not 'sum-min'"):
        mdp.solve(mdp.Reranking(SCORES, LONG, vectors=vectors), tuned)


def test_the_papers_objective_stays_max_sum_on_a_long_list():
    problem = mdp.Reranking(np.arange(30), 25, vectors=np.eye(30), relevance="rank")
    assert problem.objective.measure.name == problem.objective.options.measure == "max-sum"
