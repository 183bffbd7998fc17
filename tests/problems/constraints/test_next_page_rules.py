"""Spacing across the page break, and what gives way when a page's rules cannot hold."""

from itertools import combinations, permutations

import numpy as np
import pytest

import mdp
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.model import permitted_subset
from oracles import is_laid_out

pytestmark = pytest.mark.usefixtures("interpreted")
BRANDS = ["Acme", "Acme", "Bolt"]


def relaxed(report, scores, k, **rules):
    with pytest.warns(mdp.RelaxedWarning, match=report):
        return mdp.diversify(scores, k, on_infeasible="relax", **rules).selected.tolist()


def test_spacing_holds_across_the_page_break():
    spacing = [mdp.Spacing(list("AABC"), 2)]
    assert mdp.diversify([4, 3, 2, 1], 2, existing=[0], spacing=spacing).selected.tolist() == [2, 1]
    later = mdp.diversify([4, 3, 2, 1], 2, existing=[0, 3], spacing=spacing)
    assert later.selected.tolist() == [1, 2]


@pytest.mark.parametrize("seed", range(40))
def test_page_2_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    labels = [set(rng.integers(6, size=rng.integers(1, 3)).tolist()) for _ in range(9)]
    apart, shown = int(rng.integers(2, 6)), rng.permutation(9)[:3].tolist()
    free = mdp.Reranking(-np.arange(9), 3, diversity=0, existing=shown)

    def holds(page):
        pairs = combinations(enumerate([*shown, *page]), 2)
        return not any(
            j >= 3 and j - i < apart and labels[a] & labels[b] for (i, a), (j, b) in pairs
        )

    pages = [list(page) for page in permutations(free.candidates, 3) if holds(page)]
    rules = {"existing": shown, "spacing": mdp.Spacing(labels, apart)}
    if not pages:
        with pytest.raises(mdp.InfeasibleError, match="after the existing items"):
            mdp.Reranking(-np.arange(9), 3, **rules)
        assert len(relaxed("spacing", -np.arange(9), 3, **rules)) == 3
        return
    problem = mdp.Reranking(-np.arange(9), 3, **rules)
    result = mdp.solve(problem)
    assert holds(result.selected)
    assert result.value == pytest.approx(max(map(free.value, pages)))
    assert holds(problem.candidates[permitted_subset(problem.constraints, Deadline())])


def test_a_page_is_found_again_if_the_preferred_order_is_too_hard(monkeypatch):
    monkeypatch.setattr("mdp_problems.constraints.deadline._LEAST_WORK", 0)
    monkeypatch.setattr("mdp_solvers.running.ordering.Deadline", lambda _: Deadline(0))
    monkeypatch.setattr("mdp_problems.constraints.model.Model", None)
    brands = mdp.Spacing(list("ABCCCD"))
    assert is_laid_out(mdp.diversify(-np.arange(6), 5, spacing=brands).selected.tolist(), [brands])


@pytest.mark.parametrize(
    ("values", "expected", "report"),
    [
        ([1, 101], [1], r"at most 100\) is missed by 1$"),
        ([150, 88], [1], r"at least 90\) is missed by 2$"),
        ([150, 120], [1], r"at most 100\) is missed by 20$"),
        ([1, 2], [1], r"at least 90\) is missed by 88$"),
    ],
)
def test_a_budget_gives_way_on_its_nearer_side(values, expected, report):
    budget = mdp.Budget(values, at_least=90, at_most=100)
    assert relaxed(report, [1, 2], 1, quotas=[budget]) == expected
    assert relaxed(report, [2, 1], 1, quotas=[budget]) == expected


@pytest.mark.parametrize("rule", [{"exclude": [2]}, {"existing": [2]}])
def test_a_slot_gives_way_to_an_exclusion(rule):
    assert relaxed("slot 1 is dropped", [3, 2, 1], 2, slots={1: 2}, **rule) == [0, 1]


def test_an_item_keeps_the_first_of_two_slots():
    assert relaxed("slot 2 is dropped", [3, 2, 1], 2, slots={2: 2, 1: 2}) == [2, 0]


def test_an_item_without_a_price_is_left_out_under_relax():
    budget = mdp.Budget([None, 1, 1], at_most=5)
    with pytest.warns(UserWarning, match="1 candidate.* no value under a budget"):
        result = mdp.diversify([3, 2, 1], 2, quotas=budget, on_infeasible="relax")
    assert result.selected.tolist() == [1, 2]


def test_a_limit_on_a_label_that_no_item_has():
    quota, message = mdp.Quota(BRANDS, at_most={"Acmee": 1}), "no item has the label 'Acmee'.*Bolt"
    with pytest.warns(UserWarning, match=message):
        assert mdp.diversify([3, 2, 1], 2, quotas=quota).selected.tolist() == [0, 1]
    with pytest.raises(ValueError, match=message):
        mdp.MaxSum.from_vectors([0, 1, 5], 2, quotas=quota)


@pytest.mark.parametrize("rule", [{"quotas": []}, {"spacing": []}, {"slots": {}}, {"exclude": []}])
def test_an_empty_rule_leaves_the_top(rule):
    assert mdp.diversify([3, 2, 1], 2, **rule).selected.tolist() == [0, 1]
