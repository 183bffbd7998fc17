import pickle

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import PAPER, random_builder, random_constraints
from mdp_solvers.core.effort import default_moves
from oracles import constrained_optimum, coverage_optimum, meets

SCORES, BRANDS = [9, 8, 7, 6], ["A", "A", None, None]


def top(k, **constraints):
    return mdp.diversify(SCORES, k, diversity=0, **constraints).selected.tolist()


def test_a_missing_label_is_no_group():
    assert top(3, quotas=[mdp.Quota(BRANDS, at_most=1)]) == [0, 2, 3]
    assert top(3, quotas=mdp.Quota(["unknown", "unknown", np.nan, ""], at_most=1)) == [0, 2, 3]


def test_pins_and_exclusions():
    assert top(2, include=[3], exclude={0}) == [1, 3]
    assert top(3, exclude=[0, 1]) == [2, 3]
    assert top(3, exclude=range(4)) == []
    assert mdp.Reranking(SCORES, 3, diversity=0, exclude=[0, 1]).constrained().k == 3
    assert top(10**12, exclude=[1]) == [0, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["coverage", "max-sum", "MaxSum", "MaxMin"])
def test_the_default_finds_the_constrained_optimum(kind):
    rng, gaps = np.random.default_rng(1), []
    while len(gaps) < 100:
        build, constraints = random_builder(kind, 11, 4, rng), random_constraints(11, 4, rng)
        if (best := constrained_optimum(build(), constraints)) is not None:
            result = mdp.solve(build(**constraints))
            assert meets(result.selected, **constraints)
            assert result.optimal or kind == "max-sum"
            gaps.append(best - result.value)
    assert np.count_nonzero(np.abs(gaps) > 1e-9) <= (kind == "max-sum")


@pytest.mark.parametrize("seed", range(12))
def test_long_lists_with_many_groups_equal_a_milp(seed):
    rng = np.random.default_rng(seed)
    genres = [set(row) for row in rng.integers(20, size=(150, 2)).tolist()]
    brands = (np.arange(150) // 2 if seed % 2 else rng.integers(15, size=150)).tolist()
    quotas = [
        mdp.Quota(rng.integers(4, size=150).tolist(), 2, 3),
        mdp.Quota(brands, at_least={brands[-1]: 1}, at_most=1),
        mdp.Quota(genres, at_most=2),
    ]
    diversity = [0, 0.3, 0.7][seed % 3]
    result = mdp.diversify(
        -np.arange(150), 10, categories=genres, diversity=diversity, quotas=quotas, **PAPER
    )
    assert meets(result.selected, quotas=quotas)
    assert result.value == pytest.approx(coverage_optimum(genres, 10, diversity, 20, quotas))


@pytest.mark.slow
def test_quotas_that_no_single_swap_keeps():
    """One item in each row and each column of a grid: an assignment problem."""
    from scipy.optimize import linear_sum_assignment

    scores = np.random.default_rng(0).random((4, 4))
    quotas = [mdp.Quota(labels.ravel(), 1, 1) for labels in np.indices((4, 4))]
    options = {"vectors": np.eye(16), "relevance": "raw", "quotas": quotas, "iterations": 500}
    rows, columns = linear_sum_assignment(scores, maximize=True)
    assert set(mdp.diversify(scores.ravel(), 4, **options).selected) == set(4 * rows + columns)


def test_a_milp_decides_when_the_quick_search_gives_up():
    """Three groupings, of which the third is the sum of the others: a Latin square's transversal.

    A cyclic square has one only if its order is odd.
    """

    def problem(order):
        rows, columns = np.indices((order, order)).reshape(2, -1)
        quotas = [mdp.Quota(x, 1, 1) for x in (rows, columns, (rows + columns) % order)]
        return mdp.Reranking(rows * columns, order, diversity=0, quotas=quotas), quotas

    odd, quotas = problem(15)
    assert meets(mdp.solve(odd, "greedy").selected, quotas=quotas)
    with pytest.raises(mdp.InfeasibleError, match=r"#1 .* and quota #2 .* and quota #3"):
        problem(8)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"quotas": [mdp.Quota(list("AAAB"), at_most=1, name="brand")]}, r"'brand' \(at most 1\)"),
        (
            {"quotas": [mdp.Quota(BRANDS, at_least={"C": 1})]},
            "0 of the candidates have the label 'C'",
        ),
        (
            {"quotas": [mdp.Quota(list("wxyz"), at_most=1), mdp.Quota(BRANDS, at_most=0)]},
            r"^quota #2 \(at most 0\) cannot be met by any 3",
        ),
        ({"quotas": [mdp.Quota(BRANDS, at_most=1)], "include": [0, 1]}, "include the 2 pinned"),
        ({"include": range(4)}, "4 items are to be included, but k is 3"),
        ({"include": [1], "exclude": [1]}, "item 1 is to be included, but is excluded"),
        ({"include": [4]}, "include must be positions from 0 to 3"),
        ({"exclude": [True, False, False, False]}, "exclude must be positions"),
        ({"quotas": [mdp.Quota("ABCD", 1)]}, "an entry for each item"),
        ({"quotas": [mdp.Quota(["A"], 1)]}, "4 items, but quota #1 has 1"),
        ({"quotas": [{"A": 1}]}, "list of mdp.Quota"),
    ],
)
def test_errors_name_the_cause(constraints, message):
    with pytest.raises(ValueError, match=message):
        top(3, **constraints)


def test_too_many_exclusions_are_an_error_for_a_classic_problem():
    with pytest.raises(mdp.InfeasibleError, match="k=2 of the 1 items not excluded"):
        mdp.MaxSum.from_vectors(np.eye(3), 2, exclude=[0, 1])


@pytest.mark.parametrize("solver", ["tdi-pso", "genetic", "nsga2"])
def test_other_solvers_refuse_by_name(solver):
    with pytest.raises(ValueError, match=f"{solver} does not take constraints"):
        top(2, include=[3], solver=solver)


class Sum(mdp.Problem):
    n, k = 6, 3

    def value(self, selected):
        return float(selected.sum())


def test_a_plain_python_problem_takes_constraints_and_keeps_them_when_pickled():
    free = Sum()
    problem = pickle.loads(
        pickle.dumps(free.constrained([0], [5], mdp.Quota(list("abcddd"), at_most=1)))
    )
    assert mdp.solve(problem).selected.tolist() == [0, 2, 4]
    assert problem.permits([0, 1, 2])
    assert not problem.permits([0, 3, 4])
    assert mdp.solve(free).selected.tolist() == [3, 4, 5]


def test_a_constrained_instance_has_no_published_value():
    assert mdp.best_known(mdp.load_instance("MDG-a_1").constrained(exclude=[0])) is None


def test_quotas_shorten_the_default_budget_of_a_large_problem():
    free = mdp.MaxSum.from_vectors(np.arange(2000), 200)
    bound = free.constrained(quotas=mdp.Quota(np.arange(2000) % 10, 20, 20))
    assert default_moves(bound) < default_moves(free) / 5
    assert default_moves(free.constrained(include=[0])) == default_moves(free)


@pytest.mark.parametrize("nothing", [{"exclude": []}, {"include": set()}, {"quotas": []}])
def test_an_empty_constraint_is_none(nothing):
    assert top(2, solver="tdi-pso", **nothing) == [0, 1]
    table = pd.DataFrame({"user": 1, "item": range(4), "score": SCORES, "genre": "x"})
    assert mdp.rerank(table, k=2, solver="tdi-pso", **nothing)["item"].tolist() == [0, 1]


@pytest.mark.usefixtures("interpreted")
def test_local_search_finds_a_subset_that_the_first_picks_rule_out():
    """Only the last items have one label each, and every label is needed for one of them."""
    tags = [{first % 8, (first * 3 + 1) % 8} for first in range(40)] + [{x} for x in range(8)]
    quota = mdp.Quota(tags, at_most=1)
    problem = mdp.Reranking(-np.arange(48), 8, diversity=0, quotas=quota)
    rules = problem.subset().rules
    rules.open(0, 48, 8)
    assert rules.repair()
    assert sorted(rules.kept_spares()) == list(range(40, 48))
