"""A user's function as the metric gives what its matrix gives, and fails clearly."""

import gc
import pickle
from collections import Counter
from difflib import SequenceMatcher

import numba
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import mdp
from mdp.comparison.identity import fingerprint
from mdp_problems.distances import user_function

POINTS = np.random.default_rng(0).normal(size=(12, 3))
WORDS = ["kitten", "mitten", "sitting", "apple", "apples", "maple", "zebra"]


def manhattan(one, other):
    return np.abs(one - other).sum()


def cubes(one, other):
    return manhattan(one, other) ** 3


def unlikeness(one, other):
    return 1 - SequenceMatcher(None, one, other).ratio()


def picks(problem, solver="greedy"):
    return mdp.solve(problem, solver).selected.tolist()


@pytest.mark.usefixtures("interpreted")
class TestPlain:
    @pytest.mark.parametrize(
        ("kind", "size"),
        [(mdp.MaxSum, 3), (mdp.MaxMin, 3), (mdp.MinDiff, 3), (mdp.Thinning, 2), (mdp.Covering, 2)],
    )
    def test_every_problem(self, kind, size):
        own, named = (kind.from_vectors(POINTS, size, x) for x in (manhattan, "manhattan"))
        assert picks(own) == picks(named)
        assert np.allclose(own.nearest([1, 5]), named.nearest([1, 5]))

    def test_objects_and_existing_ones(self):
        problem = mdp.MaxMin.from_vectors(WORDS, 1, unlikeness, existing=["kitchen", "zebras"])
        expected = [min(unlikeness(x, "kitchen"), unlikeness(x, "zebras")) for x in WORDS]
        assert [problem.value([item]) for item in range(7)] == expected
        for sets in [{1, 2}, {2}, {3}], [[1, 2], [2], [3]], pd.Series(["ab", "b", "c"]):
            problem = mdp.MaxSum.from_vectors(sets, 2, lambda a, b: len(set(a) ^ set(b)))
            assert problem.value([0, 2]) == 3

    @pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
    def test_proofs_assume_no_geometry(self, kind):
        result = mdp.solve(kind.from_vectors(POINTS, 3, cubes), "exact")
        expected = mdp.solve(kind(pdist(POINTS, cubes), 3), "exact")
        assert result.optimal
        assert result.value == pytest.approx(expected.value)

    def test_no_pair_is_measured_twice_or_in_vain(self):
        calls = Counter()

        def counted(one, other):
            calls[one, other] += 1
            return other - one

        problem = mdp.MaxMin.from_vectors(range(100), 3, counted)
        assert picks(problem) == picks(problem) == [0, 49, 99]
        assert max(calls.values()) == 1
        assert len(calls) < 300

    def test_re_ranking(self):
        scores = np.linspace(1, 0.9, 12)
        for options in {"scores": scores}, {"query": POINTS[0]}:
            own, named = (
                mdp.diversify(k=4, vectors=POINTS, metric=x, **options).selected.tolist()
                for x in (manhattan, "manhattan")
            )
            assert own == named
        ranker = mdp.Reranker(None, k=2, vectors=WORDS, metric=unlikeness, diversity=0.9)
        assert list(ranker([0, 1, 6], [3, 2, 1]).items) == [0, 6]

    @pytest.mark.parametrize("result", [np.nan, -1, np.inf, None, "1", np.ones(2), 1j])
    def test_bad_results(self, result):
        with pytest.raises(ValueError, match=r"returned .* for rows 0 and 1; a distance must"):
            mdp.MaxSum.from_vectors(WORDS, 2, lambda *_: result)

    def test_pickles_and_identities(self):
        def problem(function=unlikeness, words=WORDS):
            return mdp.MaxSum.from_vectors(words, 2, function)

        copy = pickle.loads(pickle.dumps(problem()))
        gc.collect()
        assert picks(copy) == picks(problem())
        assert fingerprint(copy) == fingerprint(problem())
        others = problem(lambda *_: 1), problem(lambda *_: 2), problem(words=WORDS[::-1])
        assert len({fingerprint(x) for x in (copy, *others)}) == 4

    def test_a_slow_function_gets_a_small_budget(self):
        problem = mdp.MaxSum.from_vectors(range(4000), 10, lambda a, b: b - a)
        assert problem.move_cost > 4000 * user_function._PLAIN_COST


class TestInCompiledCode:
    """They all share the kernel behind `dense`."""

    def dense(self, function):
        return mdp.MaxSum.from_vectors(POINTS, 2, function).distances.dense()

    def test_each_function_gives_its_own_distances(self, monkeypatch):
        def first_axis(one, other):
            return abs(one[0] - other[0])

        assert self.dense(cubes)[3, 7] == cubes(POINTS[3], POINTS[7])
        source = mdp.MaxSum.from_vectors(POINTS, 2, numba.njit(first_axis)).distances
        monkeypatch.setattr(user_function.Caller, "__call__", None)  # it needs no Python
        assert source.take(np.array([7, 3])).dense()[0, 1] == first_axis(POINTS[3], POINTS[7])

    @pytest.mark.parametrize("prepared", [lambda function: function, numba.njit])
    def test_an_exception_ends_the_kernel(self, prepared):
        last = POINTS[11, 0]

        def faulty(one, other):
            return 1 / abs(other[0] - last) if other[0] != last else 1 // int(other[0] - last)

        with pytest.raises(ValueError, match=r"faulty raised ZeroDivision.* rows 0 and 11"):
            self.dense(prepared(faulty))
