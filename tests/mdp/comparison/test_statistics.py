import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mdp
from mdp.comparison.plots import indistinguishable
from mdp.comparison.statistics import by_problem


def test_expected_time_counts_the_runs_that_missed():
    table = pd.DataFrame(
        {"seconds": [9, 9, 9], "time_to_target": [1, 2, np.nan], "success": [True, True, False]}
    )
    table = table.assign(problem="p", solver="s", gap=0.0, error="")
    assert mdp.summarize(table).loc["s", "expected_seconds"] == pytest.approx(6)


def test_friedman_and_holm():
    gaps = pd.DataFrame(
        np.random.default_rng(0).random((12, 3)) + np.array([0, 0.1, 1]), columns=list("abc")
    )
    table = gaps.reset_index(names="problem").melt("problem", var_name="solver", value_name="gap")
    tests = mdp.significance(table)
    assert tests.friedman_p == pytest.approx(stats.friedmanchisquare(*gaps.values.T).pvalue)
    # c loses all twelve: p = 2/2¹², tripled for the first pair and carried over to the second.
    assert tests.pairs["holm_p"].tolist() == pytest.approx(
        [6 / 4096] * 2 + [stats.wilcoxon(gaps.a, gaps.b).pvalue]
    )
    assert tests.pairs["better"].tolist()[:2] == ["a", "b"]


def table_of(gaps):
    table = pd.DataFrame(gaps).reset_index(names="problem")
    table = table.melt("problem", var_name="solver", value_name="gap")
    errors = np.where(table["gap"].isna(), "crashed", "")
    return table.assign(error=errors, success=table["gap"] == 0, seconds=1.0, time_to_target=np.nan)


def test_one_bad_loss_does_not_make_the_winner_the_loser():
    table = table_of({"B": [*np.linspace(0.001, 0.002, 19), 0], "A": [0] * 19 + [0.9]})
    pair = mdp.significance(table).pairs.iloc[0]
    assert (pair["better"], pair["p"] < 0.001) == ("A", True)
    assert mdp.summarize(table).index.tolist() == ["A", "B"]


def test_a_solver_that_mostly_crashes_ranks_last():
    table = table_of({"crash": [0] + [np.nan] * 4, "good": [0.1] * 5, "poor": [0.5] * 5})
    assert mdp.summarize(table).index.tolist() == ["good", "poor", "crash"]
    assert "crash" not in mdp.significance(table).pairs["better"].tolist()


# The areas under the curve in tables 2 and 6 of Demšar (2006), in thousandths.
DEMSAR = pd.DataFrame(
    {
        "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        "C4.5+m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    }
)


def test_signed_ranks_against_all_changes_of_sign():
    pair = mdp.significance(table_of(1 - DEMSAR / 1000)).pairs.iloc[0]
    leads = (DEMSAR["C4.5"] - DEMSAR["C4.5+m"]).to_numpy()
    ranks = stats.rankdata(abs(leads[leads != 0]))
    won = ranks[leads[leads != 0] > 0].sum()
    sums = np.array(list(itertools.product((0, 1), repeat=12))) @ ranks
    assert pair[["better", "wins", "ties", "loses"]].tolist() == ["C4.5+m", 2, 2, 10]
    assert pair["p"] == pytest.approx(2 * (sums <= won).mean())
    assert pair["rank_biserial"] == pytest.approx((won - (78 - won)) / 78)


@pytest.mark.parametrize(("wins", "p"), [(0, 1), (1, 1), (5, 2 / 32)])
def test_many_ties_do_not_make_a_few_wins_significant(wins, p):
    table = table_of({"a": np.zeros(60), "b": np.append(np.arange(1, wins + 1), [0] * (60 - wins))})
    assert mdp.significance(table).pairs["p"][0] == pytest.approx(p)


@pytest.mark.parametrize(("solvers", "q"), [(2, 1.960), (4, 2.569), (7, 2.949), (10, 3.164)])
def test_the_critical_difference_by_demsars_table(solvers, q):
    tests = mdp.significance(table_of(np.random.default_rng(0).random((14, solvers))))
    expected = q * np.sqrt(solvers * (solvers + 1) / (6 * 14))
    assert tests.critical_difference == pytest.approx(expected, rel=3e-4)


def runs_of(gaps):
    """From an array of problems × solvers × seeds."""
    index = pd.MultiIndex.from_product(map(range, gaps.shape), names=["problem", "solver", "seed"])
    table = pd.DataFrame({"gap": gaps.ravel()}, index).reset_index()
    return table.assign(error="", success=table["gap"] == 0)


def test_a12_is_mann_whitneys_u_as_a_share():
    gaps = np.random.default_rng(0).integers(0, 4, (5, 2, 9)) / 10
    expected = np.mean([stats.mannwhitneyu(other, one).statistic / 81 for one, other in gaps])
    assert mdp.significance(runs_of(gaps)).pairs["a12"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("seeds", "p"), [(1, 1), (3, 2 * 2 / 20), (5, 2 * 2 / 252)])
def test_each_problem_has_its_own_exact_tests(seeds, p):
    cells = by_problem(runs_of(np.repeat([[[0.2], [0], [0]]], seeds, axis=2)))
    assert cells["p"].tolist() == pytest.approx([p, 1, 1])
    assert cells["is_best"].tolist() == [False, True, True]
    assert cells["hits"].tolist() == [0, seeds, seeds]


def test_the_bars_of_the_diagram():
    tests = mdp.significance(table_of(np.tile([0, 0, 0.1, 0.2, 0.2], (8, 1))))
    assert tests.mean_ranks.tolist() == [1.5, 1.5, 3, 4.5, 4.5]
    assert indistinguishable(tests, "nemenyi") == [(0, 3), (2, 5)]  # the difference is 2.16
    tests = mdp.significance(table_of(np.tile([0, 0, 0.1, 0.2, 0.2], (12, 1))))
    assert indistinguishable(tests, "wilcoxon") == [(0, 2), (3, 5)]
