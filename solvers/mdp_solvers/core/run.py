"""One search's budget, random numbers and best subset."""

import numpy as np

from mdp_problems.compiling import compiled, inline, jitable, plain_loops
from mdp_problems.compiling.arrays import Array, copy, for_kernel
from mdp_problems.compiling.intrinsics import CLOCK_ADDRESS, call_back, read_clock
from mdp_problems.compiling.rng import Random
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.meter import Meter
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from .shortlist import NO_SHORTLIST, Shortlist

UNLIMITED = 2**62
NO_STARTS = for_kernel(np.empty((0, 0), np.int64))
_HISTORY_ROWS = 512
_ITERATION_COST = 100  # the meter charges an iteration as this many evaluations, besides its own
_BOUND_ROUNDING = 2e-15  # relative; a bound that is this near a value proves it optimal
HUGE = 1e150  # as good as infinite, but its square does not overflow
_ITERATIONS, _LIMIT, _IMPROVEMENTS, _FINGERPRINT, _EVALUATIONS, _IS_SPENT, _SIZE = range(7)
# Every call makes a run, and copying these is quicker than making them as `scratch` would.
_NO_STATE, _NO_COUNTS = np.zeros(1, np.uint64), np.zeros(7, np.int64)
_NO_VALUE, _NO_BOUND = np.array([-np.inf]), np.array([np.inf])


@compiled
class Run:
    """A solver loops on `next_iteration` and reports subsets to `offer` or `consider`.

    It asks `afford` before it prices subsets or moves.

    Example:
        >>> import mdp
        >>> class Sampling(mdp.Search):
        ...     def search(self, state, subset, run):
        ...         subset.clear(state)
        ...         while run.next_iteration():
        ...             run.random.draw_to_front(subset.items[: subset.n], subset.k)
        ...             run.offer(subset.items[: subset.k], state.value(subset.items[: subset.k]))
        >>> class Sampler(mdp.BaseSolver):
        ...     def prepare(self, problem, state):
        ...         return Sampling()
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), Sampler(), iterations=20).value
        5.0
    """

    seed: int
    target: float
    most_evaluations: int
    initial: (
        Array  # a row of items for each subset to start from, the best first; NO_ITEM fills it up
    )
    watcher: int  # the address of a callback, or 0
    shortlist: Shortlist
    meter: Meter
    evaluation_cost: int  # in nanoseconds on the meter
    clock: int  # the address of the clock's function, or 0 if the history needs no times
    random: Random
    best: Array
    value: Array  # one cell
    bound: Array  # one cell: no subset is better, as far as the solver has proved
    counts: Array
    history: Array  # a row of clock, iteration, value and evaluations for each improvement

    @plain_loops
    def start(self, state: State, subset: Subset, iterations: int) -> None:
        self.random.state[0] = self.seed
        self.value[0], self.bound[0] = -np.inf, state.upper_bound(subset)
        self.counts[_ITERATIONS] = self.counts[_IMPROVEMENTS] = 0
        self.counts[_EVALUATIONS], self.counts[_IS_SPENT] = len(self.initial), False
        self.counts[_LIMIT], self.counts[_SIZE] = iterations, subset.k
        for place in range(subset.k):
            self.best[place] = subset.rules.feasible_item(place)

    def finish(self, state: State, best: Array) -> None:
        """Replace the running value, which rounding may have moved, by a recomputed one."""
        self.value[0] = state.checked_value(best)
        if self.bound[0] <= beyond_rounding(self.value[0]):
            self.bound[0] = self.value[0]

    def recompute_value(self, state: State, k: int) -> None:
        """Compute the best value from scratch, before a proof relies on it."""
        self.value[0] = state.checked_value(self.best[:k])

    @inline
    def interrupted(self) -> bool:
        """Whether time is up, the user has pressed Ctrl-C, or the meter has run out."""
        evaluations = self.counts[_EVALUATIONS] + _ITERATION_COST * self.counts[_ITERATIONS]
        return self.meter.is_over(self.evaluation_cost * evaluations)

    @inline
    def stopped(self) -> bool:
        return self.interrupted() or self.is_final() or self.is_spent()

    @inline
    def is_final(self) -> bool:
        """Whether the best subset has reached the target or the bound."""
        return self.best_value() >= min(self.target, self.best_bound())

    @inline
    def best_value(self) -> float:
        return float(self.value[0])

    @inline
    def best_size(self) -> int:
        """How much of `best` is the best subset."""
        return int(self.counts[_SIZE])

    @inline
    def best_bound(self) -> float:
        return float(self.bound[0])

    @inline
    def exhausted(self) -> bool:
        return bool(self.counts[_ITERATIONS] >= self.counts[_LIMIT] or self.stopped())

    @inline
    def next_iteration(self) -> bool:
        """Count another iteration, if the budget has one."""
        if self.exhausted():
            return False
        self.counts[_ITERATIONS] += 1
        return True

    @inline
    def iterations(self) -> int:
        return int(self.counts[_ITERATIONS])

    @inline
    def limit(self) -> int:
        return int(self.counts[_LIMIT])

    @inline
    def set_limit(self, iterations: int) -> None:
        self.counts[_LIMIT] = iterations

    @inline
    def afford(self, count: int) -> bool:
        """Count the subsets or moves that are about to be priced. If the budget has not that many
        evaluations left, return False and stop the run."""
        if count > self.most_evaluations - self.counts[_EVALUATIONS]:
            self.counts[_IS_SPENT] = True
            return False
        self.counts[_EVALUATIONS] += count
        return True

    @inline
    def is_spent(self) -> bool:
        """Whether `afford` has refused."""
        return bool(self.counts[_IS_SPENT])

    @inline
    def evaluations(self) -> int:
        return int(self.counts[_EVALUATIONS])

    @inline
    def evaluation_limit(self) -> int:
        return self.most_evaluations

    def best_swap(self, state: State, subset: Subset) -> tuple[int, int, float]:
        """`State.best_swap`, which counts as every swap of two items that are free to move."""
        may_leave, may_enter = subset.movable()
        if not self.afford(may_leave * may_enter):
            return NO_ITEM, NO_ITEM, -np.inf
        return state.best_swap(subset, self.random)

    @inline
    def show_population(self) -> None:
        """Let a caller who watches look at `Search.current_members`."""
        if self.watcher:
            call_back(self.watcher)

    @inline
    def tighten_bound(self, bound: float) -> None:
        """Record a proof that no subset is better than `bound` and than the best one."""
        self.bound[0] = min(self.bound[0], bound)

    @inline
    def prove(self) -> None:
        """Record a proof that no subset is better than the best one."""
        self.bound[0] = -np.inf

    @inline
    def has_subset(self) -> bool:
        """Whether any subset with a value above minus infinity was offered."""
        return bool(self.counts[_IMPROVEMENTS] > 0)

    def fall_back_on(self, items: Array) -> None:
        """Return these items if the search ends without a subset."""
        if not self.has_subset():
            copy(items, self.best)
            self.counts[_SIZE] = len(items)

    @inline
    def consider(self, state: State, subset: Subset) -> None:
        """Offer the full subset that a search is working on."""
        value = state.current_value(subset)
        if value > self.value[0] and subset.rules.permits(subset.chosen()):
            self.keep(subset.chosen(), value)
        self.visit(state, subset)

    @inline
    def visit(self, state: State, subset: Subset) -> None:
        """Offer a subset that cannot be the best, but may be among the best few."""
        self.shortlist.visit(state, subset)

    @inline
    def offer(self, items: Array, value: float) -> None:
        self.shortlist.offer(items, value)
        if value > self.value[0]:
            self.keep(items, value)
        elif value != value:
            raise ValueError("the problem's value of a subset is NaN")

    def keep(self, items: Array, value: float) -> None:
        row, key = self.counts[_IMPROVEMENTS], fingerprint(items)
        self.value[0] = value
        if row and key == self.counts[_FINGERPRINT] and self.is_best(items):
            return  # the same subset, which only rounding made look better
        copy(items, self.best)
        self.counts[_SIZE] = len(items)
        if row == len(self.history):
            row = self.thin_history()
        self.history[row, 0] = read_clock(self.clock) if self.clock else 0.0
        self.history[row, 1], self.history[row, 2] = self.counts[_ITERATIONS], value
        self.history[row, 3] = self.counts[_EVALUATIONS]
        self.counts[_IMPROVEMENTS], self.counts[_FINGERPRINT] = row + 1, key

    @plain_loops
    def is_best(self, items: Array) -> bool:
        """Whether these items have the sum of the best subset's. It backs up the fingerprint,
        so that a collision alone cannot lose a subset."""
        difference = 0
        for place, item in enumerate(items):
            difference += item - self.best[place]
        return difference == 0

    @plain_loops
    def thin_history(self) -> int:
        kept = len(self.history) // 2
        for row in range(kept):
            copy(self.history[2 * row], self.history[row])
        return kept

    def totals(self) -> tuple[int, int, Array]:
        """The iterations, the evaluations and a copy of the history. Not for compiled code."""
        counts = self.counts.tolist()
        return (
            counts[_ITERATIONS],
            counts[_EVALUATIONS],
            self.history[: counts[_IMPROVEMENTS]].copy(),
        )


@jitable
@inline
def beyond_rounding(value: float) -> float:
    """What a bound must exceed to promise more than `value`."""
    return value * (1 + _BOUND_ROUNDING if value > 0 else 1 - _BOUND_ROUNDING)


@jitable
@inline
def is_beyond(score: float, record: float, noise: float) -> bool:
    """Whether a score beats a record by more than a share of it. Either may be infinite."""
    return score > record * (1 + noise if record > 0 else 1 - noise)


@jitable
@plain_loops
def fingerprint(items: Array) -> int:
    """A number that is the same for the same items in any order, and rarely for others."""
    total = 0
    for item in items:
        mixed = (int(item) * 0x9E3779B1 + 1) & 0x7FFFFFFF
        total += (mixed * (mixed ^ (mixed >> 15))) >> 24
    return total


def new_run(
    k: int,
    seed: int,
    target: float,
    meter: Meter,
    evaluation_cost: int,
    timed: bool,
    evaluations: int = UNLIMITED,
    initial: Array = NO_STARTS,
    watcher: int = 0,
    shortlist: Shortlist = NO_SHORTLIST,
) -> Run:
    clock, random = CLOCK_ADDRESS if timed else 0, Random(_NO_STATE.copy())
    found = np.arange(k), _NO_VALUE.copy(), _NO_BOUND.copy(), _NO_COUNTS.copy()
    asked = seed, target, evaluations, initial, watcher, shortlist, meter, evaluation_cost, clock
    return Run(*asked, random, *found, np.empty((_HISTORY_ROWS, 4)))
