"""Scanning bit vectors by their columns.

A fingerprint has few bits set. So we store each bit as a column over the items, and add up only a
row's own columns. The counters are sliced too, with one array for each binary digit, so that one
machine word counts for 64 items. Items are sorted by how many bits they have, which lets each part
ask for one least count of common bits.
"""

from typing import Any

import numpy as np

from ..compiling import Kernel, compiled, inline, jitable, scratch
from ..compiling.arrays import Array
from ..compiling.intrinsics import lowest_bit, without_lowest_bit
from ..compiling.memory import require_memory
from .compressed import Bits
from .scanners import PlainIndex, Scanner

_WORDS = 32  # of a column, in one part
_PART = 64 * _WORDS
_GROUP = 8  # columns that are added at a time
_OUT_OF_REACH = 2**30
# The rows of the counters: the last carry, whether a counter has overflowed, and its digits.
_CARRY, _FULL, _ONES, _TWOS, _FOURS, _EIGHTS = range(6)
_ROWS = _ONES + 17
_MOST_BITS = 2**16 - 128  # so that a column's number fits in 16 bits
_FEWEST_ITEMS = 1000


def suit(metric: Bits, n: int) -> bool:
    return n >= _FEWEST_ITEMS and metric.axes <= _MOST_BITS


class BitIndex(PlainIndex):
    def __init__(self, metric: Bits, n: int, limit: float) -> None:
        super().__init__(metric, n, limit, 0)
        counts, parts = metric.squares.astype(np.int64), -(-n // _PART)
        self.order, self.part_size = counts[:n].argsort(kind="stable"), _PART
        starts = np.append(0, (-(-counts // _GROUP) * _GROUP).cumsum())
        width = 64 * metric.points.shape[1] + 1  # the last column is empty, and pads the groups
        require_memory(2 * starts[-1] + parts * width * _PART // 8, "an index of these bit vectors")
        columns = np.zeros((parts, width, _WORDS), np.int64)
        bits = np.full(starts[-1], width - 1, np.uint16)
        needs = np.full((parts, counts.max() + 1), _OUT_OF_REACH)
        self.fields = {"starts": starts, "bits": bits, "columns": columns, "needs": needs}
        _fill_index(self.scanner(), np.unique(counts))
        self.scan_cost = parts * (100 + 10 * len(bits) // len(counts))

    def scanner(self) -> _BitScanner:
        return self.allocated(_BitScanner, order=self.order, **self.fields)


@compiled
class _BitScanner(Scanner):
    metric: Bits
    order: Array
    starts: Array  # of each row's `bits`
    bits: Array  # the columns that are set, row after row
    columns: Array  # parts × bits × words
    needs: Array  # by part and a row's count of bits: the fewest in common with a close item
    counters: Array = scratch(_ROWS * _WORDS, dtype=np.int64)

    def scan(self, row: int, part: int, found: Array, count: int) -> int:
        need = self.needs[part, int(self.metric.squares[row])]
        if need == _OUT_OF_REACH:
            return count
        rows = self.start_counters(need)
        for start in range(self.starts[row], self.starts[row + 1], _GROUP):
            self.add_group(part, self.bits[start : start + _GROUP])
            self.carry_on(rows)
        for word in range(_WORDS):
            hits, first = self.counters[_FULL * _WORDS + word], part * _PART + 64 * word
            while hits:
                rank, hits = first + lowest_bit(hits), without_lowest_bit(hits)
                if rank < self.n:
                    count = self.check(row, self.order[rank], found, count)
        return count

    @inline
    def start_counters(self, need: int) -> int:
        """Set them to overflow at `need`. Return how many rows are in use."""
        rows = _EIGHTS
        while 1 << (rows - _ONES) < need:
            rows += 1
        for row in range(_FULL, rows):
            is_set = need == 0 if row == _FULL else -need >> (row - _ONES) & 1
            own = self.counters[row * _WORDS : (row + 1) * _WORDS]
            for word in range(_WORDS):
                own[word] = -int(is_set)
        return rows

    @inline
    def add_group(self, part: int, bits: Array) -> None:
        """A tree of carry-save adders, as in Harley and Seal's count of bits."""
        columns, counters = self.columns, self.counters
        a, b, c, d, e, f, g, h = (
            bits[0],
            bits[1],
            bits[2],
            bits[3],
            bits[4],
            bits[5],
            bits[6],
            bits[7],
        )
        for word in range(_WORDS):
            ones, twos = counters[_ONES * _WORDS + word], counters[_TWOS * _WORDS + word]
            two, ones = _add(ones, columns[part, a, word], columns[part, b, word])
            other_two, ones = _add(ones, columns[part, c, word], columns[part, d, word])
            four, twos = _add(twos, two, other_two)
            two, ones = _add(ones, columns[part, e, word], columns[part, f, word])
            other_two, ones = _add(ones, columns[part, g, word], columns[part, h, word])
            other_four, twos = _add(twos, two, other_two)
            eight, fours = _add(counters[_FOURS * _WORDS + word], four, other_four)
            counters[_ONES * _WORDS + word], counters[_TWOS * _WORDS + word] = ones, twos
            counters[_FOURS * _WORDS + word], counters[_CARRY * _WORDS + word] = fours, eight

    @inline
    def carry_on(self, rows: int) -> None:
        counters = self.counters
        for row in range(_EIGHTS, rows):
            digits = counters[row * _WORDS : (row + 1) * _WORDS]
            for word in range(_WORDS):
                carry, digit = counters[_CARRY * _WORDS + word], digits[word]
                counters[_CARRY * _WORDS + word], digits[word] = carry & digit, carry ^ digit
        for word in range(_WORDS):
            counters[_FULL * _WORDS + word] |= counters[_CARRY * _WORDS + word]

    def least_in_common(self, own: int, fewest: int, most: int) -> int:
        """For a row with so many bits to be close to an item with `fewest` to `most`."""
        metric, need = self.metric, _OUT_OF_REACH
        for other in range(fewest, most + 1):
            for common in range(min(need - 1, min(own, other)), -1, -1):
                total = own + other - 2 * common if metric.term(1.0, 0.0) else common
                if metric.finish(float(total), float(own), float(other)) > self.limit:
                    break
                need = common
        return need


@jitable
@inline
def _add(one: Any, other: Any, third: Any) -> tuple[Any, Any]:
    """The carry and the sum of three bits, for each bit of a word."""
    either = one ^ other
    return (one & other) | (either & third), either ^ third


@Kernel
def _fill_index(scanner: _BitScanner, distinct_counts: Array) -> None:
    points, squares, order = scanner.metric.points, scanner.metric.squares, scanner.order
    for row in range(len(points)):
        place = scanner.starts[row]
        for word in range(points.shape[1]):
            bits = points[row, word]
            while bits:
                scanner.bits[place], place = 64 * word + lowest_bit(bits), place + 1
                bits = without_lowest_bit(bits)
    for rank, item in enumerate(order):
        flag = np.int64(1) << (rank % 64)
        for place in range(scanner.starts[item], scanner.starts[item] + int(squares[item])):
            scanner.columns[rank // _PART, scanner.bits[place], rank % _PART // 64] |= flag
    for part in range(len(scanner.needs)):
        own = order[part * _PART : (part + 1) * _PART]
        for count in distinct_counts:
            need = scanner.least_in_common(count, int(squares[own[0]]), int(squares[own[-1]]))
            scanner.needs[part, count] = need
