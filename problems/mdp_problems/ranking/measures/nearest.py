"""The base of the measures that keep each item's two nearest chosen ones."""

from ...core.subset import Subset
from .embedded import VectorState


class NearestState(VectorState):
    """A swap may take away any item's nearest, so it starts afresh from the kept rows."""

    def enter(self, subset: Subset, chosen: int) -> None:
        """Let all items meet a chosen one."""
        raise NotImplementedError

    def settle(self, subset: Subset) -> float:
        """Get ready for the next move, and return the score."""
        raise NotImplementedError

    def on_add(self, subset: Subset, item: int) -> float:
        self.enter(subset, item)
        return self.settle(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        self.on_clear(subset)
        for item in subset.chosen():
            self.enter(subset, item)
        return self.settle(subset)
