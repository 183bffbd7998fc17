"""The problem contract: choose k of n items so that a value is highest, or lowest."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from .checks import whole_number
from .compiling import Kernel
from .compiling.arrays import Array
from .compiling.markers import is_plug_in
from .compiling.memory import TooLargeError, require_memory
from .constraints.constraints import Constraints, InfeasibleError, listed_positions
from .constraints.counts import EXCLUDED
from .constraints.deadline import Deadline
from .constraints.deciding import require_for_now, searched
from .constraints.demands import Demands
from .constraints.quotas import Quotas as Quotas, as_quotas
from .constraints.relaxing import Report
from .constraints.rule import Rule
from .constraints.rulebook import Marked, Rulebook, in_rising_order
from .constraints.states import new_state
from .constraints.totals import find_any_size, new_totals
from .core.constraint_state import UNCONSTRAINED
from .core.free_subset import new_free_subset
from .core.meter import Meter, new_meter
from .core.state import State
from .core.subset import Subset, new_subset
from .identity import constraint_parts, optional_parts

INTERPRETED_COST = 15_000  # nanoseconds for a value in plain Python
_MOST_ITEMS, _BYTES_PER_ITEM = 2**31 - 1, 50


class Problem(ABC):
    """A problem in plain Python: set `n` and `k`, and define `value`.

    With `min_k`, the size is free: a subset has from `min_k` to `k` items. `k = None` allows any.

    Example:
        >>> import mdp
        >>> class Heaviest(mdp.Problem):
        ...     n, k = 4, 2
        ...
        ...     def value(self, selected):
        ...         return sum([3, 1, 4, 1][position] for position in selected)
        >>> mdp.solve(Heaviest()).selected
        array([0, 2])
    """

    n: int
    k: int
    min_k: int | None = None
    name: str = ""
    lower_is_better: bool = False
    constraints: Constraints | None = None

    @abstractmethod
    def value(self, selected: Array) -> float:
        """The objective of 1 to k distinct positions in any order.

        Higher is better unless `lower_is_better`. The worst infinity rules a subset out.
        """

    def signed(self, value: Any) -> Any:
        """A state's value as the problem's, or the other way round. States always maximise."""
        return 0.0 - value if self.lower_is_better else value

    @property
    def candidates(self) -> Array:
        """The positions that may be chosen, best first if they have an order.

        Item i of a state is `candidates[i]`.
        """
        return np.arange(self.n)

    @property
    def has_quotas(self) -> bool:
        """Whether it has any constraints besides pins and exclusions."""
        return bool(self.constraints and self.constraints.rules)

    @property
    def value_cost(self) -> int:
        """Roughly the nanoseconds that `value` takes. Solvers set their default budgets by it."""
        return INTERPRETED_COST + 20 * self.k

    @property
    def move_cost(self) -> int:
        """Roughly the nanoseconds that finding and making the best swap take."""
        return self.n * self.k * self.value_cost

    @property
    def try_cost(self) -> int:
        """Roughly the nanoseconds that finding the best move for one entering item takes."""
        return self.move_cost // self.n

    @property
    def has_rough_values(self) -> bool:
        """Whether its states only estimate the value, so that a result must be measured anew."""
        return False

    @property
    def default_moves(self) -> int:
        """How many swaps a local search needs to settle. Solvers cap it by `move_cost`."""
        return 8 * self.k + 20

    @property
    def layout(self) -> object:
        """A key that, with a state's class, tells the types of all the state's fields; or None.

        Without it the fields are inspected, which takes a tenth of a small call's time.
        """
        return None

    def state(self) -> State:
        """A fresh state for one search."""
        return _Interpreted(self)

    def rough_state(self) -> State:
        """A state for a local search, whose gains may be inexact if that gets it further sooner."""
        return self.state()

    def greedy_state(self) -> State:
        """A state that need only name the best addition, if it can do that sooner."""
        return self.state()

    def work_ahead(self, threads: int, seconds: float | None, is_for_greedy: bool) -> None:  # noqa: B027
        """Compute and keep what pays off for a search within this time."""

    def subset(self, meter: Meter | None = None) -> Subset:
        """Fresh storage for one search."""
        return self.subset_among(self.n, meter)

    def subset_among(self, n: int, meter: Meter | None) -> Subset:
        meter = meter or new_meter()
        if self.min_k is not None:
            totals = new_totals(self.constraints, n, self.min_k, self.k)
            return new_free_subset(n, self.k, totals, meter.stop_flag)
        rules = new_state(self.constraints, meter) if self.constraints else UNCONSTRAINED
        return new_subset(n, self.k, rules, meter.stop_flag)

    def constrained(self, include: Any = None, exclude: Any = None, quotas: Quotas = None) -> Self:
        """A copy whose subsets have the positions in `include`, none in `exclude`, and meet the
        quotas and budgets. These replace any earlier constraints, and change no subset's value."""
        problem = copy(self) if self.k is not None else _with_checked_sizes(self)
        problem.constraints = None
        problem.shorten_to(len(self.candidates))
        problem.constrain(include, exclude, quotas)
        return problem

    def constrain(self, include: Any, exclude: Any, quotas: Quotas) -> None:
        """Apply constraints to this problem itself. It is `constrained` for constructors."""
        if include is None and exclude is None and quotas is None:
            return
        rulebook, candidates = self.rulebook(as_quotas(quotas)), self.candidates
        pinned = listed_positions("include", include, self.n)
        barred = in_rising_order(listed_positions("exclude", exclude, self.n))
        demands, found = rulebook.for_one(self.k, candidates, candidates, Marked(pinned, barred))
        self.adopt(demands, found, Deadline())

    def rulebook(self, rules: Sequence[Rule], on_infeasible: str = "raise") -> Rulebook:
        rulebook = Rulebook.of(rules, self.n, on_infeasible)
        if complaint := rulebook.groups.idle_limit():
            self.complain_of_absent_label(complaint)
        return rulebook

    def adopt(self, demands: Demands, found: Constraints, deadline: Deadline) -> Report | None:
        """Take on one list's constraints, unless they cannot be met, and report what gave way."""
        if demands.lost:
            raise InfeasibleError(demands.lost[0])
        self.shorten_to(int(np.count_nonzero(found.statuses != EXCLUDED)))
        if not len(found.rows) or not (found.rules or found.statuses.any()):
            return demands.reports.get(0)
        if self.min_k is not None:
            find_any_size(found, self.min_k, deadline)
            self.constraints = found
            return None
        first = deadline.within(deadline.left() / 3)  # which leaves time for relaxing
        self.constraints = searched(found, first, k=self.k)
        report = demands.settle(self.constraints, 0, deadline)
        require_for_now(self.constraints, deadline)
        return report

    def complain_of_absent_label(self, complaint: str) -> None:
        raise ValueError(complaint)

    def shorten_to(self, eligible: int) -> None:
        """Respond to there being only this many items that are not excluded."""
        if self.min_k is not None and eligible < self.min_k:
            raise InfeasibleError(
                f"cannot choose {self.min_k} of the {eligible} items not excluded"
            )
        if self.min_k is None and eligible < self.k:
            raise InfeasibleError(f"cannot choose k={self.k} of the {eligible} items not excluded")

    def permits(self, selected: npt.ArrayLike) -> bool:
        """Whether some positions are of the right number, are candidates and meet the rules."""
        items = self.items_by_position()[positions(selected, self.n)]
        if (self.min_k is None and len(items) != self.k) or (items < 0).any():
            return False
        return self.subset().opened(0, len(self.candidates)).rules.permits(items)

    def items_by_position(self) -> Array:
        """The inverse of `candidates`, with -1 for the other positions."""
        candidates, item_at = self.candidates, np.full(self.n, -1, np.int64)
        item_at[candidates] = np.arange(len(candidates))
        return item_at

    def identity_parts(self) -> list[Any]:
        """The input whose hash tells whether a stored run or study was of this problem.

        A built-in problem may add its own. Any other is known by these and all its attributes.
        """
        rules = constraint_parts(self.constraints) if self.constraints else []
        return [type(self), self.n, self.k, *rules, *optional_parts(min_k=self.min_k)]

    def __repr__(self) -> str:
        size = self.k if self.min_k is None else f"{self.min_k}..{self.k}"
        return f"{type(self).__name__}(n={self.n}, k={size})"


class CompiledProblem(Problem):
    """A problem that runs in Numba: set `n` and `k`, and let `state` return a `compiled` State.

    If `lower_is_better`, the state's values and gains are those of minus the objective.

    Example:
        >>> import mdp, numpy as np
        >>> @mdp.compiled
        ... class Weights(mdp.State):
        ...     weights: np.ndarray
        ...
        ...     def value(self, items):
        ...         return self.weights[items].sum()
        >>> class Heaviest(mdp.CompiledProblem):
        ...     n, k = 4, 2
        ...
        ...     def state(self):
        ...         return Weights(np.array([3.0, 1.0, 4.0, 1.0]))
        >>> mdp.solve(Heaviest(), "greedy").value
        7.0
    """

    @abstractmethod
    def state(self) -> State: ...

    @property
    def value_cost(self) -> int:
        return 20 + 2 * self.k

    def value(self, selected: npt.ArrayLike) -> float:
        """The objective of these positions; the worst infinity if one is not a candidate."""
        # A state has scratch space, so each thread borrows one of its own.
        idle = vars(self).setdefault("_idle_states", [])
        try:
            state, item_at = idle.pop()
        except IndexError:
            state, item_at = self.state(), self.items_by_position()
            begin(state, new_subset(len(self.candidates), self.k or self.n))
        items = np.sort(item_at[positions(selected, self.n)])
        value = evaluate(state, items) if (items >= 0).all() else -np.inf
        idle.append((state, item_at))
        return float(self.signed(value))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_idle_states"}


def positions(selected: npt.ArrayLike, n: int) -> Array:
    """`selected` as an array, once it is known to hold distinct positions below n."""
    array = np.asarray(list(selected) if isinstance(selected, set | frozenset) else selected)
    array = array if array.size else array.astype(np.int64)
    in_range = array.ndim == 1 and array.dtype.kind in "iu" and ((array >= 0) & (array < n)).all()
    if not in_range or len(set(array.tolist())) < len(array):
        raise ValueError(f"a subset must be distinct positions from 0 to {n - 1}, not {selected!r}")
    return array


def as_problem(problem: Any) -> Problem:
    """Accept any object with `n`, `k` and `value`."""
    if not isinstance(problem, Problem):
        if not all(hasattr(problem, name) for name in ("n", "k", "value")):
            raise ValueError(f"a problem needs n, k and value(selected); got {type(problem)}")
        problem = _Adopted(problem)
    if problem.k is None or problem.min_k is not None:
        problem = _with_checked_sizes(problem)
    accepted: Problem = problem
    if accepted.n > _MOST_ITEMS:
        raise TooLargeError(f"a problem may have {_MOST_ITEMS:,} items, not {accepted.n:,}")
    require_memory(_BYTES_PER_ITEM * accepted.n, "a search of this many items")
    return accepted


def _with_checked_sizes[P: Problem](problem: P) -> P:
    """Of a problem whose size is free."""
    if not is_plug_in(type(problem)) and not isinstance(problem, _Adopted):
        return problem
    checked, eligible = copy(problem), len(problem.candidates)
    checked.k = eligible if problem.k is None else min(whole_number("k", problem.k), eligible)
    least = int(not isinstance(problem, CompiledProblem))  # a state may rate the empty subset
    checked.min_k = 1 if problem.min_k is None else whole_number("min_k", problem.min_k, least)
    if checked.min_k > checked.k:
        raise ValueError(f"min_k is {checked.min_k}, but at most {checked.k} items can be chosen")
    kind = type(checked.state())
    if kind.on_add is not State.on_add and kind.on_drop is State.on_drop:
        raise ValueError(f"under a free size, {kind.__qualname__} needs on_drop beside on_add")
    return checked


def subset_size(k: Any, n: int) -> int:
    """k, once it is known that k of n items can be chosen."""
    if whole_number("k", k) > n:
        raise ValueError(f"cannot choose k={k} of only {n} items")
    return int(k)


@Kernel
def begin(state: State, subset: Subset) -> None:
    state.begin(subset, 0)


@Kernel
def evaluate(state: State, items: Array) -> float:
    return state.checked_value(items)


class _Adopted(Problem):
    def __init__(self, original: Any) -> None:
        self.original = original
        self.n = whole_number("n", original.n)
        self.k, self.min_k = original.k, getattr(original, "min_k", None)
        if self.k is not None and self.min_k is None:
            self.k = subset_size(self.k, self.n)
        self.lower_is_better = bool(getattr(original, "lower_is_better", False))

    def value(self, selected: Array) -> float:
        return float(self.original.value(selected))


class _Interpreted(State):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.candidates = problem.candidates

    def value(self, items: Array) -> float:
        selected = self.candidates[np.sort(items)]
        value = float(self.problem.value(selected))
        if np.isnan(value):
            raise ValueError(f"the problem's value of {selected} is NaN")
        return -value if self.problem.lower_is_better else value
