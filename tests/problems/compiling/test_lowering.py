"""Our own indexing, records and built-ins mean what NumPy's and Python's do."""

import io
import itertools
import sys
import time

import numba
import numpy as np
import pytest

import mdp
from mdp.progress import progress_bar
from mdp_problems.compiling import Kernel, waiting
from mdp_problems.compiling.sorting import order_within
from mdp_problems.core.subset import new_subset


def ours(function):
    """As if it were part of mdp, whose code is compiled with fewer passes."""
    function.__module__ = "mdp.testing"
    return Kernel(function)


@ours
def read(row, table, one, other, out):
    out[0], out[1], out[2] = row[one], table[one, other], table[one][other]
    table[one, other] = len(table[one]) + len(table)


@ours
def add_up(row, start, stop):
    total = 0
    for value in row[start:stop]:
        total = 10 * total + value
    return total, len(row[start:]), len(row[:stop]), len(row[start:stop:2])


@ours
def extremes(one, other):
    return min(one, other), max(one, other)


@ours
def whole(number):
    return int(number)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_elements_and_rows(dtype):
    for one, other in itertools.product(range(-3, 3), range(-4, 4)):
        found, expected = (
            (np.arange(3, dtype=dtype), np.arange(12, dtype=dtype).reshape(3, 4), np.zeros(3))
            for _ in range(2)
        )
        read(*found[:2], one, other, found[2])
        read.function(*expected[:2], one, other, expected[2])
        assert all(map(np.array_equal, found, expected, strict=True))


def test_slices():
    row = np.arange(1, 5)
    for start, stop in itertools.product(range(-6, 7), repeat=2):
        assert add_up(row, start, stop) == add_up.function(row, start, stop)


def test_min_max_and_int():
    for pair in [*itertools.product([-1.5, 2.0, np.nan], repeat=2), (3, 2.5), (-3, 2)]:
        assert np.array_equal(extremes(*pair), extremes.function(*pair), equal_nan=True)
    assert list(map(whole, [-2.7, 2.7, True, np.uint64(2**63 + 1)])) == [-2, 2, 1, 2**63 + 1]


def test_lists_are_sorted_as_a_stable_sort_would():
    rng = np.random.default_rng(0)
    lists = [rng.integers(top, size=n) / 2 for n in (0, 1, 2, 50, 3000) for top in (3, 10**6)]
    order = order_within(np.cumsum([0, *map(len, lists)]), np.concatenate(lists))
    assert order.tolist() == [x for own in lists for x in np.argsort(-own, kind="stable")]


@numba.njit
def first_chosen(subset):
    return subset.resized(subset.n, 1).k + subset.chosen()[0] + subset.items[:2].sum()


def test_a_plug_ins_own_njit_function_takes_our_records():
    subset = new_subset(3, 2)
    subset.items[:], subset.size[0] = [2, 1, 0], 1
    assert Kernel(lambda own: first_chosen(own))(subset) == first_chosen.py_func(subset) == 6


def test_an_array_of_another_type_is_refused_not_misread():
    subset, kernel = new_subset(3, 2), Kernel(lambda own: len(own.items))
    with pytest.raises(TypeError, match="not of the compiled type"):
        kernel.version_for(subset)(subset._replace(items=np.zeros(3, np.int32)))


@mdp.compiled
class Price:
    net: float

    def total(self, count):
        return count * self.net


@mdp.compiled
class TaxedPrice(Price):
    tax: float

    def total(self, count):
        return Price.total(self, count) * (1 + self.tax)


def test_a_method_may_call_its_bases():
    assert Kernel(lambda price: price.total(3))(TaxedPrice(2.0, 0.5)) == 9


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
@pytest.mark.parametrize("has_bar", [False, True])
def test_a_long_compile_shows_only_on_a_terminal(stream, has_bar, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(waiting, "_PATIENCE", 0.1)
    monkeypatch.setattr(mdp.progress, "_PATIENCE", 0)
    with progress_bar("Work", 1, None) if has_bar else io.StringIO():
        waiting.in_background(lambda: time.sleep(0.4))
    assert ("compiling" in sys.stderr.getvalue()) == (stream is Terminal)


def everyday_numpy(row, table):
    rows = [row, row.copy(), np.zeros_like(row), np.sort(row)[::-1].copy(), row + 1, np.ones(3)]
    rows[1][:] = table[:, 0]
    chosen = table[np.argsort(row)][row > 1].sum(axis=1) if row.any() else row
    return (np.stack((rows[1], rows[3])) @ table).ravel()[0] + chosen.sum() + table.T[1, 2]


@pytest.mark.slow
def test_a_plug_in_may_use_numpy_on_our_arrays():
    given = np.array([3.0, 1.0, 2.0]), np.arange(9.0).reshape(3, 3)
    assert Kernel(everyday_numpy)(*given) == everyday_numpy(*given)
