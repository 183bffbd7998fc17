"""What the measures over vectors share: the distances within a list."""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array, keep_highest
from ...core.subset import Subset
from ...distances.metrics import Cosine, FourRows
from ...distances.row_cache import ABSENT, ITEMS, RowCache, new_cache
from ..lists import MISSING, Lists, ListState
from ..measure import BaseMeasure, Catalogue

_BLANK = -1.0


@compiled
class ListDistances(RowCache):
    """Rows come four at a time: the one asked for, and those most likely to be asked for next.

    A blank item, one without a vector or a direction, is at distance 0 from all.
    """

    has_unit: bool  # then distances count relative to the longest from the best item
    needs_direction: bool
    promise: Array  # by item: higher if its row is more likely to be needed
    sources: Array  # each item's vector; any for a blank item
    squares: Array  # each item's, or _BLANK
    scale: Array  # one cell
    batch: Array

    def open(self, rows: Array) -> None:
        self.reset(len(rows))
        for item, row in enumerate(rows):
            square = _BLANK if row == MISSING else self.metric.squares[row]
            self.sources[item] = max(row, 0)
            self.squares[item] = _BLANK if self.needs_direction and square == 0 else square
        self.scale[0], longest = 1, 0.0
        for best in range(len(rows) if self.has_unit else 0):
            if not self.is_blank(best):
                for item in range(len(rows)):
                    longest = max(longest, self.compute(best, item))
                break
        self.scale[0] = 1 / longest if longest else 1

    @inline
    def is_blank(self, item: int) -> bool:
        return bool(self.squares[item] == _BLANK)

    @inline
    def compute(self, one: int, other: int) -> float:
        if self.is_blank(one) | self.is_blank(other):
            return 0.0
        return float(self.scale[0] * self.metric.distance(self.sources[one], self.sources[other]))

    @inline
    def gather(self, item: int, chosen: Array, distances: Array) -> None:
        """An item's distances from some chosen ones, four at a time unless their rows are kept."""
        done = 0
        while done + 4 <= len(chosen) and self.slot_of[chosen[done]] == ABSENT:
            a, b, c, d = chosen[done], chosen[done + 1], chosen[done + 2], chosen[done + 3]
            totals = self.metric.strip(self.sources[item], self.sources_of(a, b, c, d))
            for total in totals:
                squares = self.squares[item], self.squares[chosen[done]]
                distances[done] = self.scale[0] * self.finished(total, *squares)
                done += 1
        for place in range(done, len(chosen)):
            distances[place] = self.between(chosen[place], item)

    def compute_row(self, item: int) -> None:
        n, batch, count = self.counts[ITEMS], self.batch, 0
        self.claim_slot(item)
        batch[0] = batch[1] = batch[2] = batch[3] = item
        for other in range(n):
            if self.slot_of[other] == ABSENT:
                count = keep_highest(batch[1:], count, other, self.promise)
        for other in batch[1 : 1 + count]:
            self.claim_slot(other)
        a, b, c, d = batch[0], batch[1], batch[2], batch[3]
        ones = self.sources_of(a, b, c, d)
        rows = self.kept_row(a), self.kept_row(b), self.kept_row(c), self.kept_row(d)
        for start in range(0, n, 4):  # past the end, there is room and any vector
            totals = self.metric.block(
                ones, self.sources_of(start, start + 1, start + 2, start + 3)
            )
            for place in range(4):
                for lane in range(4):
                    rows[place][np.uint64(start + lane)] = totals[place][lane]
        for one in batch[: 1 + count]:
            row, square, scale = self.kept_row(one), self.squares[one], self.scale[0]
            for other in range(n):
                row[other] = scale * self.finished(row[other], square, self.squares[other])

    @inline
    def kept_row(self, item: int) -> Array:
        row: Array = self.kept[self.slot_of[item]]
        return row

    @inline
    def sources_of(self, a: int, b: int, c: int, d: int) -> FourRows:
        return self.sources[a], self.sources[b], self.sources[c], self.sources[d]

    @inline
    def finished(self, total: float, one_square: float, other_square: float) -> float:
        distance = self.metric.finish(total, one_square, other_square)
        return 0.0 if (one_square == _BLANK) | (other_square == _BLANK) else distance


class VectorMeasure(BaseMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        if catalogue.vectors is None:
            raise ValueError(f"the measure {self.name!r} needs vectors")
        self.vectors = catalogue.vectors
        self.layout = type(self.vectors.metric), self.vectors.metric.points.dtype

    def blank_rows(self) -> Array | None:
        metric = self.vectors.metric
        return (
            metric.squares == 0 if self.vectors.has_zeros and isinstance(metric, Cosine) else None
        )

    def move_cost(self, n: int, k: int) -> int:
        return self.row_cost(n) + n * k * 10

    def row_cost(self, n: int) -> int:
        return n * (1 + int(self.vectors.metric.points.shape[1]) // 32)

    def distances(self, lists: Lists, promise: Array) -> ListDistances:
        metric, n = self.vectors.metric, len(lists.rows) + 3
        kind = self.vectors.has_unit, isinstance(metric, Cosine)
        scratch = np.zeros(n, np.int64), np.empty(n), np.empty(1), np.empty(4, np.int64)
        return ListDistances(metric, *new_cache(n, 8), *kind, promise, *scratch)


class VectorState(ListState):
    distances: ListDistances

    def on_open(self, subset: Subset) -> None:
        self.distances.open(self.lists.rows[: subset.n])

    @inline
    def is_blank(self, item: int) -> bool:
        return self.distances.is_blank(item)

    @inline
    def similarity(self, one: int, other: int) -> float:
        return 1 - self.distances.between(one, other)
