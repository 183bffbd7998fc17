"""Steepest descent."""

from mdp_problems.compiling import jitable
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.run import Run


@jitable
def descend(state: State, subset: Subset, run: Run, most: int) -> None:
    """Make the best move until none gains, but at most `most`, since rounding can make a cycle."""
    may_leave, may_enter = subset.movable()
    for _ in range(min(most, subset.n)):
        if not run.afford(may_leave * may_enter):
            return
        leaving, entering, gain = subset.best_move(state, run.random)
        if not gain > 0 or run.stopped():
            return
        subset.swap(state, leaving, entering)
        run.consider(state, subset)
