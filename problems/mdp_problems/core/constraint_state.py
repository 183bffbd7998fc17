"""What a search may ask about a problem's constraints."""

from ..compiling import compiled, inline
from ..compiling.arrays import Array

NO_ITEM = -1
EMPTY = -2  # under a free size, the side of a move that only adds or only drops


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
        """False if adding the item would exceed an upper limit, or leave too little for the pins,
        for one quota's lower limits or for the cheapest way to fill up.

        For the last place it is exact, but for the order.
        """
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
    def can_lay_out(self, items: Array) -> bool:
        """Whether an order of k items was found that keeps them apart. `permits` asks it too."""
        return True

    @inline
    def is_sure(self) -> bool:
        """False once `can_lay_out` has given up on the open list, which leaves a gap in a proof."""
        return True

    @inline
    def copy_last_page(self, target: Array) -> None:
        """If order matters, the permitted subset that `admits` found last, in its layout."""

    @inline
    def branching_item(self, items: Array, status: Array) -> int:
        """For k items that are not permitted, a free item that has a part in that, if any."""
        return NO_ITEM

    # For making budgets last.

    @inline
    def price_spent_budgets(self) -> bool:
        """Set the multiplier of each budget that a full subset nearly uses up to 1, and the others
        to 0. False if there is none."""
        return False

    @inline
    def cost_penalty(self, item: int) -> float:
        """What the multipliers of budgets charge for an item."""
        return 0.0

    @inline
    def is_too_dear(self, item: int) -> bool:
        """Whether it is only for a budget that an item does not fit."""
        return False

    # For Lagrangian bounds, in which each limit is replaced by a multiplier.

    @inline
    def reset_multipliers(self) -> None:
        pass

    @inline
    def penalty(self, item: int) -> float:
        """What the multipliers charge for an item."""
        return 0.0

    @inline
    def find_subgradient(self, picks: Array) -> tuple[float, float, bool]:
        """Return Σ multiplier · limit, the squared length of the picks' subgradient, and whether
        they and the held items are within all limits. The order is left to `can_lay_out`."""
        return 0.0, 0.0, True

    @inline
    def step_multipliers(self, step: float) -> None:
        pass


UNCONSTRAINED = ConstraintState()
