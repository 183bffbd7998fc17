import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import pdist, squareform

import mdp
from mdp.testing import check_problem
from mdp_problems.distances import matrix
from mdp_solvers.exact.max_min import items
from mdp_solvers.exact.max_sum import neighbours
from oracles import pair_optimum, pair_value

OBJECTIVES = [(mdp.MaxSum, sum), (mdp.MaxMin, min)]


@st.composite
def small_matrices(draw):
    n = draw(st.integers(2, 10))
    pairs = n * (n - 1) // 2
    numbers = draw(st.sampled_from([st.integers(0, 2), st.integers(-9, 9), st.floats(0, 100)]))
    condensed = draw(st.lists(numbers, min_size=pairs, max_size=pairs))
    return squareform(np.array(condensed, float)), draw(st.integers(1, n))


@pytest.mark.parametrize(("kind", "combine"), OBJECTIVES)
@given(case=small_matrices(), iterations=st.integers(0, 30))
def test_exact_proves_the_optimum_and_never_claims_too_much(kind, combine, case, iterations):
    distances, k = case
    best, result = pair_optimum(distances, k, combine), mdp.solve(kind(distances, k))
    assert result.optimal
    assert pair_value(distances, result.selected, combine) == pytest.approx(best)
    cut = mdp.solve(kind(distances, k), "exact", iterations=iterations)
    assert cut.value == pytest.approx(pair_value(distances, cut.selected, combine))
    assert best - 1e-9 <= cut.bound < np.inf


@pytest.mark.parametrize(("kind", "combine"), OBJECTIVES)
@pytest.mark.parametrize("as_vectors", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_proof_alone_finds_the_optimum(kind, combine, as_vectors, seed):
    unaided = type("Unaided", (kind,), {"default_moves": 0})
    points = np.random.default_rng(seed).normal(size=(15, 3))
    problem = unaided.from_vectors(points, 5) if as_vectors else unaided(pdist(points) - 1, 5)
    best = pair_optimum(squareform(pdist(points) - (not as_vectors)), 5, combine)
    result = mdp.solve(problem, "exact")
    assert (result.optimal, result.value) == (True, pytest.approx(best))
    for iterations in range(0, result.iterations, 3):
        assert mdp.solve(problem, "exact", iterations=iterations).bound >= best - 1e-9


@pytest.mark.parametrize(("kind", "combine"), OBJECTIVES)
@pytest.mark.parametrize("zero_vectors", [0, 3])
@pytest.mark.filterwarnings("ignore::mdp.BlankItemsWarning")
def test_bounds_hold_for_problems_too_large_to_branch_on(kind, combine, zero_vectors, monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_ITEMS", 0)
    monkeypatch.setattr(items, "_MOST_ITEMS", 0)
    for seed in range(10):
        points = np.random.default_rng(seed).normal(size=(12, 3)) + 2
        points[:zero_vectors] = 0
        distances = np.nan_to_num(squareform(pdist(points, "cosine")))
        result = mdp.solve(kind.from_vectors(points, 4, "cosine"), "exact", iterations=seed % 3)
        assert pair_optimum(distances, 4, combine) - 1e-9 <= result.bound < np.inf


@pytest.mark.parametrize(("kind", "combine"), OBJECTIVES)
def test_the_memetic_search_finds_proved_optima(kind, combine):
    distances = np.random.default_rng(5).random(40 * 39 // 2)
    proved = mdp.solve(kind(distances, 7), "exact")
    assert proved.optimal
    assert mdp.solve(kind(distances, 7), "memetic").value == pytest.approx(proved.value)


@pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
def test_rows_computed_again_give_the_same_search(kind, monkeypatch):
    problem = kind.from_vectors(np.random.default_rng(0).normal(size=(300, 5)), 20)
    kept = mdp.solve(problem, "memetic", iterations=300)
    monkeypatch.setattr("mdp_problems.distances.row_cache.CACHE_BYTES", 0)
    assert mdp.solve(problem, "memetic", iterations=300).value == pytest.approx(kept.value)


@pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
@pytest.mark.parametrize(
    ("low", "high", "step", "stored"),
    [
        (-127, 128, 1, "int8"),
        (30_000, 32_768, 1, "int16"),
        (0, 99, 0.25, "float32"),
        (0, 9, 0.1, "float64"),
    ],
)
def test_narrow_storage_is_exact(kind, low, high, step, stored, monkeypatch):
    monkeypatch.setattr(matrix, "_NARROW_FROM", 0)
    monkeypatch.setattr(
        "mdp_problems.compiling.Kernel.version_for", lambda self, *_, **__: self.function
    )
    distances = squareform(np.random.default_rng(1).integers(low, high, 28) * step)
    problem = kind(distances, 4)
    assert problem.distances.table.dtype == stored
    assert (problem.distances.dense() == distances).all()
    check_problem(problem)


def test_threads_change_nothing_without_a_time_limit():
    class ShortRounds(mdp.Memetic):
        def round_length(self, problem):
            return 40

    problem = mdp.MaxSum(np.random.default_rng(0).normal(size=150 * 149 // 2), 40)
    first_round = mdp.solve(problem, ShortRounds(), iterations=40).value
    for target in None, first_round + 1e-6:
        one, three = (
            mdp.solve(problem, ShortRounds(), iterations=1010, target=target, threads=threads)
            for threads in (1, 3)
        )
        assert (one.selected.tolist(), one.iterations) == (
            three.selected.tolist(),
            three.iterations,
        )
        assert one.value > first_round
        assert (one.iterations == 1010) == (target is None)


def test_a_search_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(mdp.TooLargeError, match=r"would need 8,000\.0 GB"):
        mdp.MaxSum.from_vectors(np.broadcast_to(1.0, (10**9, 1000)), 100)


@pytest.mark.parametrize(("outlier", "is_rounded"), [(1, True), (1e6, False)])
def test_a_search_on_rounded_distances_reports_true_values(outlier, is_rounded, monkeypatch):
    monkeypatch.setattr("mdp_problems.distances.matrix._ROUND_FROM", 0)
    distances = np.random.default_rng(0).random(30 * 29 // 2)
    distances[-1] = outlier
    problem = mdp.MaxSum(distances, 6)
    assert (type(problem.rough_state()) is not type(problem.state())) == is_rounded
    found, proved = mdp.solve(problem, "memetic"), mdp.solve(problem, "exact")
    assert proved.optimal
    assert found.value == pytest.approx(proved.value, rel=1e-14)
