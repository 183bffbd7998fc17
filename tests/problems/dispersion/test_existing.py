"""New picks keep away from the items that the user has, whose own distances do not count."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import mdp
from mdp.testing import check_problem

OBJECTIVES = [(mdp.MaxSum, np.sum), (mdp.MaxMin, np.min)]


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize(("kind", "combine"), OBJECTIVES)
class TestAgainstBruteForce:
    @pytest.mark.parametrize("k", [1, 2, 3, 8])
    @pytest.mark.parametrize("as_matrix", [False, True])
    def test_solvers_find_the_optimum(self, kind, combine, k, as_matrix):
        rng = np.random.default_rng(k)
        points, owned = rng.random((8, 2)), rng.random((3, 2))
        owned[1] = owned[0]
        if as_matrix:
            problem = kind(squareform(pdist(np.vstack([points, owned]))), k, existing=[8, 9, 10])
        else:
            problem = kind.from_vectors(points, k, existing=owned)

        def value(subset):
            chosen = points[list(subset)]
            return combine([*pdist(chosen), *cdist(chosen, owned).ravel()])

        best = max(map(value, combinations(range(8), k)))
        for solver in "auto", "exact", "tabu", "memetic", "grasp":
            result = mdp.solve(problem, solver, iterations=100, order="diverse")
            assert (result.value, value(result.selected)) == pytest.approx((best, best))
            assert result.bound >= best - 1e-12
        greedy = mdp.solve(problem, "greedy")
        assert greedy.value == pytest.approx(value(greedy.selected))

    def test_gains_equal_recomputed_values(self, kind, combine):
        rng = np.random.default_rng(0)
        check_problem(kind.from_vectors(rng.random((8, 2)), 3, existing=rng.random((4, 2))))


@pytest.mark.usefixtures("interpreted")
class TestForms:
    def test_named_columns_are_matched_by_name(self):
        table = pd.DataFrame({"x": [0.0, 9], "y": [9.0, 0]})
        problem = mdp.MaxMin.from_vectors(table, 1, existing=pd.DataFrame({"y": [9], "x": [0]}))
        assert mdp.solve(problem, "greedy").selected.tolist() == [1]

    def test_none_is_no_constraint(self):
        assert mdp.MaxMin.from_vectors([0, 3], 2, existing=[]).value([0, 1]) == 3

    def test_other_widths_are_named(self):
        with pytest.raises(ValueError, match="3 columns, but the existing ones 2"):
            mdp.MaxMin.from_vectors(np.eye(3), 2, existing=np.eye(2))
