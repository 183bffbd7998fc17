"""Budgets, spacing, slots and relaxed constraints on one problem."""

import itertools
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import mdp
from cases import KINDS, random_builder, random_page
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.deciding import _by_milp
from oracles import first_layout, is_laid_out, page_miss, page_optimum

SCORES, BRANDS = [9, 8, 7, 6, 5], ["A", "A", "A", "B", "C"]
NEVER_ADJACENT = mdp.Spacing(BRANDS, apart=2, name="brand")


def top(k, scores=SCORES, **rules):
    return mdp.diversify(scores, k, **rules).selected.tolist()


def gaps_to_brute_force(kind, count, solver="auto", relaxes=False):
    """Of so many feasible cases, once all else about them and the infeasible ones is checked."""
    rng, gaps = np.random.default_rng(3), []
    while len(gaps) < count:
        n, k = int(rng.integers(7, 11)), int(rng.integers(3, 6))
        build, rules = random_builder(kind, n, k, rng), random_page(n, k, rng, kind.islower())
        if (best := page_optimum(build(), rules, relaxes)) is None:
            if not relaxes:
                with pytest.raises(mdp.InfeasibleError):
                    mdp.solve(build(**rules), solver)
            continue
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            problem = build(**rules, **({"on_infeasible": "relax"} if relaxes else {}))
        result = mdp.solve(problem, solver, iterations=None if solver == "auto" else 12)
        page, (missed, value) = result.selected.tolist(), best
        assert page_miss(page, **rules) == missed
        assert len(caught) == (missed > 0)
        ranked = [item for item in problem.candidates if item in page]
        assert page == first_layout(ranked, rules.get("spacing", ()), rules.get("slots"))
        assert result.bound >= value - 1e-9
        gaps.append(value - result.value)
    return np.array(gaps)


@pytest.mark.usefixtures("interpreted")
class TestAgainstBruteForce:
    @pytest.mark.parametrize("kind", ["coverage", "MaxSum", "MaxMin"])
    def test_proofs(self, kind):
        assert gaps_to_brute_force(kind, 16).max() < 1e-9

    @pytest.mark.slow
    @pytest.mark.parametrize("kind", KINDS[1:-2])
    def test_local_search(self, kind):
        assert gaps_to_brute_force(kind, 6).max() < 1e-9

    @pytest.mark.slow
    @pytest.mark.parametrize("solver", ["greedy", "mmr", "grasp", "memetic", "annealing", "vns"])
    def test_other_solvers_break_no_rule(self, solver):
        assert gaps_to_brute_force("max-sum", 7, solver).min() > -1e-9

    def test_relaxed_lists_miss_least_and_are_then_best(self):
        assert gaps_to_brute_force("coverage", 30, relaxes=True).max() < 1e-9

    @pytest.mark.parametrize("relaxes", [False, True])
    def test_the_milps_alone(self, relaxes, monkeypatch):
        """As if every quick search for a subset or for the final layout had given up."""
        from mdp_problems.constraints import arranging, feasibility

        def undecided(rules, outcomes):
            outcomes[:] = feasibility.UNDECIDED

        lay_out, calls = arranging._lay_out_lists, itertools.count()

        def give_up_twice(*arguments):
            if next(calls) >= 2:
                lay_out(*arguments)

        monkeypatch.setattr(feasibility.find_feasible_subsets, "function", undecided)
        assert gaps_to_brute_force("coverage", 7, relaxes=relaxes).max() < 1e-9
        monkeypatch.setattr(arranging, "_lay_out_lists", give_up_twice)
        page = top(5, spacing=NEVER_ADJACENT, slots={2: 4})
        assert is_laid_out(page, [NEVER_ADJACENT], {2: 4})
        assert sorted(page) == [0, 1, 2, 3, 4]


@pytest.mark.usefixtures("interpreted")
class TestBudgets:
    @pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
    def test_decimals_add_up_as_on_paper(self, kind):
        values = np.array([0.1, 0.2, 0.05], kind)
        assert top(2, [3, 2, 1], quotas=mdp.Budget(values, at_most=0.3)) == [0, 1]
        assert top(2, [1, 2, 3], quotas=mdp.Budget(values, at_least=0.3)) == [1, 0]

    @pytest.mark.parametrize(
        ("values", "limit", "expected"),
        [
            ([2 / 3, 2 / 3, 2 / 3, 0], 2, [0, 1, 2]),
            ([0.1, 0.1, 0.100000001, 0.1], 0.3, [0, 1, 3]),
            ([1e300, 1, 1, 1], 3, [1, 2, 3]),
            ([0, 1e-200, 0, 0], 0, [0, 2, 3]),
            ([10**12, 1, 1, 0], 10**12 + 1, [0, 1, 3]),
            ([5, 5, 5, -5], 5, [0, 1, 3]),
            ([Decimal(x) / 10 for x in (1, 1, 2, 1)], Decimal("0.3"), [0, 1, 3]),
        ],
    )
    def test_awkward_numbers(self, values, limit, expected):
        assert top(3, [4, 3, 2, 1], quotas=mdp.Budget(values, at_most=limit)) == expected

    def test_only_an_item_that_cannot_be_chosen_may_lack_a_value(self):
        budget = mdp.Budget([1, None, 1, np.nan, 1], at_most=9, name="price")
        with pytest.raises(ValueError, match="budget 'price' has no finite value for item 1"):
            top(2, quotas=budget)
        assert top(2, [9, 8, 7, -np.inf, 5], quotas=budget, exclude=[1]) == [0, 2]

    def test_a_long_list_equals_a_milp(self):
        rng = np.random.default_rng(0)
        scores, brands = rng.random(60), rng.integers(8, size=60)
        prices = (100 * scores + rng.integers(40, size=60)).round(2)
        quotas = [mdp.Budget(prices, at_most=500), mdp.Quota(brands, at_most=2)]
        result = mdp.diversify(scores, 8, relevance="raw", quotas=quotas)
        limits = [(np.ones(60), 8, 8), (prices, 0, 500), (brands == np.c_[:8], 0, 2)]
        best = milp(
            -1e4 * scores,
            constraints=[LinearConstraint(*limit) for limit in limits],
            integrality=np.ones(60),
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        assert result.optimal
        assert result.value == pytest.approx(scores[best.x > 0.5].mean())

    def test_a_brief_search_makes_a_budget_last(self):
        """Greedy takes the dear first item and then the worst, and no one swap gains."""
        scores, prices = [10, 9, 9, 9, *[0] * 4], [12, 4, 4, 4, *[0] * 4]
        given = {"relevance": "raw", "quotas": mdp.Budget(prices, at_most=12)}
        assert top(3, scores, solver="greedy", **given) == [0, 4, 5]
        assert top(3, scores, solver="tabu", iterations=0, **given) == [1, 2, 3]

    def test_it_survives_pickling_on_any_problem(self):
        budget = mdp.Budget([1, 1, 1, 9], at_most=5)
        problem = pickle.loads(
            pickle.dumps(mdp.MaxMin.from_vectors([0, 1, 5, 9], 2, quotas=budget))
        )
        assert mdp.solve(problem).selected.tolist() == [0, 2]
        assert not problem.permits([0, 3])


@pytest.mark.usefixtures("interpreted")
class TestLayout:
    def test_the_choice_knows_what_can_be_laid_out(self):
        assert top(3, spacing=NEVER_ADJACENT) == [0, 3, 1]
        assert top(3, spacing=NEVER_ADJACENT, slots={2: 0}) == [3, 0, 4]
        assert top(5, spacing=NEVER_ADJACENT) == [0, 3, 1, 4, 2]

    def test_a_masked_item_may_have_a_slot(self):
        assert top(3, [-np.inf, 8, 7, 6], slots={2: 0}, relevance="score") == [1, 0, 2]

    def test_the_diverse_order_and_the_runners_up_are_laid_out(self):
        rules = {"spacing": [NEVER_ADJACENT], "slots": {1: 4}}
        problem = mdp.Reranking(SCORES, 4, categories=list("wxyww"), **rules)
        result = mdp.solve(problem, "tabu", order="diverse", keep=3)
        assert len(result.best_subsets) == 3
        for page, _ in result.best_subsets:
            assert is_laid_out(page.tolist(), **rules)

    def test_a_long_tight_page(self):
        """Each brand's items come together in the ranking, and the last must start the page."""
        brands = np.repeat(range(4), [7, 6, 13, 14]).tolist()
        rules = {"spacing": [mdp.Spacing(brands, 3)], "slots": {20: 13}}
        page = top(40, -np.arange(40), **rules)
        assert is_laid_out(page, **rules)
        assert page[:3] == [26, 14, 0]

    def test_a_layout_search_that_gives_up_leaves_no_proof(self, monkeypatch):
        monkeypatch.setattr("mdp_problems.constraints.layout._FULL_PATIENCE", 0)
        brands = mdp.Spacing(list("ABCCCD"))
        result = mdp.diversify(-np.arange(6), 5, spacing=brands)
        assert is_laid_out(result.selected.tolist(), [brands])
        assert not result.optimal


@pytest.mark.usefixtures("interpreted")
class TestMessages:
    @pytest.mark.parametrize(
        ("rules", "expected", "report"),
        [
            ({"quotas": mdp.Quota(BRANDS, at_most=1)}, [0, 1, 3, 4], r"missed by 1 item"),
            ({"quotas": mdp.Budget([5, 1, 2, 1, 1], at_most=3)}, [1, 2, 3, 4], "missed by 2$"),
            ({"spacing": mdp.Spacing(list("AAABB"), 3)}, [0, 3, 1, 4], "eased to 2 apart"),
            ({"slots": {4: 0}, "exclude": [3, 4]}, [1, 2, 0], "place 4 is moved to 3"),
        ],
    )
    def test_relaxing_says_what_gave_way(self, rules, expected, report):
        with pytest.raises(mdp.InfeasibleError):
            top(4, **rules)
        with pytest.warns(mdp.RelaxedWarning, match=report):
            assert top(4, **rules, on_infeasible="relax") == expected

    @pytest.mark.parametrize(
        ("rules", "message"),
        [
            (
                {"quotas": [mdp.Quota(BRANDS, at_most=2), mdp.Budget([1] * 5, at_most=2.5)]},
                r"^the budget \(at most 2.5\) cannot be met by any 3 of the 5",
            ),
            (
                {"spacing": NEVER_ADJACENT, "slots": {1: 0, 2: 1}},
                r"spacing 'brand' \(2 apart\) cannot be met .* 2 pinned or in slots",
            ),
            (
                {"include": range(4), "diversity": 0, "on_infeasible": "relax"},
                "4 items are to be included",
            ),
            ({"slots": {4: 0}}, "slot at place 4, but k is 3"),
            ({"slots": {0: 0}}, "place must be a whole number of at least 1"),
            ({"slots": {1: 0, 2: 0}}, "item 0 is for slot 2, but .* another slot"),
            ({"slots": {1: 5}}, "positions from 0 to 4"),
            ({"slots": {1: 0}, "exclude": [0]}, "item 0 is for slot 1, but is also in exclude"),
            ({"slots": {1: 0}, "existing": [0]}, "item 0 is for slot 1, but .* existing"),
            ({"slots": [0]}, "a dict of items by place"),
            ({"spacing": [mdp.Quota(BRANDS, 1)]}, "list of mdp.Spacing"),
            ({"quotas": [NEVER_ADJACENT]}, "list of mdp.Quota or mdp.Budget, not of Spacing"),
            ({"quotas": mdp.Budget([1, 2], at_most=1)}, "5 items, but the budget has"),
            ({"quotas": mdp.Budget(BRANDS, at_most=1)}, "must hold real numbers"),
            ({"slots": {1: 0}, "on_infeasible": "skip"}, "choose from raise, relax"),
            ({"include": [0], "diversity": 0.5}, "needs categories or vectors"),
        ],
    )
    def test_errors_name_the_cause(self, rules, message):
        with pytest.raises(ValueError, match=message):
            top(3, **rules)

    @pytest.mark.parametrize("limits", [{}, {"at_most": np.nan}, {"at_least": "1"}])
    def test_a_budget_needs_a_number(self, limits):
        with pytest.raises(ValueError, match="at_"):
            mdp.Budget([1], **limits)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("first_cheap", [30, 250, 299])
def test_the_milp_tries_the_top_of_a_long_list_and_then_all_of_it(first_cheap):
    prices = np.where(np.arange(300) < first_cheap, 9, 1)
    rules = {"quotas": mdp.Budget(prices, at_most=11), "spacing": mdp.Spacing(np.arange(300) % 2)}
    constraints = mdp.Reranking(-np.arange(300), 2, **rules).constraints
    chosen = _by_milp(constraints, Deadline())
    assert prices[chosen].sum() <= 11
    assert sorted(chosen % 2) == [0, 1]
    assert (chosen.max() < 40) == (first_cheap == 30)
