import numpy as np
import pytest
from hypothesis import given, strategies as st

import mdp
from mdp.testing import check_problem, check_solver, optimum, sample_problems
from oracles import coverage_optimum, coverage_value

GENERAL = ["greedy", "tabu", "memetic", "grasp", "tdi-pso"]


class Spread:
    """A plain class that knows nothing of mdp."""

    n, k = 9, 3

    def value(self, selected):
        return float(np.var([(position * 7 % 9) ** 1.5 for position in selected]))


@pytest.mark.slow
@pytest.mark.parametrize("solver", [*GENERAL, "auto", "genetic", "nsga2"])
def test_solvers_conform(solver):
    check_solver(solver, [*sample_problems(), Spread()])


@pytest.mark.parametrize("solver", ["tabu", "memetic", "grasp"])
def test_searches_find_small_optima(solver):
    for problem in sample_problems():
        assert mdp.solve(problem, solver).value == pytest.approx(optimum(problem))


@pytest.mark.parametrize("solver", [*GENERAL, "exact", mdp.TdiPso(top_share=0)])
@pytest.mark.parametrize("diversity", [0, 1e-9])  # at 0, the top is returned without a search
def test_without_diversity_the_top_is_the_answer(solver, diversity):
    options = {"categories": list("aabc"), "diversity": diversity, "solver": solver}
    result = mdp.diversify([1, 0.9, 0.8, 0.5], 2, **options)
    assert result.selected.tolist() == [0, 1]
    assert (result.iterations > 0) == (diversity > 0 and solver != "exact")


@pytest.mark.parametrize("solver", GENERAL)
def test_compiled_and_interpreted_runs_make_the_same_moves(solver, monkeypatch):
    rng = np.random.default_rng(3)
    problem = mdp.Reranking(rng.random(30), 5, categories=rng.integers(25, size=(30, 3)).tolist())
    compiled = mdp.solve(problem, solver, iterations=8, seed=5)
    monkeypatch.setattr(
        "mdp_problems.compiling.Kernel.version_for", lambda self, *_, **__: self.function
    )
    interpreted = mdp.solve(problem, solver, iterations=8, seed=5)
    assert [step[1:] for step in interpreted.history] == [step[1:] for step in compiled.history]


def test_greedy_misses_what_the_default_finds():
    problem = mdp.Reranking([3, 2, 1], 2, categories=["a|b|c|d", "a|b|e", "c|d|f"], diversity=1)
    assert mdp.solve(problem, "greedy").selected.tolist() == [0, 1]
    assert mdp.solve(problem).selected.tolist() == [1, 2]


@given(
    st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=5), min_size=6, max_size=25),
    st.integers(1, 6),
    st.sampled_from([0.1, 0.5, 0.9, 1]),
)
def test_exact_coverage_equals_a_milp(categories, k, diversity):
    options = {"categories": categories, "diversity": diversity, "n_categories": 12}
    scores = -np.arange(len(categories))
    result = mdp.diversify(scores, k, solver="exact", relevance="rank", **options)
    assert result.optimal
    assert result.value == pytest.approx(coverage_optimum(categories, k, diversity, 12))
    assert result.value == pytest.approx(coverage_value(result.selected, categories, diversity, 12))


@pytest.mark.parametrize(("total", "each"), [(50, 5), (300, 12), (12_000, 60)])
def test_exact_coverage_with_many_categories_and_any_budget(total, each):
    rng = np.random.default_rng(total)
    categories = [set(row) for row in rng.integers(total, size=(50, each)).tolist()]
    options = {"categories": categories, "diversity": 0.95, "n_categories": total}
    problem = mdp.Reranking(-np.arange(50), 8, relevance="rank", **options)
    best = coverage_optimum(categories, 8, 0.95, total)
    proved = mdp.solve(problem, "exact")
    assert proved.optimal
    assert proved.value == pytest.approx(best)
    for iterations in 0, 7, 39, 40, 50, 499, 500, 510, proved.iterations - 1:
        cut = mdp.solve(problem, "exact", iterations=iterations)
        assert cut.value - 1e-12 <= best <= cut.bound + 1e-12 < 2
    assert not mdp.solve(problem, "exact", iterations=3).optimal


class Recorder(mdp.Problem):
    def __init__(self, n, k):
        self.n, self.k, self.seen = n, k, []

    def value(self, selected):
        self.seen.append(selected.tolist())
        return -float(sum(selected))


@pytest.mark.parametrize(("n", "particles", "blocks"), [(100, 30, 10), (105, 11, 4), (400, 40, 16)])
def test_the_swarm_starts_with_rank_blocks_and_holds_every_item(n, particles, blocks):
    problem = Recorder(n, 10)
    mdp.solve(problem, mdp.TdiPso(particles=particles), iterations=0)
    swarm = problem.seen[:particles]
    assert swarm[:blocks] == np.arange(10 * blocks).reshape(blocks, 10).tolist()
    assert {len(set(particle)) for particle in swarm} == {10}
    assert set().union(*swarm) == set(range(n))


def test_a_move_drafts_by_the_weights():
    # The first particle is the swarm's best, and the second's own best is itself.
    from_best = []
    for seed in range(100):
        problem = Recorder(40, 20)
        solver = mdp.TdiPso(weights=(0.1, 0.2, 0.7), top_share=1, particles=2)
        mdp.solve(problem, solver, seed=seed, iterations=1)
        from_best += [item < 20 for item in problem.seen[2]]
    assert np.mean(from_best) == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: mdp.TdiPso(weights=(0.5, 0.5, 0.5)), "sum to 1"),
        (lambda: mdp.TdiPso(weights=(0.5, 0.5)), "three numbers"),
        (lambda: mdp.TdiPso(particles=2), "at least 3 particles"),
        (lambda: mdp.Tabu(tenure=0), "tenure"),
        (lambda: mdp.Grasp(alpha=2), "alpha"),
        (lambda: "exact", "exact solver takes only"),
        (lambda: "taboo", "unknown solver 'taboo'; choose from auto"),
    ],
)
def test_bad_solvers_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        mdp.solve(Spread(), build())


def test_the_conformance_checks_catch_faults():
    class WrongGains(mdp.State):
        def value(self, items):
            return float(items.sum())

        def swap_gain(self, subset, leaving, entering):
            return float(entering)

    class Faulty(mdp.CompiledProblem):
        n, k = 6, 3

        def state(self):
            return WrongGains()

    class Unseeded(mdp.Solver):
        calls = 0

        def search(self, problem, rng):
            self.calls += 1
            yield np.roll(problem.candidates, self.calls)[: problem.k]

    with pytest.raises(AssertionError, match="swap_gain"):
        check_problem(Faulty())
    with pytest.raises(AssertionError, match="same seed"):
        check_solver(Unseeded(), [Spread()])
