"""Matching ids between two tables.

The number 7 is the text "7", since a text file has no types. Other spellings, such as "007", "7.0"
or another letter case, are other ids. But if each table has an id that the other one has only in
another spelling, the match would be missed in silence, and that is an error.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.lists import MISSING

from .frames import as_text, is_text, matches

INTEGER = r"0|-?[1-9]\d{0,17}"  # text that becomes an int64 and back without any change
_MOST_UNKNOWN = 10**6  # no more unknown ids are remembered, so that memory stays bounded
_HASHING = Lock()
if hasattr(os, "register_at_fork"):  # a forked child must not inherit the lock while it is held
    os.register_at_fork(
        before=_HASHING.acquire, after_in_parent=_HASHING.release, after_in_child=_HASHING.release
    )


@dataclass
class Sightings:
    """What looking up ids has shown so far, perhaps in several parts of a table."""

    met: Array  # for each known id, whether it was looked up
    unknown: pd.Index  # the ids that were looked up in vain, each once

    @property
    def is_complete(self) -> bool:
        return len(self.unknown) < _MOST_UNKNOWN

    def add(self, other: Sightings) -> None:
        self.met |= other.met
        if len(other.unknown) and self.is_complete:
            both = self.unknown.append(other.unknown) if len(self.unknown) else other.unknown
            self.unknown = both.unique()


class KnownIds:
    """The distinct ids of one table, among which those of others are looked up.

    Args:
        role: "user" or "item", for errors.
        table: The table's name, for errors.
    """

    def __init__(self, role: str, table: str, ids: pd.Index) -> None:
        self.role, self.table, self.ids = role, table, ids

    @property
    def key(self) -> tuple[str, str]:
        return self.table, self.role

    def __len__(self) -> int:
        return len(self.ids)

    def match(self, ids: pd.Series, table: str, required: bool = True) -> Array:
        """Each id's position or `MISSING`. A match that `check` refuses is an error."""
        positions = self.locate(ids)
        self.check(self.sightings(ids, positions), table, required)
        return positions

    def locate(self, ids: pd.Series) -> Array:
        """Each id's position or `MISSING`, unchecked. Pass the `sightings` to `check` later."""
        positions: Array
        if ids.dtype.kind in "iu" and self.ids.dtype.kind in "iu":
            positions = _find(self.ids, pd.Index(ids))
        elif ids.dtype.kind == "i":
            integers, their_positions = self._integers
            positions = their_positions[_find(integers, pd.Index(ids))]
        elif isinstance(ids.dtype, pd.StringDtype) and len(ids) >= len(self):
            # Arrow makes no Python object for each text, but hashes the known ones on every call.
            found = pc.index_in(as_text(ids), self._texts)
            positions = found.fill_null(MISSING).to_numpy().astype(np.int64)
        else:
            codes, distinct = numbered(ids)
            texts, their_positions = self._distinct_texts
            spelt = distinct if is_text(distinct) else _index_of(_id_texts(distinct))
            positions = their_positions[_find(texts, spelt)][codes]
        return positions

    def sightings(self, ids: pd.Series, positions: Array) -> Sightings:
        met = np.zeros(len(self) + 1, bool)  # the last is for MISSING
        met[positions] = True
        unknown = numbered(ids[positions == MISSING])[1] if met[-1] else self.ids[:0]
        return Sightings(met[:-1], unknown)

    def check(self, seen: Sightings, table: str, required: bool = True) -> None:
        """Refuse ids that differ only in spelling, and no match at all if one is `required`."""
        if not len(seen.unknown) or not len(self):
            return
        if not seen.met.all() and not seen.unknown.dtype.kind == self.ids.dtype.kind == "i":
            self._refuse_other_spellings(seen, table)
        if seen.met.any():
            return
        theirs, ours = (matches(_id_texts(x[:1000]), r"-?\d+") for x in (seen.unknown, self.ids))
        if required or (theirs.all() and not ours.any()) or (ours.all() and not theirs.any()):
            raise ValueError(
                f"no {self.role} of {table} is in {self.table}:"
                f" the ids given are {_described(seen.unknown)},"
                f" and those in {self.table} are {_described(self.ids)}"
            )

    def _refuse_other_spellings(self, seen: Sightings, table: str) -> None:
        unmet, keeps_case = np.flatnonzero(~seen.met), _are_codes(self._texts)
        for name, texts in (table, _id_texts(seen.unknown)), (self.table, self._texts.take(unmet)):
            if (is_rounded := matches(texts, r"\d[.,]\d+e\+\d+")).any():
                raise ValueError(
                    f"the {self.role} {texts[int(is_rounded.argmax())].as_py()!r} of {name} has no"
                    " match, and looks like an id that a spreadsheet has rounded; save ids as text"
                )
        twins = pc.index_in(
            _loosely(_id_texts(seen.unknown), keeps_case),
            _loosely(self._texts.take(unmet), keeps_case),
        )
        if twins.null_count < len(twins):
            first = pc.index(twins.is_valid(), True).as_py()
            theirs, ours = seen.unknown[[first]], self.ids[[unmet[twins[first].as_py()]]]
            raise self._misspelt(theirs.tolist()[0], ours.tolist()[0], table)

    def refuse_twins(self, unknown: pd.Index, table: str) -> None:
        """Refuse an unknown id that is a known one respelt. Repeated calls are quick."""
        known, keeps_case = self._loose
        twins = known.locate(_loosely(_id_texts(unknown), keeps_case).to_pandas())
        for first in (twins != MISSING).nonzero()[0]:
            theirs, ours = unknown[[first]], self.ids[[twins[first]]]
            raise self._misspelt(theirs.tolist()[0], ours.tolist()[0], table)

    def _misspelt(self, theirs: Any, ours: Any, table: str) -> ValueError:
        return ValueError(
            f"the {self.role} {theirs!a} of {table} is spelt {ours!a} in {self.table}, so they"
            " would not match; write the ids alike in both"
        )

    @cached_property
    def _loose(self) -> tuple[KnownIds, bool]:
        """The ids as `_loosely` spells them, and whether that keeps their letter case."""
        if self.ids.dtype.kind in "iu":
            return self, False
        keeps_case = _are_codes(self._texts)
        texts = _index_of(_loosely(self._texts, keeps_case))
        return KnownIds(self.role, self.table, texts), keeps_case

    @cached_property
    def _texts(self) -> pa.Array:
        return _id_texts(self.ids)

    @cached_property
    def _distinct_texts(self) -> tuple[pd.Index, Array]:
        texts = self.ids if is_text(self.ids) else _index_of(self._texts)
        return _lookup(texts, np.arange(len(self)))

    @cached_property
    def _integers(self) -> tuple[pd.Index, Array]:
        positions = np.flatnonzero(matches(self._texts, r"0|-?[1-9]\d{0,18}"))
        numbers = self._texts.take(positions).cast(pa.decimal128(38))
        fits = np.asarray(pc.less(pc.abs(numbers), pa.scalar(2**63, pa.decimal128(38))), bool)
        return _lookup(_index_of(numbers.filter(fits).cast(pa.int64())), positions[fits])


def numbered(ids: pd.Series) -> tuple[Array, pd.Index]:
    """Each id's position among the distinct ids, and the distinct ids."""
    codes, distinct = ids.factorize(use_na_sentinel=False)
    return codes, pd.Index(np.asarray(distinct) if ids.dtype == "category" else distinct)


def ids_like(ids: pd.Index, column: pd.Series, table: str) -> pd.Series:
    """The ids of some table as numbers or as text, whichever a column of the candidates has."""
    kind = (
        column.dtype.categories.dtype
        if isinstance(column.dtype, pd.CategoricalDtype)
        else column.dtype
    )
    texts = _id_texts(ids)
    if kind.kind not in "iuf":
        return pd.Series(texts.to_pylist() if is_text(column) else ids, dtype=kind)
    if ids.dtype.kind not in "iuf" and not (is_whole := matches(texts, r"0|-?[1-9]\d*")).all():
        raise ValueError(
            f"{table} has the item {ids[int(is_whole.argmin())]!r}, but the candidates' are numbers"
        )
    numbers = pd.Series(pd.to_numeric(texts.to_pylist()))
    with suppress(TypeError, OverflowError):
        if ((narrowed := numbers.astype(kind)) == numbers).all():
            return narrowed
    return numbers


def refuse_rounded(ids: pd.Series, where: Callable[[int], str]) -> None:
    """Refuse ids that were in a spreadsheet as numbers of more than its 15 digits."""
    texts = as_text(ids)
    if not pc.any(pc.match_substring(texts, "+")).as_py():  # far quicker than the pattern
        return
    if (is_rounded := matches(texts, r"\d[.,]\d+e\+(?:1[5-9]|[2-9]\d)")).any():
        row = int(is_rounded.argmax())
        raise ValueError(
            f"{where(row)}: the id {texts[row].as_py()} is a number of over 15 digits, which"
            " spreadsheets round; save ids as text"
        )


def twins_among(ids: pd.Series) -> list[str]:
    """Two ids of one table that differ only in letter case, padding or Unicode's form, if any."""
    if not is_text(ids) or matches(as_text(ids.iloc[:1000]), r"\d+").all():
        return []
    texts = as_text(ids).unique().drop_null()
    keys = _index_of(_folded(texts, _are_codes(texts)))
    repeated = keys[keys.duplicated()]
    return list(texts.filter(keys == repeated[0])[:2].to_pylist()) if len(repeated) else []


def _find(known: pd.Index, wanted: pd.Index) -> Array:
    """Look up under a lock, or a thread could see an index's lazy hash table half filled."""
    with _HASHING:
        return known.get_indexer(wanted)


def _lookup(keys: pd.Index, positions: Array) -> tuple[pd.Index, Array]:
    """The distinct keys and their positions. `MISSING` comes last, where -1 will find it."""
    if not keys.is_unique:  # a column of objects can have both 7 and "7"
        keys, positions = keys.unique(), positions[~keys.duplicated()]
    return keys, np.append(positions, MISSING)


def _index_of(values: pa.Array) -> pd.Index:
    index: pd.Index = pd.Index(values.to_pandas())
    return index


def _id_texts(ids: pd.Index) -> pa.Array:
    """The ids as text. 7.0 becomes "7", since pandas makes floats of integers with a gap."""
    if ids.dtype.kind == "f":
        values = np.asarray(ids.dropna())
        if (rounded := np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise ValueError(
                f"the id {values[rounded][0]:.0f} is a {values.dtype}, which has lost its last"
                " digits; read such ids as integers or as text"
            )
        return pc.replace_substring_regex(as_text(ids.astype(float)), r"\.0$", "")
    return as_text(ids)


def _are_codes(texts: pa.Array) -> bool:
    """Whether some ids are like "aB3xZ", in which letter case matters."""
    return bool(pc.any(pc.match_substring_regex(texts, "[a-z][A-Z]")).as_py())


def _folded(texts: pa.Array, keeps_case: bool) -> pa.Array:
    texts = pc.utf8_trim(pc.utf8_normalize(texts, "NFKD"), " \t\r\n'\"\0\u200b\ufeff")
    return texts if keeps_case else pc.utf8_lower(texts)


def _loosely(texts: pa.Array, keeps_case: bool) -> pa.Array:
    """The ids without padding, quotes, leading zeros, thousands marks or a final ".0"."""
    grouped = r"(\d)[, ](\d{3})(?:[, ](\d{3}))?"
    texts = pc.replace_substring_regex(_folded(texts, keeps_case), grouped, r"\1\2\3")
    return pc.replace_substring_regex(texts, r"^\+?0*(\d+)(?:[.,]0*)?$", r"\1")


def _described(ids: pd.Index) -> str:
    return f"{'str' if is_text(ids) else ids.dtype}, such as {ids[:3].tolist()}"
