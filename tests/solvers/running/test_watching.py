import itertools

import numpy as np
import pytest

import mdp

RNG = np.random.default_rng(3)
LIST = mdp.Reranking(RNG.random(30), 5, categories=RNG.integers(25, size=(30, 3)).tolist())


@pytest.mark.parametrize("solver", ["tdi-pso", "genetic", "nsga2", "memetic"])
def test_watching_shows_each_population_and_changes_nothing(solver):
    seen = []
    result = mdp.solve(LIST, solver, iterations=12, watch=seen.append, threads=2)
    unwatched = mdp.solve(LIST, solver, iterations=12)
    assert [x[1:] for x in result.history] == [x[1:] for x in unwatched.history]
    iterations = [population.iteration for population in seen]
    assert iterations == (sorted(set(iterations)) if solver == "memetic" else list(range(13)))
    assert 0 < seen[0].evaluations < seen[-1].evaluations <= result.evaluations
    assert all(map(LIST.permits, seen[-1].members))
    assert seen[0].values.max() <= result.value + 1e-12


def test_a_swarm_collapses():
    seen = []
    result = mdp.solve(LIST, "tdi-pso", iterations=300, watch=seen.append)
    pairs = itertools.combinations(map(set, seen[0].members), 2)
    assert seen[0].spread == pytest.approx(np.mean([len(a - b) / 5 for a, b in pairs]))
    assert seen[-1].spread == 0
    assert seen[-1].members[0].tolist() == result.selected.tolist()


@pytest.mark.parametrize(
    ("thrown", "raised"), [(KeyError, KeyError), (KeyboardInterrupt, mdp.Interrupted)]
)
def test_an_error_in_the_callback_ends_the_search(thrown, raised):
    def watch(population):
        if population.iteration == 3:
            raise thrown

    with pytest.raises(raised):
        mdp.solve(LIST, "tdi-pso", iterations=10**12, watch=watch)


def test_a_solver_without_a_population_is_refused():
    with pytest.raises(ValueError, match="tabu has no population to watch"):
        mdp.solve(LIST, "tabu", watch=print)
