"""Items for slots, which join the candidates of the users who lack them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.demands import as_slots
from mdp_problems.ranking.lists import MISSING

from ..tables.columns import Renamed, Table
from ..tables.frames import Frame, through_arrow
from ..tables.ids import ids_like
from ..tables.items import Items
from .candidates import CATALOGUE_ROW, IS_ADDED, Candidates
from .pairs import Marks, marks_in

_KEPT = 3  # columns that an added row has in the result: user, item and rank


def slot_marks(given: Any, k: int, renamed: Renamed | None, items: Items) -> dict[int, Marks]:
    """By place: one item for all, or one for each user of a table."""
    slots = {}
    for place, item in as_slots(given, k).items():
        if marks := marks_in(f"slot {place}", item, renamed, items):
            if np.diff(marks.starts).max() > 1:
                whose = " for one user" if marks.users else ""
                raise ValueError(f"slot {place} has several items{whose}")
            slots[place] = marks
    return slots


def refuse_unknown_item(slot: Marks, candidates: Iterable[pd.Series]) -> None:
    """An id that was typed, and that no table has, is likely to be a slip."""
    if slot.is_table or slot.is_catalogued.all():
        return
    if not any((slot.items.locate(ids) != MISSING).any() for ids in candidates):
        raise ValueError(
            f"the item {slot.items.ids.tolist()[0]!r} of {slot.items.table} is in no table;"
            " give it a row among the items, or give the slot as a table"
        )


class WithSlots(Candidates):
    """The essentials of a table, and after them a row for each user and slot.

    Such a row is a copy of the user's first one with another item. It ranks last, and is dropped
    as a repeat if the user has that item anyway.
    """

    def __init__(self, given: Candidates, slots: dict[int, Marks]) -> None:
        firsts = given.starts[:-1] if given.order is None else given.order[given.starts[:-1]]
        sources, ids = [np.arange(len(given.items))], [given.items]
        for place, marks in slots.items():
            owners = marks.owners(given.users.iloc[firsts])
            has_one = marks.starts[owners] < marks.starts[owners + 1]
            sources.append(firsts[has_one])
            own = ids_like(marks.items.ids, given.items, f"slot {place}")
            ids.append(own.iloc[marks.codes[marks.starts[owners[has_one]]]])
        self.given, self.sources = given, np.concatenate(sources)
        frame = given.essentials().take(self.sources).reset_index(drop=True)
        frame[given.item] = _joined(ids)
        frame[IS_ADDED] = frame.index >= len(given.items)
        if CATALOGUE_ROW in frame:
            frame.loc[frame[IS_ADDED], CATALOGUE_ROW] = MISSING
        super().__init__(Table("candidates", frame, given.renamed), given.relevance, given.further)

    def chosen(self, given: Frame, rows: Array, ranks: Array) -> Frame:
        """An added row has only its user, item and rank."""
        lists, is_added = self.given.chosen(given, self.sources[rows], ranks), self.is_added(rows)
        if not is_added.any():
            return lists
        if not isinstance(lists, pd.DataFrame):
            return through_arrow(lists, partial(self.patched, rows=rows))
        lists[self.item] = self.items.iloc[rows].array
        for name in lists.columns[_KEPT:]:
            cells = lists[name].convert_dtypes() if lists[name].dtype.kind in "biu" else lists[name]
            lists[name] = cells.mask(is_added)
        return lists

    def patched(self, lists: pa.Table, rows: Array) -> pa.Table:
        """The same for a result that has the `sources` of these rows."""
        if not (is_added := self.is_added(rows)).any():
            return lists
        (users, items, ranks), rest = lists.columns[:_KEPT], lists.columns[_KEPT:]
        try:
            ids = pa.array(np.asarray(self.items.iloc[rows])).cast(items.type)
        except pa.ArrowInvalid as error:
            raise ValueError(f"a slot's item does not fit the candidates' ids: {error}") from None
        others = pa.array(np.arange(len(lists)), mask=is_added)
        return pa.table([users, ids, ranks, *(x.take(others) for x in rest)], lists.column_names)


def _joined(pieces: list[pd.Series]) -> pd.Series:
    """In the type of the first, if that can hold the others."""
    joined = pd.concat([piece for piece in pieces if len(piece)] or pieces[:1], ignore_index=True)
    return joined.astype("category") if pieces[0].dtype == "category" else joined
