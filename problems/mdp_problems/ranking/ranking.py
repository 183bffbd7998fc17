"""Candidates as they were given, turned into lists that are best first."""

from collections.abc import Callable

import numpy as np

from ..compiling import Kernel, allocate, compiled, scratch
from ..compiling.arrays import Array, fill
from ..compiling.sorting import order_within
from .lists import MISSING

PLAIN_LOOPS = True
# A candidate's standing. One that was added for a slot comes last, with its list's lowest score.
USUAL, ADDED, SHOWN = range(3)
ALL_USUAL, _AS_GIVEN = np.empty(0, np.int8), np.empty(0, np.int64)
_UNSORTED, _NOT_FINITE = -1, -2
_SCATTER = 0x9E3779B1


@compiled
class Ranking:
    """Lists laid end to end, without the masked, repeated and shown items. Some may be empty."""

    starts: Array = scratch("ends", dtype=np.int64)
    order: Array = scratch("room", dtype=np.int64)  # each one's index among the given candidates
    rows: Array = scratch("room", dtype=np.int64)
    scores: Array = scratch("room")
    seen: Array = scratch("cells", dtype=np.int64)  # a hash table of a list's items so far


def room_for(candidates: int, lists: int = 1, longest: int | None = None) -> Ranking:
    cells = 4 << (candidates if longest is None else longest).bit_length()
    return allocate(Ranking, ends=lists + 1, room=candidates, cells=cells)


def rank(
    into: Ranking,
    starts: Array,
    rows: Array,
    items: Array,
    scores: Array,
    standings: Array,
    describe: Callable[[int], str],
) -> int:
    """Return how many candidates are kept. All arrays must be contiguous.

    Args:
        rows: Each candidate's in the catalogue, or any number below 0.
        items: Numbers that tell the items apart, also those that the catalogue lacks.
        describe: The error for a candidate whose score is NaN or infinite.
    """
    kernel = _rank.version_for(*_TYPES, varying=0, steps=scores.__len__)
    count = kernel(into, starts, rows, items, scores, standings, _AS_GIVEN)
    if count == _UNSORTED:
        count = kernel(into, starts, rows, items, scores, standings, order_within(starts, scores))
    if count == _NOT_FINITE:
        raise ValueError(describe(int(into.order[0])))
    return count


@Kernel
def _rank(
    into: Ranking,
    starts: Array,
    rows: Array,
    items: Array,
    scores: Array,
    standings: Array,
    by_score: Array,
) -> int:
    seen, kept = into.seen, 0
    into.starts[0] = 0
    for index in range(len(starts) - 1):
        start, end, lowest, cells = starts[index], starts[index + 1], np.inf, 2
        while cells < 3 * (end - start):
            cells *= 2
        fill(seen[:cells], -1)
        for place in range(start, end):
            given = start + by_score[place] if len(by_score) else place
            score, standing = scores[given], standings[given] if len(standings) else USUAL
            if standing == SHOWN or (standing == USUAL and score == -np.inf):
                continue
            if standing == ADDED:
                score = lowest if lowest < np.inf else 0.0
            if not score < np.inf:
                into.order[0] = given
                return _NOT_FINITE
            if score > lowest:
                return _UNSORTED
            cell = (((items[given] & 0x7FFFFFFF) * _SCATTER) >> 16) & (cells - 1)
            while seen[cell] >= 0 and items[seen[cell]] != items[given]:
                cell = (cell + 1) & (cells - 1)
            if seen[cell] < 0:
                seen[cell] = into.order[kept] = given
                into.rows[kept], into.scores[kept] = max(rows[given], MISSING), score
                lowest, kept = score, kept + 1
        into.starts[index + 1] = kept
    return kept


# With these, an array that is read-only gets no version of its own.
_TYPES = room_for(0), _AS_GIVEN, _AS_GIVEN, _AS_GIVEN, np.empty(0), ALL_USUAL, _AS_GIVEN
