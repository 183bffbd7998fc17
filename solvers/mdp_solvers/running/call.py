"""One call into compiled code: a solver on a problem, or on each list of a batch."""

from mdp_problems.compiling import Kernel, Record
from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.core.problem import Problem
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.budget import Budget
from ..core.run import Run, new_run
from ..core.solver import BaseSolver, Search


class CompiledCall:
    """Everything is allocated on construction, and compiled too unless plain Python goes first.

    `sizes` and `iterations` have an entry for each list, and `selected` gets a row for each.
    `unproved` counts the lists that end below their bound.
    """

    def __init__(
        self,
        problem: Problem,
        solver: BaseSolver,
        budget: Budget,
        seed: int,
        sizes: Array,
        iterations: Array,
        selected: Array,
    ) -> None:
        stop_flag = for_kernel(budget.stop_flag)  # or a restart would clear it
        subset, state = problem.subset(stop_flag), solver.state_for(problem)
        search = solver.prepare(problem, state)
        self.run = new_run(problem.k, seed, budget.goal, stop_flag, timed=len(sizes) == 1)
        self.is_compiled = isinstance(search, Record) and isinstance(state, Record)
        self._arguments = search, state, subset, self.run, sizes, iterations, selected
        self.unproved: int | None = None  # until it has run
        layout = problem.layout
        variant = layout, type(state), type(subset.rules)
        varying = 2 if layout is None else 1
        self._kernel = _search_each.version_for(*self._arguments, varying=varying, variant=variant)

    def __call__(self) -> None:
        self.unproved = self._kernel(*self._arguments)

    @property
    def restarted(self) -> float:
        """When it started again compiled, if plain Python was too slow; else 0."""
        return getattr(self._kernel, "restarted", 0.0)


@Kernel
def _search_each(
    search: Search,
    state: State,
    storage: Subset,
    run: Run,
    sizes: Array,
    iterations: Array,
    selected: Array,
) -> int:
    unproved = 0
    for index in range(len(sizes)):
        subset = storage.opened(index, sizes[index])
        if subset.k == 0:
            continue
        state.begin(subset, index)
        run.start(state, subset, iterations[index])
        best = run.best[: subset.k]
        if state.is_settled(subset):
            run.prove()
        else:
            search.search(state, subset, run)
        run.finish(state, best)
        unproved += run.bound[0] > run.value[0]
        for place in range(subset.k):
            selected[index, place] = best[place]
        if run.interrupted():
            break
    return unproved
