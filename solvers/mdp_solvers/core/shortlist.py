"""The best few distinct subsets of a run."""

from mdp_problems.compiling import compiled, inline
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset


@compiled
class Shortlist:
    """This base keeps nothing, so the compiler removes its calls if only the best is wanted."""

    @inline
    def is_kept(self) -> bool:
        return False

    @inline
    def visit(self, state: State, subset: Subset) -> None:
        pass

    @inline
    def offer(self, items: Array, value: float) -> None:
        pass

    def subsets(self) -> list[Array]:
        """The subsets that were kept. Only Python may call it."""
        return []


NO_SHORTLIST = Shortlist()
