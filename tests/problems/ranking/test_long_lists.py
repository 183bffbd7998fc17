"""The default search looks only at the top of a long list."""

import numpy as np
import pytest

import mdp
from cases import CATEGORY_MEASURES, VECTOR_MEASURES
from oracles import default_diversity, default_relevance

pytestmark = pytest.mark.usefixtures("interpreted")
N, K = 200, 4


def long_list(measure, seed):
    rng = np.random.default_rng(seed)
    if measure in VECTOR_MEASURES:
        return {"vectors": rng.normal(size=(6, 8))[rng.integers(6, size=N)] + rng.random((N, 8))}
    labels = [set(rng.integers(12, size=2).tolist()) for _ in range(N)]
    return {"categories": labels, "history": labels[-6:]}


@pytest.mark.parametrize("measure", [*CATEGORY_MEASURES[1:], *VECTOR_MEASURES])
@pytest.mark.parametrize("existing", [None, [0, 1, 150]])
def test_no_swap_with_any_item_improves_the_result(measure, existing):
    given = long_list(measure, 0)
    problem = mdp.Reranking(-np.arange(N), K, measure=measure, existing=existing, **given)
    result = mdp.solve(problem)
    assert result.value == pytest.approx(problem.value(result.selected))
    assert result.value >= mdp.solve(problem, "greedy").value - 1e-12
    state, subset = problem.state(), problem.subset().opened(0, len(problem.candidates))
    state.begin(subset, 0)
    subset.clear(state)
    for item in problem.items_by_position()[result.selected]:
        subset.add(state, item)
    for entering in subset.others():
        assert max(state.swap_gain(subset, x, entering) for x in subset.chosen()) < 1e-12


@pytest.mark.parametrize("measure", ["max-sum", "max-min", "log-det"])
def test_the_only_different_item_is_found_at_the_bottom(measure):
    vectors = np.eye(2)[[0] * (N - 1) + [1]]
    result = mdp.diversify(-np.arange(N), 2, vectors=vectors, measure=measure, diversity=0.95)
    assert result.selected.tolist() == [0, N - 1]


class TestFacilityLocation:
    @pytest.fixture(autouse=True)
    def few_clients(self, monkeypatch):
        """So that a list of 200 is beyond the limit, and beyond the rows that are kept."""
        monkeypatch.setattr("mdp_problems.ranking.measures.facility_location._MOST_CLIENTS", 4 * K)

    @pytest.mark.parametrize(
        "options", [{}, {"include": [N - 1]}, {"solver": "greedy"}, {"solver": "mmr"}]
    )
    def test_only_the_clients_are_limited(self, options):
        given = long_list("facility-location", 0)
        found = mdp.diversify(-np.arange(N), K, measure="facility-location", **given, **options)
        diversity = default_diversity("facility-location", given["vectors"], found.selected)
        assert found.value == pytest.approx((default_relevance(found.selected, K) + diversity) / 2)

    def test_mmr_keeps_items_below_the_clients_from_existing_ones(self):
        given = long_list("max-sum", 0) | {"solver": "mmr", "existing": [0, 1], "diversity": 0.95}
        own, usual = (
            mdp.diversify(-np.arange(N), K, measure=measure, **given).selected.tolist()
            for measure in ("facility-location", "max-sum")
        )
        assert own == usual

    @pytest.mark.parametrize(
        "options", [{"k": K + 1}, {"relevance": "rank"}, {"scores": np.zeros(N)}]
    )
    def test_too_many_clients_are_refused(self, options):
        given = {"scores": -np.arange(N), "k": K, **long_list("facility-location", 0)}
        with pytest.raises(mdp.TooLargeError, match="stands for up to 16 items"):
            mdp.diversify(measure="facility-location", **given | options)
