"""Looking up a request's few ids in microseconds, by the rules for matching tables."""

from array import array
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from mdp_problems.compiling.arrays import Array, least
from mdp_problems.ranking.lists import MISSING

from .ids import KnownIds, refuse_rounded_floats

_SPARSEST = 16  # whole numbers for each id, up to which they index an array
_MOST_REMEMBERED = 100_000
_ONE = np.array(1, np.int64)


class Lookup:
    """An id's number is its position among the known ones. Any other id gets one below MISSING."""

    def __init__(self, known: KnownIds) -> None:
        ids, self.known = known.ids, known
        self.has_whole_ids = ids.dtype.kind in "iu"
        self.by_id: dict[Any, int] = dict(zip(ids.tolist(), range(len(ids)), strict=True))
        self.by_whole_id: Array | None = None  # from -1 on, with MISSING at both ends
        if self.has_whole_ids and 0 <= ids.min() <= ids.max() < _SPARSEST * len(ids):
            self.by_whole_id = np.full(int(ids.max()) + 3, MISSING, np.int64)
            self.by_whole_id[np.asarray(ids, np.int64) + 1] = np.arange(len(ids))
        self.others: dict[Any, int] = {}  # the ids that have taken the long way
        for sample in "\N{SNOWMAN}", -(2**62):  # so that no request waits for an index to be built
            with suppress(ValueError):
                self._learn([sample], "")

    def numbers(self, ids: Array | list[Any], argument: str) -> Array:
        if self.by_whole_id is not None and len(ids):
            try:
                wholes = (
                    ids if isinstance(ids, np.ndarray) else np.frombuffer(array("q", ids), np.int64)
                )
                if wholes.dtype.kind == "i":
                    numbers = self.by_whole_id.take(wholes + _ONE, mode="clip")
                    if least(numbers) != MISSING:
                        return numbers
            except TypeError, OverflowError:
                pass
        if isinstance(ids, np.ndarray) and ids.dtype.kind == "f":
            refuse_rounded_floats(ids)
        listed = ids.tolist() if isinstance(ids, np.ndarray) else ids
        try:
            return np.frombuffer(array("q", itemgetter(*listed)(self.by_id)), np.int64)
        except KeyError, TypeError:
            return self._one_by_one(listed, argument)

    def id_of(self, number: int) -> Any:
        if number >= 0:
            return self.known.ids[[number]].tolist()[0]
        return next((own for own, its in self.others.copy().items() if its == number), None)

    def _one_by_one(self, ids: list[Any], argument: str) -> Array:
        by_id, others = self.by_id, self.others
        try:
            new = [x for x in ids if x not in by_id and x not in others]
        except TypeError as error:
            raise ValueError(f"{argument} must be ids, such as numbers or texts: {error}") from None
        if new:
            others = {x: others[x] for x in ids if x in others} | self._learn(new, argument)
        return np.array([by_id[x] if x in by_id else others[x] for x in ids], np.int64)

    def _learn(self, ids: list[Any], argument: str) -> dict[Any, int]:
        """Number and remember ids that are unknown, or of another type, as "7" is beside 7."""
        positions = [MISSING] * len(ids)
        for nested in filter(is_list_like, ids):
            raise ValueError(f"{argument} must be a flat list of ids, but holds {nested!r}")
        if not (self.has_whole_ids and all(type(x) is int for x in ids)):
            if pd.isna(cells := pd.Series(ids)).any():
                raise ValueError(f"{argument} has a missing id")
            found = self.known.locate(cells)
            if (found == MISSING).any():
                self.known.refuse_twins(pd.Index(cells[found == MISSING]), argument)
            positions = found.tolist()
        numbers = {
            own: MISSING - 1 - hash(str(own)) % 2**62 if position == MISSING else position
            for own, position in zip(ids, positions, strict=True)
        }
        if len(self.others) > _MOST_REMEMBERED:
            self.others = {}
        self.others.update(numbers)
        return numbers
