import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.util.ref_dirs import get_reference_directions

import mdp
from mdp.testing import optimum

pytestmark = pytest.mark.usefixtures("interpreted")
RNG = np.random.default_rng(0)
LIST = mdp.Reranking(RNG.random(11), 3, categories=RNG.integers(14, size=(11, 3)).tolist())
FOREVER = {"ngen": 10**9, "verbose": False}
simple = partial(algorithms.eaSimple, cxpb=0.8, mutpb=0.5, **FOREVER)
mu_plus_lambda = partial(
    algorithms.eaMuPlusLambda, mu=20, lambda_=20, cxpb=0.5, mutpb=0.5, **FOREVER
)


def one_plus_one(population, toolbox):
    parent = population[0]
    fitness = toolbox.evaluate(parent)
    while True:
        (child,) = toolbox.mutate(toolbox.clone(parent))
        fitness, parent = max((toolbox.evaluate(child), child), (fitness, parent))


DIRECTIONS = get_reference_directions("uniform", 2, n_partitions=19)
SOLVERS = [
    mdp.Pymoo(partial(GA, pop_size=20)),
    mdp.Pymoo(partial(SPEA2, pop_size=20), objectives=2),
    mdp.Pymoo(partial(SMSEMOA, pop_size=20), objectives=2),
    mdp.Pymoo(partial(MOEAD, DIRECTIONS, n_neighbors=10), objectives=2),
    mdp.Pymoo(partial(DE, pop_size=20), random_keys=True),
    mdp.Pymoo(PSO, random_keys=True),
    mdp.Deap(simple),
    mdp.Deap(mu_plus_lambda, objectives=2, population=20),
    mdp.Deap(one_plus_one),
]


@pytest.mark.parametrize("solver", SOLVERS, ids=str)
def test_an_algorithm_finds_a_small_optimum_within_our_budget(solver):
    before = random.getstate(), np.random.get_state()[1].tolist()
    result = mdp.solve(LIST, solver, evaluations=1000, target=optimum(LIST))
    assert result.value == pytest.approx(optimum(LIST))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    larger = mdp.Reranking(np.arange(40), 5, categories=[[x % 7, x % 11] for x in range(40)])
    one, again, other = (
        mdp.solve(larger, solver, evaluations=77, seed=s, keep=9) for s in (1, 1, 2)
    )
    assert one.evaluations == 77
    assert repr(one.best_subsets) == repr(again.best_subsets) != repr(other.best_subsets)


@pytest.mark.parametrize("solver", [SOLVERS[0], SOLVERS[6]], ids=str)
def test_starts_watching_and_the_other_limits(solver):
    problem, seen = mdp.MaxSum.from_vectors(RNG.random((30, 2)), 3), []
    result = mdp.solve(problem, solver, initial=[4, 6, 8], iterations=2, watch=seen.append)
    assert ([x.iteration for x in seen], result.iterations) == ([0, 1, 2], 2)
    assert [4, 6, 8] in seen[0].members.tolist()
    assert mdp.solve(problem, solver, seconds=0.05).complete


@pytest.mark.parametrize("solver", [SOLVERS[1], SOLVERS[7]], ids=str)
def test_two_objectives_give_the_true_front(solver):
    front = mdp.pareto(LIST, solver, iterations=20)
    assert front.hypervolume == pytest.approx(mdp.pareto(LIST, "exact").hypervolume)


def test_what_is_no_subset_never_reaches_compiled_code():
    def spoil(population, toolbox):
        toolbox.evaluate([0, 1, 99])

    for solver in mdp.Deap(spoil), mdp.Pymoo(PSO):
        with pytest.raises(ValueError, match="other than 3 distinct items from 0 to 10"):
            mdp.solve(LIST, solver)


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="a class or a function"):
        mdp.Pymoo(GA())
    with pytest.raises(ValueError, match="only re-ranking has two objectives"):
        mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), SOLVERS[1])


def test_an_earlier_run_leaves_no_trace():
    def members(problem):
        seen, solver = [], mdp.Pymoo(partial(SPEA2, pop_size=10), objectives=2)
        mdp.solve(problem, solver, iterations=5, watch=seen.append)
        return [population.members.tolist() for population in seen]

    first = members(LIST)
    members(mdp.Reranking(np.arange(11) * 9, 3, categories=list("aabbccddeef"), relevance="raw"))
    assert members(LIST) == first


@pytest.mark.parametrize("budget", [{"iterations": 9}, {"evaluations": 300}, {"seconds": 60}])
def test_rvea_is_paced_by_the_budget(budget):
    solver, best = mdp.Pymoo(partial(RVEA, DIRECTIONS), objectives=2), mdp.solve(LIST).value
    assert mdp.solve(LIST, solver, target=best, **budget).value == pytest.approx(best)
