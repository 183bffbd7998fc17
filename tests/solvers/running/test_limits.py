"""Every phase hears the time limit and Ctrl-C. Each case would take minutes if it did not."""

import signal
import threading
import time
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest

import mdp
from mdp_problems.constraints import relaxing
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.registry import as_solver
from oracles import is_laid_out


@contextmanager
def ctrl_c_after(seconds):
    timer = threading.Timer(seconds, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()


class Slow(mdp.Problem):
    """Its first subset is quick to build, and every later value takes a while."""

    n, k, calls = 100, 10, 0

    def value(self, selected):
        self.calls += 1
        time.sleep(0.01 * (self.calls > 1000))
        return float(selected.sum() % 97)


@pytest.mark.parametrize("solver", ["tabu", "grasp", "memetic", "tdi-pso", "nsga2"])
def test_a_time_limit_is_heard_within_a_step(solver):
    problem = Slow()
    mdp.solve(problem, solver, seconds=0.5)
    assert problem.calls < 1000 + 100  # a single best swap takes 900 values


def test_a_construction_that_is_cut_short_says_so():
    problem = mdp.MaxMin.from_vectors(np.random.default_rng(0).random((100_000, 64)), 2000)
    with pytest.warns(mdp.IncompleteWarning, match="too short"):
        result = mdp.solve(problem, seconds=0)
    assert (result.complete, len(set(result.selected))) == (False, 2000)
    assert "incomplete" in repr(result)


def test_ordering_uses_only_the_chosen_items():
    points = np.random.default_rng(0).random((3000, 3))
    result = mdp.solve(mdp.MaxMin.from_vectors(points, 40), seconds=0.1, order="diverse")
    chosen = points[result.selected]
    for place in range(1, 40):
        gaps = np.linalg.norm(chosen[place:, None] - chosen[:place], axis=2).min(axis=1)
        assert gaps.argmax() == 0


def test_an_ordering_that_is_cut_short_says_so():
    class SlowOnParts(mdp.Problem):
        n, k = 200, 100

        def value(self, selected):
            time.sleep(0.01 * (len(selected) < self.k))
            return float(selected.sum())

    with pytest.warns(mdp.IncompleteWarning):
        result = mdp.solve(SlowOnParts(), "tdi-pso", seconds=0.1, order="diverse")
    assert (result.complete, len(set(result.selected))) == (False, 100)


@pytest.mark.slow
def test_close_pins_cap_the_smallest_distance():
    points = np.random.default_rng(0).random((2000, 2))
    points[1] = points[0] + 1e-4
    result = mdp.solve(mdp.MaxMin.from_vectors(points, 200, include=range(100)), iterations=10**12)
    assert (result.optimal, result.value) == (True, pytest.approx(np.sqrt(2) * 1e-4))


@pytest.mark.parametrize(
    "solver", ["memetic", "tabu", "grasp", "exact", "tdi-pso", "genetic", "nsga2"]
)
def test_default_budgets_shrink_with_the_cost_of_a_step(solver):
    """One swap, or one subset's value, takes tens of milliseconds here."""
    problem = mdp.MaxMin.from_vectors(np.zeros((200_000, 32), np.uint8), 4096)
    assert SearchBudget().iterations_for(as_solver(solver).chosen_for(problem), problem) < 200


def test_the_default_budget_ends_among_nothing_but_duplicates():
    """Dropping one pick frees every item here, so counting plain swaps would take minutes."""
    problem = mdp.MaxMin.from_vectors(np.zeros((200_000, 32)), 1000)
    budget = SearchBudget().iterations_for(mdp.DropAdd(), problem)
    assert mdp.solve(problem, iterations=budget, seconds=60).iterations == budget


def test_a_long_list_among_many_short_ones_takes_memory_in_step_with_the_rows():
    sizes = [3] * 5000 + [2000] + [3] * 5000
    users = np.arange(len(sizes)).repeat(sizes)
    places = pd.Series(users).groupby(users).cumcount()
    candidates = pd.DataFrame({"user": users, "item": places, "rank": places})
    items = pd.DataFrame({"item": range(2000), "categories": np.arange(2000) % 7})
    options = {"k": 1000, "exclude": [1], "order": "diverse"}
    mdp.rerank(candidates[:9], items, **options)
    tracemalloc.start()
    lists = mdp.rerank(candidates, items, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # users × k would be 80 MB
    assert lists.groupby("user", sort=False).size().tolist() == [2] * 5000 + [1000] + [2] * 5000
    alone = mdp.rerank(candidates[users == 5000], items, **options)
    assert lists["item"][lists["user"] == 5000].tolist() == alone["item"].tolist()


def test_a_batch_counts_the_lists_that_went_unproved():
    rng = np.random.default_rng(0)
    tags = [rng.integers(60, size=4).tolist() for _ in range(50)]
    candidates = pd.DataFrame({"user": [1] * 50 + [2] * 3, "item": [*range(50), 0, 1, 2]})
    candidates["rank"], items = candidates["item"], pd.DataFrame({"item": range(50), "tags": tags})
    with pytest.warns(mdp.UnprovedWarning, match="1 list"):
        assert mdp.rerank(candidates, items, diversity=0.9, iterations=1).attrs["unproved"] == 1
    assert "unproved" not in mdp.rerank(candidates, items, diversity=0.9).attrs


class TestQuotasThatOnlyALongMilpCouldSettle:
    """A cyclic Latin square of even order has no transversal, as a parity argument shows."""

    rows, columns = np.indices((24, 24)).reshape(2, -1)
    labels = pd.DataFrame({"row": rows, "column": columns, "sum": (rows + columns) % 24})
    items = labels.assign(item=labels.index, categories="x")
    candidates = pd.DataFrame({"user": "hard", "item": labels.index, "score": 1.0})

    def diversify(self, **options):
        quotas = [mdp.Quota(own, 1, 1) for _, own in self.labels.items()]
        return mdp.diversify(self.rows, 24, diversity=0, quotas=quotas, **options)

    def rerank(self, candidates, **options):
        quotas = [mdp.Quota(name, at_most=1) for name in self.labels]
        return mdp.rerank(candidates, self.items, 24, quotas=quotas, **options)

    def test_a_time_limit(self):
        with pytest.raises(ValueError, match=r"'row' .* was found in 0\.5 s") as caught:
            self.diversify(seconds=0.5)
        assert not isinstance(caught.value, mdp.InfeasibleError)

    @pytest.mark.parametrize("in_a_batch", [False, True])
    def test_ctrl_c(self, in_a_batch, monkeypatch):
        monkeypatch.setattr("mdp_problems.constraints.deadline.USUAL_SECONDS", 3600)
        before = psutil.Process().children()
        with ctrl_c_after(1):
            self.rerank(self.candidates) if in_a_batch else self.diversify()
        assert psutil.Process().children() == before

    def test_the_user_is_named_or_skipped(self, monkeypatch):
        monkeypatch.setattr("mdp_problems.constraints.deadline.USUAL_SECONDS", 0.2)
        candidates = pd.concat([self.candidates, self.candidates[:1].assign(user="easy")])
        with pytest.raises(ValueError, match="user 'hard': no way to meet"):
            self.rerank(candidates)
        with pytest.warns(mdp.SkippedUsersWarning, match="first 'hard'"):
            assert self.rerank(candidates, on_infeasible="skip")["user"].tolist() == ["easy"]

    def test_the_process_settles_what_a_moment_does_not(self, monkeypatch):
        monkeypatch.setattr("mdp_problems.constraints.milp.QUICK_SECONDS", 0)
        front = mdp.pareto(mdp.Reranking([3, 2, 1], 2, categories=list("aab")), "exact")
        assert front.selected.tolist() == [[0, 1], [0, 2]]


def skewed_genres(n, seed=1):
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 19) ** 0.8
    sizes = rng.integers(1, 4, size=n)
    return [set(rng.choice(18, size, False, shares / shares.sum()).tolist()) for size in sizes]


class TestSpacingOnSeveralLabels:
    """Each subset is hard to lay out, however short the list."""

    def page(self, n, k, apart, quotas=None, **options):
        genres = skewed_genres(n)
        rules = {"spacing": [mdp.Spacing(genres, apart)], "quotas": quotas}
        return mdp.diversify(-np.arange(n), k, categories=genres, **rules, **options), rules

    def test_the_default_budget_ends_with_a_page(self):
        result, rules = self.page(100, 30, 6)
        assert len(result.selected) == 30
        assert is_laid_out(result.selected.tolist(), rules["spacing"])
        assert result.iterations < 10_000  # of a budget of 50,000

    def test_ctrl_c_is_heard(self, monkeypatch):
        self.page(20, 3, 2)  # so that the signal does not come while it compiles
        monkeypatch.setattr("mdp_solvers.running.call.FOR_RULES", 2**62)
        monkeypatch.setattr("mdp.Exact.default_iterations", lambda *_: 10**12)
        with ctrl_c_after(1):
            self.page(100, 30, 6)

    def test_a_search_that_outgrows_the_calling_thread_gives_the_same_page(self, monkeypatch):
        usual = self.page(60, 12, 4)[0]
        monkeypatch.setattr("mdp_solvers.running.call.BRIEF_NANOSECONDS", 1000)
        again = self.page(60, 12, 4)[0]
        assert (again.selected.tolist(), again.value) == (usual.selected.tolist(), usual.value)
        assert again.iterations == usual.iterations > 0

    def test_a_long_page_is_filled_without_easing(self, monkeypatch):
        monkeypatch.setattr("mdp_solvers.running.call.FOR_RULES", 10**8)
        result, rules = self.page(1000, 100, 6, on_infeasible="relax")
        assert len(result.selected) == 100
        assert is_laid_out(result.selected.tolist(), rules["spacing"])

    @pytest.mark.filterwarnings("ignore::mdp.IncompleteWarning")
    @pytest.mark.parametrize("seconds", [0, 0.02])
    def test_relaxing_needs_no_milp_in_a_hurry_and_is_counted(self, seconds, monkeypatch):
        monkeypatch.setattr("mdp_problems.constraints.model.Model", None)
        ease = relaxing.Easing.ease
        monkeypatch.setattr(relaxing.Easing, "ease", lambda own: (ease(own), time.sleep(0.3)))
        with pytest.warns(mdp.RelaxedWarning, match="eased to"):
            result, _ = self.page(200, 24, 23, on_infeasible="relax", seconds=seconds)
        assert len(set(result.selected)) == 24
        assert result.seconds >= 0.3
