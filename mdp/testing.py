"""Conformance checks for problems and solvers, which the built-in ones pass too.

Call them from your own tests. A failure is an AssertionError that says which rule was broken.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, combinations, product
from typing import Any

import numpy as np

from mdp_problems.compiling.rng import Random
from mdp_problems.constraints.budgets import Budget
from mdp_problems.core.constraint_state import EMPTY, NO_ITEM
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.rounding import LOOSE_NOISE
from mdp_problems.core.state import FlipState, State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.covering import Covering
from mdp_problems.dispersion.max_mean import MaxMean
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.dispersion.max_sum import MaxSum
from mdp_problems.dispersion.thinning import Thinning
from mdp_problems.problem import Problem, as_problem
from mdp_problems.ranking.single import Reranking
from mdp_solvers.operators.construction import add_pins
from mdp_solvers.registry import as_solver
from mdp_solvers.running.solve import solve

_MOST_SUBSETS = 100_000
_FREE_MOVES = 30  # of one walk


def check_problem(problem: Any) -> None:
    """Check a small problem's gains against its values, and that a search finds its optimum.

    Its constraints are left out, unless its size is free: then they may be what decides the size.

    Example:
        >>> import mdp
        >>> from mdp.testing import check_problem
        >>> check_problem(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2))
    """
    problem = as_problem(problem)
    problem = problem.constrained() if problem.min_k is None else problem
    state, subset = problem.state(), problem.subset().opened(0, len(problem.candidates))
    state.begin(subset, 0)
    for rng in map(np.random.default_rng, range(3)):
        if isinstance(subset, FreeSubset):
            _check_free_walk(problem, state, subset, rng)
        elif not state.is_settled(subset):
            _check_walk(problem, state, subset, rng)
    found, best = solve(problem, "tabu", iterations=1000).value, optimum(problem)
    _require(_close(found, best), f"tabu search ends at {found}, but the optimum is {best}")


def check_solver(solver: Any, problems: list[Any] | None = None) -> None:
    """Check a solver's results on small problems: by default, on some of each built-in kind.

    Those of free size are among them if the solver `takes_free_size`.

    Example:
        >>> import mdp
        >>> from mdp.testing import check_solver
        >>> check_solver(mdp.Tabu(tenure=3), [mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)])
    """
    if not problems:
        chosen_for = as_solver(solver).chosen_for
        free = [own for own in free_size_problems() if chosen_for(own).takes_free_size]
        problems = [*sample_problems(), *free]
    for problem in map(as_problem, problems):
        result, best = solve(problem, solver, seed=1, iterations=20), optimum(problem)
        selected, on = result.selected.tolist(), f"on {problem}"
        eligible = set(selected) & set(problem.candidates.tolist())
        has_size = len(selected) == len(eligible) and len(selected) in _sizes(problem)
        kind = "k-subset" if problem.min_k is None else "subset of a permitted size"
        _require(has_size, f"{selected} is no {kind} {on}")
        _require(problem.permits(result.selected), f"{selected} breaks a constraint {on}")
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


def free_size_problems() -> list[Problem]:
    """Small problems of each built-in kind whose size is free. Some keep one item, or all."""
    rng = np.random.default_rng(0)
    points, amounts = rng.random((7, 2)), rng.integers(1, 9, 7)
    return [
        *(Thinning.from_vectors(points, radius) for radius in (0, 0.4, 2)),
        Thinning.from_vectors(points, 0.3, weights=amounts, k=3),
        Covering.from_vectors(points, 0.4),
        MaxMean(rng.normal(size=21)),
        MaxMin.from_vectors(points, None, quotas=[Budget(amounts, at_least=amounts.sum() / 2)]),
    ]


def optimum(problem: Any) -> float:
    """The best value, by trying every subset of every permitted size."""
    problem = as_problem(problem)
    candidates, sizes = problem.candidates, _sizes(problem)
    counts = accumulate(math.comb(len(candidates), size) for size in sizes)
    if any(count > _MOST_SUBSETS for count in counts):
        raise ValueError(f"{problem} has more than {_MOST_SUBSETS:,} subsets; check a smaller one")
    subsets = (np.array(own, np.int64) for size in sizes for own in combinations(candidates, size))
    best = min if problem.lower_is_better else max
    permitted = filter(problem.permits, subsets) if problem.constraints else subsets
    return float(best(map(problem.value, permitted)))


def _sizes(problem: Problem) -> range:
    return range(problem.k if problem.min_k is None else problem.min_k, problem.k + 1)


def _check_walk(problem: Problem, state: State, subset: Subset, rng: np.random.Generator) -> None:
    """Add and swap random items. This runs as plain Python, so a wrong index raises an error."""
    random = Random(np.zeros(1, np.uint64))
    state.begin(subset, 0)
    subset.clear(state)
    for item in rng.permutation(subset.n)[: subset.k].tolist():
        expected = subset.score[0] + _checked_gain(state, subset, item, rng)
        subset.add(state, item)
        if state.gains_are_exact():
            _require(_close(subset.score[0], expected), f"gain() of {item} is not what it adds")
    best = -math.inf
    for _ in range(10):
        best = max(best, _checked_value(problem, state, subset, best, rng))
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


def _check_free_walk(
    problem: Problem, state: State, subset: FreeSubset, rng: np.random.Generator
) -> None:
    """Build a subset as a solver may, and then add, drop and swap random items."""
    random = Random(np.zeros(1, np.uint64))
    state.begin(subset, 0)
    add_pins(state, subset)
    for _ in range(subset.k - subset.size[0]):
        addable = filter(subset.may_add, state.contenders(subset).tolist())
        gains = {item: _checked_gain(state, subset, item, rng) for item in addable}
        if not (worthwhile := [item for item in gains if gains[item] > subset.least_gain()]):
            break
        item = int(rng.choice(worthwhile))
        _check_move(state, subset, EMPTY, item, gains[item])
    subset.end_construction(state)
    best = -math.inf
    for _ in range(_FREE_MOVES):
        if subset.rules.are_met():  # a state may lead through subsets that break them
            best = max(best, _checked_value(problem, state, subset, best, rng))
        _check_best_move(state, subset, random)
        if not (kinds := _permitted_moves(state, subset)):
            break
        moves = kinds[rng.integers(len(kinds))]
        leaving, entering = moves[rng.integers(len(moves))]
        _check_move(state, subset, leaving, entering, state.move_gain(subset, leaving, entering))


def _permitted_moves(state: State, subset: FreeSubset) -> list[list[tuple[int, int]]]:
    """The adds, the drops and the swaps, as far as there are any."""
    chosen, others = subset.chosen().tolist(), subset.others().tolist()
    kinds = [product([EMPTY], others), product(chosen, [EMPTY])]
    if not isinstance(state, FlipState):
        kinds.append(product(chosen, others))
    moves = ([x for x in kind if not math.isnan(state.move_gain(subset, *x))] for kind in kinds)
    return list(filter(None, moves))


def _check_move(state: State, subset: FreeSubset, leaving: int, entering: int, gain: float) -> None:
    if leaving == EMPTY:
        pricing, making = "gain", "on_add"
    elif entering == EMPTY:
        pricing, making = "drop_gain", "on_drop"
    else:
        pricing, making = "swap_gain", "on_swap"
    before, was_exact = float(subset.score[0]), state.gains_are_exact()
    subset.swap(state, leaving, entering)
    if was_exact and state.gains_are_exact() and math.isfinite(before):
        _require(
            _close(subset.score[0], before + gain),
            f"{pricing}() is {gain}, but {making}() changes the score by"
            f" {subset.score[0] - before}; one of them is wrong, or an earlier on_drop() was",
        )


def _checked_gain(state: State, subset: Subset, item: int, rng: np.random.Generator) -> float:
    floor = rng.normal()
    lazy, gain = state.gain_above(subset, item, floor), state.gain(subset, item)
    _require(_close(lazy, gain) or max(lazy, gain) < floor, "gain_above() is not gain()")
    return gain


def _checked_value(
    problem: Problem, state: State, subset: Subset, best: float, rng: np.random.Generator
) -> float:
    """The subset's value as a state has it. `best` is the highest one earlier in the walk."""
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
    _require(_close(current, value) or is_excused, f"the running value {current} is not {value}")
    return float(value)


def _check_best_swap(state: State, subset: Subset, random: Random) -> None:
    with _some_frozen(subset) as frozen:
        leaving, entering, gain = state.best_swap(subset, random)
        best = State.best_swap(state, subset, random)[2]
    _require(_close(gain, best), f"best_swap() gains {gain}, but the best swap gains {best}")
    if leaving != NO_ITEM:
        _require(frozen.isdisjoint((leaving, entering)), "best_swap() moves a frozen item")
        agrees = _close(gain, state.swap_gain(subset, leaving, entering))
        _require(agrees, "best_swap() and swap_gain() disagree")


def _check_best_move(state: State, subset: FreeSubset, random: Random) -> None:
    """It may leave out the swaps, since an add and a drop can do their work."""
    has_swaps = not isinstance(state, FlipState)
    with _some_frozen(subset) as frozen:
        leaving, entering, gain = state.best_move(subset, random)
        best = State.best_flip(state, subset, random)[2]
        if has_swaps and min(leaving, entering) >= 0:
            best = max(best, State.best_swap(state, subset, random)[2])
    _require(_close(gain, best), f"best_move() gains {gain}, but the best move gains {best}")
    if leaving != NO_ITEM:
        _require(frozen.isdisjoint((leaving, entering)), "best_move() moves a frozen item")
        agrees = _close(gain, state.move_gain(subset, leaving, entering))
        _require(agrees, "best_move() and move_gain() disagree")
    if has_swaps:
        _check_best_swap(state, subset, random)


@contextmanager
def _some_frozen(subset: Subset) -> Iterator[set[int]]:
    """Freeze an item on either side for a while. Those that the rules fix stay frozen."""
    ends = subset.items[[0, subset.n - 1]].tolist()
    frozen = {item for item in ends if not subset.rules.is_fixed(item)}
    for item in frozen:
        subset.set_frozen(item, True)
    yield frozen
    for item in frozen:
        subset.set_frozen(item, False)


def _close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=LOOSE_NOISE, abs_tol=LOOSE_NOISE)


def _require(condition: bool, failure: str) -> None:
    if not condition:
        raise AssertionError(failure)
