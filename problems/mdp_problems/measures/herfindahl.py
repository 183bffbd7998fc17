"""Diversity as the effective number of a list's categories, 1/Σp², over the catalogue's number."""

from ..jit import compiled, inline
from ..lists import Lists, ListState
from .loads import LoadMeasure, LoadState


class Herfindahl(LoadMeasure):
    """The index that the audit gives a user who visited the list's items."""

    name = "herfindahl"

    def state(self, lists: Lists) -> ListState:
        return _HerfindahlState(*self.fields(lists), 1 / max(self.categories.count, 1))


@compiled
class _HerfindahlState(LoadState):
    share: float  # of the catalogue that one category is

    @inline
    def growth(self, category: int, load: float, change: float) -> float:
        return change * (2 * load + change)

    @inline
    def rating(self, terms: float, count: float) -> float:
        return self.share * count * count / terms if count else 0.0
