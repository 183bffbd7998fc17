"""What a search may ask about a problem's constraints."""

from ..compiling import compiled, inline
from ..compiling.arrays import Array

NO_ITEM = -1


@compiled
class ConstraintState:
    """The answers when there are no constraints, which the compiler folds away.

    It follows the items that are *held*, through `take` and `drop`.
    """

    @inline
    def binds(self) -> bool:
        return False

    @inline
    def open(self, index: int, n: int, k: int) -> int:
        """Turn to one problem of a batch, and return how many items it is to choose."""
        return k

    @inline
    def feasible_item(self, place: int) -> int:
        """An item of one feasible subset. The pinned ones come first."""
        return place

    @inline
    def pins(self) -> int:
        return 0

    @inline
    def is_fixed(self, item: int) -> bool:
        """Whether an item is pinned or excluded."""
        return False

    @inline
    def clear(self) -> None:
        pass

    @inline
    def take(self, item: int) -> None:
        pass

    @inline
    def drop(self, item: int) -> None:
        pass

    @inline
    def fits(self, item: int) -> bool:
        """False if adding the item would exceed an upper limit, or leave too few places for the
        pins or for one quota's lower limits."""
        return True

    @inline
    def admits(self, item: int) -> bool:
        """True only if the held items and this one can be made up to a permitted subset.

        An item that is not admitted no longer `fits`.
        """
        return True

    @inline
    def allows(self, leaving: int, entering: int) -> bool:
        """Whether a swap keeps a full subset permitted."""
        return True

    @inline
    def permits(self, items: Array) -> bool:
        """Whether k items meet all constraints, whichever are held."""
        return True

    @inline
    def branching_item(self, items: Array, status: Array) -> int:
        """For k items that are not permitted, a free item of a violated group, if any."""
        return NO_ITEM

    # For Lagrangian bounds, in which each group's limit is replaced by a multiplier.

    @inline
    def reset_multipliers(self) -> None:
        pass

    @inline
    def penalty(self, item: int) -> float:
        """The sum of the multipliers of an item's groups."""
        return 0.0

    @inline
    def find_subgradient(self, picks: Array) -> tuple[float, int, bool]:
        """Return Σ multiplier · limit, the squared length of the picks' subgradient, and whether
        they and the held items are within all limits."""
        return 0.0, 0, True

    @inline
    def step_multipliers(self, step: float) -> None:
        pass


UNCONSTRAINED = ConstraintState()
