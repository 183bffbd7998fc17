"""Conformance checks for problems and solvers, which the built-in ones pass too.

Call them from your own tests. A failure is an AssertionError that says which rule was broken.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np

from mdp_problems.compiling.rng import Random
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.rounding import LOOSE_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.dispersion.max_sum import MaxSum
from mdp_problems.problem import Problem, as_problem
from mdp_problems.ranking.single import Reranking
from mdp_solvers.running.solve import solve

_MOST_SUBSETS = 100_000


def check_problem(problem: Any) -> None:
    """Check a small problem's gains against its values, and that a search finds its optimum.

    Example:
        >>> import mdp
        >>> from mdp.testing import check_problem
        >>> check_problem(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2))
    """
    problem = as_problem(problem).constrained()
    state, subset = problem.state(), problem.subset().opened(0, len(problem.candidates))
    state.begin(subset, 0)
    if not state.is_settled(subset):
        for seed in range(3):
            _check_walk(problem, state, subset, np.random.default_rng(seed))
    found, best = solve(problem, "tabu", iterations=1000).value, optimum(problem)
    _require(_close(found, best), f"tabu search ends at {found}, but the optimum is {best}")


def check_solver(solver: Any, problems: list[Any] | None = None) -> None:
    """Check a solver's results on small problems: by default, on some of each built-in kind.

    Example:
        >>> import mdp
        >>> from mdp.testing import check_solver
        >>> check_solver(mdp.Tabu(tenure=3), [mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)])
    """
    for problem in map(as_problem, problems or sample_problems()):
        result, best = solve(problem, solver, seed=1, iterations=20), optimum(problem)
        selected, on = result.selected.tolist(), f"on {problem}"
        eligible = set(selected) & set(problem.candidates.tolist())
        _require(len(selected) == len(eligible) == problem.k, f"{selected} is no k-subset {on}")
        _require(problem.permits(selected), f"{selected} breaks a constraint {on}")
        value = problem.value(result.selected)
        _require(_close(result.value, value), f"the value is {value}, not {result.value}, {on}")
        holds = problem.signed(result.bound) >= problem.signed(best) or _close(result.bound, best)
        _require(holds, f"the optimum {best} is better than the bound {result.bound} {on}")
        again = solve(problem, solver, seed=1, iterations=20).selected.tolist()
        _require(again == selected, f"the same seed gave {selected} and then {again} {on}")
        is_counted = result.evaluations != 0 or not result.iterations
        _require(is_counted, f"the solver says that it counts evaluations, but counted none {on}")


def sample_problems() -> list[Problem]:
    """Small problems of each built-in kind, with awkward sizes among them."""
    rng = np.random.default_rng(0)
    problems: list[Problem] = []
    for n, k in (11, 4), (6, 1), (6, 5), (3, 3):
        scores, vectors = rng.random(n), rng.normal(size=(n, 3))
        categories = rng.integers(9, size=(n, 2)).tolist()
        problems += [
            Reranking(scores, k, categories=categories),
            Reranking(scores, k, categories=categories, measure="herfindahl"),
            Reranking(scores, k, vectors=vectors),
            MaxSum(rng.normal(size=n * (n - 1) // 2), k),
            MaxMin(rng.integers(20, size=n * (n - 1) // 2), k),
        ]
    return problems


def optimum(problem: Problem) -> float:
    """The best value, by trying every subset."""
    if math.comb(len(problem.candidates), problem.k) > _MOST_SUBSETS:
        raise ValueError(f"{problem} has more than {_MOST_SUBSETS:,} subsets; check a smaller one")
    subsets = map(np.array, combinations(problem.candidates, problem.k))
    best = min if problem.lower_is_better else max
    return best(
        map(problem.value, filter(problem.permits, subsets) if problem.constraints else subsets)
    )


def _check_walk(problem: Problem, state: State, subset: Subset, rng: np.random.Generator) -> None:
    """Add and swap random items. This runs as plain Python, so a wrong index raises an error."""
    random = Random(np.zeros(1, np.uint64))
    state.begin(subset, 0)
    subset.clear(state)
    for item in rng.permutation(subset.n)[: subset.k].tolist():
        floor = rng.normal()
        lazy, gain = state.gain_above(subset, item, floor), state.gain(subset, item)
        _require(_close(lazy, gain) or max(lazy, gain) < floor, "gain_above() is not gain()")
        expected = subset.score[0] + gain
        subset.add(state, item)
        if state.gains_are_exact():
            _require(_close(subset.score[0], expected), f"gain() of {item} is not what it adds")
    best = -math.inf
    for _ in range(10):
        value = problem.signed(problem.value(problem.candidates[rng.permutation(subset.chosen())]))
        own = state.value(subset.chosen())
        _require(
            _close(own, value) or not _close(own, -value),
            "the state's value() has the wrong sign: a state is maximised, so it returns minus the"
            " objective if the problem sets lower_is_better, and only then",
        )
        _require(_close(own, value), "value() depends on order or history")
        current = state.current_value(subset)
        is_excused = not state.gains_are_exact() and current <= value <= best
        _require(
            _close(current, value) or is_excused, f"the running value {current} is not {value}"
        )
        best = max(best, value)
        _check_best_swap(state, subset, random)
        leaving, entering = int(rng.choice(subset.chosen())), int(rng.choice(subset.others()))
        expected = subset.score[0] + state.swap_gain(subset, leaving, entering)
        ceiling = subset.score[0] + state.swap_ceiling(subset, entering)
        _require(expected <= ceiling or _close(expected, ceiling), "swap_ceiling() is too low")
        was_exact = state.gains_are_exact()
        subset.swap(state, leaving, entering)
        is_plateau = state.current_value(subset) == -math.inf
        if (was_exact and state.gains_are_exact()) or is_plateau:
            _require(_close(subset.score[0], expected), "swap_gain() is not what the swap adds")


def _check_best_swap(state: State, subset: Subset, random: Random) -> None:
    frozen = [int(subset.items[0]), int(subset.items[subset.n - 1])]
    for item in frozen:
        subset.set_frozen(item, True)
    leaving, entering, gain = state.best_swap(subset, random)
    best = State.best_swap(state, subset, random)[2]
    _require(_close(gain, best), f"best_swap() gains {gain}, but the best swap gains {best}")
    if leaving != NO_ITEM:
        _require(
            leaving not in frozen and entering not in frozen, "best_swap() moves a frozen item"
        )
        agrees = _close(gain, state.swap_gain(subset, leaving, entering))
        _require(agrees, "best_swap() and swap_gain() disagree")
    for item in frozen:
        subset.set_frozen(item, False)


def _close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=LOOSE_NOISE, abs_tol=LOOSE_NOISE)


def _require(condition: bool, failure: str) -> None:
    if not condition:
        raise AssertionError(failure)
