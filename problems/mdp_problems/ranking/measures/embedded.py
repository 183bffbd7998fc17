"""What the measures over vectors share: the distances within a list."""

import numpy as np

from ...compiling import allocate, apart, compiled, inline, scratch
from ...compiling.arrays import CACHED_ROWS, Array, fill, keep_highest
from ...compiling.intrinsics import larger, smaller
from ...core.subset import Subset
from ...distances.any_width import of_any_width
from ...distances.metric import FourRows
from ...distances.row_cache import ABSENT, ITEMS, RowCache, rows_to_keep
from ..lists import MISSING, Lists, ListState, well_beyond
from ..measure import BaseMeasure, Catalogue

_BLANK = -1.0
_AHEAD = 5  # items
_FACTOR, _CAP, _CLOSEST = range(3)
_FULL_DISTANCE = 2  # distances are capped at this many times the top's mean, to disarm outliers
_TINY, _COSINE_NOISE = 1e-150, 1e-6  # the least mean distance, for a top of duplicates
NEAR_COPY = 0.05  # a scaled distance, and so a tenth of the top's mean
COPY_COST = 4  # in units of relevance; even half is more than the best item has over the k-th
_BETWEEN_COPIES = 1e-200  # the distance between copies, since exactly 0 marks a blank item


@compiled
class ListDistances(RowCache):
    """Rows come four at a time: the one asked for, and those most likely to be asked for next.

    A blank item, one without a vector or a direction, is at distance 0 from all. An existing item
    has a row of its own, but no column.
    """

    has_unit: bool  # whether distances grow with the vectors
    needs_direction: bool
    promise: Array  # by item: higher if its row is more likely to be needed
    kept: Array = scratch("rows", "columns")
    sources: Array = scratch("n", dtype=np.int64, make=np.zeros)  # each item's vector; any if blank
    squares: Array = scratch("n")  # each item's, or _BLANK
    scale: Array = scratch(3)  # the factor on distances, the cap on them, and the least in the top
    batch: Array = scratch("batch_size", dtype=np.int64)  # the items whose rows come next
    to_existing: Array = scratch("n")  # by item: what the measure needs of the existing items
    fetched: Array = scratch(1, dtype=np.int64)  # how many items' vectors are on their way

    def open(self, lists: Lists, n: int, top: int) -> None:
        """Start on a list. If `top` is not 0, distances are scaled by those among that many."""
        self.reset(n)
        for item, row in enumerate(lists.rows[: n + len(lists.existing())]):
            square = _BLANK if row == MISSING else self.metric.squares[row]
            self.sources[item] = max(row, 0)
            self.squares[item] = _BLANK if self.needs_direction and square == 0 else square
        self.fetched[0] = 0 if len(self.metric.squares) > CACHED_ROWS else n
        self.scale[_FACTOR], self.scale[_CAP], self.scale[_CLOSEST] = 1, np.inf, np.inf
        if top:
            unit = _FULL_DISTANCE * self.mean_among_first(top, n)
            self.scale[_FACTOR], self.scale[_CAP] = 1 / unit, 1
        elif self.has_unit:
            self.scale[_FACTOR] = 1 / self.longest_from_best(n + len(lists.existing()))

    @inline
    def shorten(self, n: int) -> None:
        """From now on, rows need only reach the first n items."""
        self.counts[ITEMS] = n

    @apart
    def fetch_beyond(self, item: int) -> None:
        """Ask memory early for the next items' vectors, since searches go down the list."""
        while self.fetched[0] < min(item + _AHEAD, self.counts[ITEMS]):
            self.metric.prefetch_row(self.sources[self.fetched[0]])
            self.fetched[0] += 1

    def closest_in_top(self, top: int, existing: range) -> float:
        """The least distance among the items that set the scale, or from them to existing ones."""
        closest = self.scaled(self.scale[_CLOSEST])
        for shown in existing:
            for item in range(top):
                if not self.is_blank(item):
                    closest = min(closest, self.compute(shown, item))
        return closest

    def row_in_turn(self, item: int, end: int) -> Array:
        """For one of the items before `end`, if those that follow it will be asked for next."""
        if self.slot_of[item] == ABSENT:
            batch, count = self.batch, 0
            batch[0] = batch[1] = batch[2] = batch[3] = item
            for other in range(item, min(item + 4, end)):
                if self.slot_of[other] == ABSENT:
                    batch[count], count = other, count + 1
            self.compute_rows(count)
        self.touch(self.slot_of[item])
        return self.kept_row(item)

    def find_nearest_existing(self, existing: range) -> None:
        nearest = self.to_existing[: self.counts[ITEMS]]
        fill(nearest, np.inf)
        for shown in existing:
            row = self.row_in_turn(shown, existing.stop)
            for item in range(0 if self.is_blank(shown) else len(nearest)):
                nearest[item] = min(nearest[item], row[item])

    def mean_among_first(self, top: int, n: int) -> float:
        """The mean distance among the first `top` items that are not blank. It is never 0."""
        members, scratch, count, total = self.batch, self.kept[0], 0, 0.0  # no row is kept yet
        for item in range(n):
            if not self.is_blank(item):
                self.fetch_beyond(item)
                self.gather(item, members[:count], scratch)
                for distance in scratch[:count]:
                    total += distance
                    self.scale[_CLOSEST] = min(self.scale[_CLOSEST], distance)
                members[count] = item
                count += 1
                if count == max(top, 2):
                    break
        mean = total / max(1, count * (count - 1) // 2)
        return max(mean, _TINY if self.has_unit else _COSINE_NOISE)

    def longest_from_best(self, n: int) -> float:
        longest = 0.0
        for best in range(n):
            if not self.is_blank(best):
                for item in range(n):
                    longest = max(longest, self.compute(best, item))
                break
        return longest if longest > _BETWEEN_COPIES else 1.0

    @inline
    def most(self) -> float:
        """The cap on scaled distances. A longer distance counts as this."""
        return float(self.scale[_CAP])

    @inline
    def scaled(self, distance: float) -> float:
        return smaller(self.scale[_FACTOR] * distance, self.scale[_CAP])

    @inline
    def is_blank(self, item: int) -> bool:
        return bool(self.squares[item] == _BLANK)

    @apart
    def compute(self, one: int, other: int) -> float:
        if self.is_blank(one) | self.is_blank(other):
            return 0.0
        self.fetch_beyond(other)
        distance = self.metric.distance(self.sources[one], self.sources[other])
        return self.scaled(larger(distance, _BETWEEN_COPIES))

    @inline
    def gather(self, item: int, chosen: Array, distances: Array) -> None:
        """An item's distances from some chosen ones, four at a time unless their rows are kept."""
        done = 0
        while done + 4 <= len(chosen) and self.slot_of[chosen[done]] == ABSENT:
            a, b, c, d = chosen[done], chosen[done + 1], chosen[done + 2], chosen[done + 3]
            totals = self.metric.strip(self.sources[item], self.sources_of(a, b, c, d))
            for total in totals:
                squares = self.squares[item], self.squares[chosen[done]]
                distances[done] = self.scaled(self.finished(total, *squares))
                done += 1
        for place in range(done, len(chosen)):
            distances[place] = self.between(chosen[place], item)

    def compute_row(self, item: int) -> None:
        batch, count = self.batch, 0
        batch[0] = batch[1] = batch[2] = batch[3] = item
        for other in range(self.counts[ITEMS]):
            if self.slot_of[other] == ABSENT and other != item:
                count = keep_highest(batch[1:4], count, other, self.promise)
        self.compute_rows(1 + count)

    def compute_rows(self, count: int) -> None:
        """Compute the rows of the first four items in `batch`, of which `count` are distinct."""
        n, batch = self.counts[ITEMS], self.batch
        for item in batch[:count]:
            self.claim_slot(item)
        a, b, c, d = batch[0], batch[1], batch[2], batch[3]
        ones = self.sources_of(a, b, c, d)
        rows = self.kept_row(a), self.kept_row(b), self.kept_row(c), self.kept_row(d)
        for start in range(0, n, 4):  # the arrays have room for three items past the end
            self.fetch_beyond(start + 3)
            totals = self.metric.block(
                ones, self.sources_of(start, start + 1, start + 2, start + 3)
            )
            for place in range(4):
                for lane in range(4):
                    rows[place][np.uint64(start + lane)] = totals[place][lane]
        for one in batch[:count]:
            row, square = self.kept_row(one), self.squares[one]
            for other in range(n):
                row[other] = self.scaled(self.finished(row[other], square, self.squares[other]))

    @inline
    def kept_row(self, item: int) -> Array:
        row: Array = self.kept[self.slot_of[item]]
        return row

    @inline
    def sources_of(self, a: int, b: int, c: int, d: int) -> FourRows:
        return self.sources[a], self.sources[b], self.sources[c], self.sources[d]

    @inline
    def finished(self, total: float, one_square: float, other_square: float) -> float:
        distance = larger(self.metric.finish(total, one_square, other_square), _BETWEEN_COPIES)
        return 0.0 if (one_square == _BLANK) | (other_square == _BLANK) else distance


class VectorMeasure(BaseMeasure):
    reads_existing = True

    def __init__(self, catalogue: Catalogue) -> None:
        if catalogue.vectors is None:
            raise ValueError(f"the measure {self.name!r} needs vectors")
        self.vectors = catalogue.vectors
        self.metric, self.layout = self.vectors.metric, self.vectors.layout

    def use_one_form(self) -> None:
        self.metric, self.layout = of_any_width(self.vectors), None

    def blank_rows(self) -> Array | None:
        return self.vectors.blank_rows()

    def value_cost(self, n: int, k: int) -> int:
        return k * self.row_cost(2 * k)

    def move_cost(self, n: int, k: int) -> int:
        return self.row_cost(n) + n * k * 10

    def row_cost(self, n: int) -> int:
        return n * (1 + self.vectors.pair_cost // 8)  # rows come in blocks, which is quicker

    def distances(self, lists: Lists, promise: Array, reach: int | None = None) -> ListDistances:
        """With a `reach`, the caller must `shorten` the rows to at most so many items."""
        # Check only as many rows as a list has, so that a large catalogue slows no request.
        self.vectors.require_unchanged(slice(len(lists.rows)))
        traits, n = self.vectors.metric.traits, len(lists.rows) + 3
        columns = n if reach is None else min(n, reach + 3)
        return allocate(
            ListDistances,
            metric=self.metric,
            has_unit=traits.has_unit,
            needs_direction=traits.may_have_blanks,
            promise=promise,
            n=n,
            rows=rows_to_keep(columns, 8),
            columns=columns,
            batch_size=4 + lists.k,
        )


class VectorState(ListState):
    distances: ListDistances

    @inline
    def open_distances(self, subset: Subset) -> None:
        top = subset.k if self.lists.is_scaled_by_top() else 0
        self.distances.open(self.lists, subset.n, top)

    @inline
    def charges_for_copies(self, subset: Subset) -> bool:
        """Whether two of the top k are copies of each other, or one is of an existing item."""
        if not self.lists.is_scaled_by_top():
            return False
        return self.distances.closest_in_top(subset.k, self.lists.existing()) < NEAR_COPY

    @inline
    def nearest_existing(self, item: int) -> float:
        """The distance to the nearest existing item, once `find_nearest_existing` has run."""
        return float(self.distances.to_existing[item]) if self.lists.may_have_existing() else np.inf

    @inline
    def find_nearest_existing(self) -> None:
        if self.lists.may_have_existing():
            self.distances.find_nearest_existing(self.lists.existing())

    def swap_depth(self, subset: Subset) -> int:
        return well_beyond(subset.chosen())

    def on_shorten(self, subset: Subset) -> None:
        self.distances.shorten(subset.n)

    @inline
    def is_blank(self, item: int) -> bool:
        return self.distances.is_blank(item)

    @inline
    def distance(self, one: int, other: int) -> float:
        return self.distances.between(one, other)

    @inline
    def similarity(self, one: int, other: int) -> float:
        distance = self.distance(one, other)
        return 1 - distance + self.copy_cost(distance)

    @inline
    def copy_cost(self, distance: float) -> float:
        """A copy ties with its original, and so would often be picked for its relevance."""
        is_charged = distance < NEAR_COPY and self.lists.is_scaled_by_top()
        return COPY_COST * (1 - distance / NEAR_COPY) if is_charged else 0.0
