"""Problems with any number of picks, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import mdp

SOLVERS = ["auto", "greedy", "grasp", "tabu", "annealing", "vns", "memetic"]
N = 7
SUBSETS = [list(x) for size in range(N + 1) for x in combinations(range(N), size)]


class Quadratic(mdp.Problem):
    def __init__(self, table, k, min_k):
        self.table, self.n, self.k, self.min_k = table, len(table), k, min_k

    def value(self, selected):
        return self.table[np.ix_(selected, selected)].sum()


def thinning(rng):
    points, owned, weights = rng.random((N, 2)), rng.random((1, 2)), rng.random(N)
    k = [None, 2][rng.integers(2)]

    def score(x):
        gaps = [*pdist(points[x]), *cdist(points[x], owned).ravel()]
        is_valid = min(gaps, default=1) >= 0.35 and len(x) <= (k or N) and 0 not in x
        return weights[x].sum() if is_valid else -np.inf

    return mdp.Thinning.from_vectors(points, 0.35, "euclidean", weights, k, owned, exclude=0), score


def covering(rng):
    distances = squareform(pdist(rng.random((N, 2))))

    def score(x):
        return (
            -len(x)
            if 1 in x and 0 not in x and distances[[0, *x]].min(axis=0).max() <= 0.3
            else -np.inf
        )

    return mdp.Covering(distances, 0.3, existing=[0], include=[1]), score


def capacitated(rng):
    points, (capacity, cost) = rng.random((N, 2)), rng.integers(1, 50, (2, N))
    least, most = capacity[:3].sum(), cost[:3].sum()
    rules = [mdp.Budget(capacity, at_least=least), mdp.Budget(cost, at_most=most)]

    def score(x):
        is_valid = len(x) > 1 and capacity[x].sum() >= least and cost[x].sum() <= most
        return pdist(points[x]).min() if is_valid else -np.inf

    return mdp.MaxMin.from_vectors(points, None, quotas=rules), score


def max_mean(rng):
    table, labels = squareform(rng.normal(size=N * (N - 1) // 2)), np.arange(N) % 2
    quotas = [[], [mdp.Quota(labels, 1, 2)]][rng.integers(2)]

    def score(x):
        is_valid = len(x) > 1 and (not quotas or set(np.bincount(labels[x], minlength=2)) <= {1, 2})
        return table[np.ix_(x, x)].sum() / 2 / len(x) if is_valid else -np.inf

    return mdp.MaxMean(table, quotas=quotas), score


def own(rng):
    problem = Quadratic(rng.normal(size=(N, N)), 5, 2)
    return problem, lambda x: problem.value(x) if 2 <= len(x) <= 5 else -np.inf


CASES = [thinning, covering, capacitated, max_mean, own]


@pytest.mark.usefixtures("interpreted")
class TestSmallCases:
    @pytest.mark.parametrize("solver", SOLVERS)
    @pytest.mark.parametrize("case", CASES)
    def test_no_violation_and_the_optimum(self, case, solver):
        for seed in range(3):
            problem, score = case(np.random.default_rng(seed))
            best = max(map(score, SUBSETS))
            goal = problem.signed(best - 1e-9)
            result = mdp.solve(problem, solver, iterations=5000, target=goal)
            assert problem.signed(result.value) == pytest.approx(score(result.selected.tolist()))
            assert np.isfinite(result.value)
            assert solver == "greedy" or problem.signed(result.value) == pytest.approx(best)

    @pytest.mark.parametrize("case", CASES)
    def test_a_search_that_is_cut_short_breaks_no_rule(self, case):
        problem, score = case(np.random.default_rng(0))
        with pytest.warns(mdp.IncompleteWarning):
            result = mdp.solve(problem, "greedy", evaluations=1)
        assert problem.signed(result.value) == pytest.approx(score(result.selected.tolist()))
        assert np.isfinite(result.value)

    @pytest.mark.parametrize("case", CASES)
    def test_starts_and_runners_up_may_have_any_size(self, case):
        problem, score = case(np.random.default_rng(1))
        starts = sorted(SUBSETS, key=score)[-2:]
        result = mdp.solve(problem, "memetic", initial=starts, keep=2, iterations=5)
        values = [problem.signed(value) for _, value in result.best_subsets]
        assert values == pytest.approx([score(x) for x in starts[::-1]])

    def test_greedy_thinning_goes_down_the_weights(self):
        problem = mdp.Thinning.from_vectors([0, 1, 2, 3, 9], 1.5, weights=[2, 3, 2, 1, 0])
        assert mdp.solve(problem, "greedy").selected.tolist() == [1, 3, 4]

    @pytest.mark.parametrize(
        ("radius", "kept", "covers"), [(0, 4, 3), (1, 3, 1), (1.001, 2, 1), (np.inf, 1, 1)]
    )
    def test_the_radius_itself_is_apart_and_covered(self, radius, kept, covers):
        for kind, value in (mdp.Thinning, kept), (mdp.Covering, covers):
            assert mdp.solve(kind.from_vectors([0, 0, 1, 2], radius), iterations=30).value == value

    @pytest.mark.parametrize(("shared", "radius"), [(8, 0.2), (7, 0.3), (9, 0.1)])
    def test_a_round_tanimoto_distance_is_at_the_radius(self, shared, radius):
        bits = np.arange(10) < np.array([[10], [shared]])
        assert mdp.solve(mdp.Thinning.from_vectors(bits, radius, "tanimoto"), "greedy").value == 2
        covering = mdp.Covering.from_vectors(bits, radius, "tanimoto")
        assert mdp.solve(covering, "greedy").value == 1
        assert covering.nearest([0])[1].tolist() == [0, radius]

    def test_existing_items_may_leave_nothing_to_pick(self):
        for kind in mdp.Thinning, mdp.Covering:
            result = mdp.solve(kind.from_vectors([0, 1], 5, existing=[2]))
            assert (result.selected.tolist(), result.value, result.optimal) == ([], 0, True)

    def test_rules_that_greedy_cannot_meet_go_to_the_milp(self):
        exactly = mdp.Budget([9, 5, 5, 8], at_least=10, at_most=10)
        problem = mdp.MaxMin.from_vectors([0, 1, 2, 3], None, quotas=[exactly])
        assert mdp.solve(problem, "greedy").selected.tolist() == [1, 2]

    @pytest.mark.parametrize(
        ("attempt", "cause"),
        [
            (lambda: mdp.Thinning([1], -1), "radius must be a number from 0"),
            (lambda: mdp.Covering([1], np.nan), "radius must be a number from 0"),
            (lambda: mdp.Covering([1], "1"), "radius must be a number"),
            (lambda: mdp.Thinning([1], 1, [1, -1]), "weight in row 1"),
            (lambda: mdp.Thinning([1], 2, include=[0, 1]), "closer than 2"),
            (lambda: mdp.Covering([3], 2, exclude=[0]), "item 0 cannot be covered"),
            (lambda: mdp.solve(mdp.MaxMin([1], None)), "needs a Budget or a Quota with at_least"),
            (lambda: mdp.MaxMin([1], None, quotas=mdp.Budget([1, 1], at_least=3)), "cannot be met"),
            (lambda: mdp.MaxSum([1], None), "k must be a whole number"),
            (lambda: mdp.solve(Quadratic(np.eye(3), 2, 3)), "min_k is 3"),
            (lambda: mdp.solve(mdp.MaxMean([1]), "sweep"), "a fixed k or a radius"),
            *(
                (lambda name=name: mdp.solve(mdp.MaxMean([1]), name), "needs a fixed k")
                for name in ("exact", "tdi-pso", "genetic", "nsga2", "drop-add")
            ),
        ],
    )
    def test_errors_name_the_cause(self, attempt, cause):
        with pytest.raises(ValueError, match=cause):
            attempt()


@mdp.compiled
class WeightsState(mdp.State):
    weights: np.ndarray

    def value(self, items):
        return self.weights[items].sum()


class Weights(mdp.CompiledProblem):
    n, k = 5, None

    def state(self):
        return WeightsState(np.array([3.0, -1.0, 4.0, -1.0, 5.0]))


def test_a_compiled_problem_without_k_takes_what_gains():
    assert mdp.solve(Weights(), "greedy").selected.tolist() == [0, 2, 4]


def test_max_mean_on_rounded_distances_reports_true_values():
    n = 1000
    table = squareform(np.random.default_rng(0).uniform(-2, 2.05, n * (n - 1) // 2))
    problem = mdp.MaxMean(table)
    result = mdp.solve(problem, iterations=3000)
    sums = table[:, result.selected].sum(axis=1)
    assert result.value == pytest.approx(sums[result.selected].mean() / 2, rel=1e-12)
    is_chosen = np.isin(np.arange(n), result.selected)
    # No single item is worth adding or dropping.
    assert sums[~is_chosen].max() - 1e-2 < result.value < sums[is_chosen].min() + 1e-2
