"""The formats without a header in which recommenders and search engines keep their data."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

from ..tables.frames import as_text, matches
from ..tables.numbers import NUMBER
from .lines import filled_lines, first_lines


class _Layout(NamedTuple):
    name: str
    form: str  # how an error describes a line
    pattern: str  # matches a whole line, with a named group for each field


_ID = r"[^\s,;|]+"
_MYMEDIALITE = _Layout(
    "MyMediaLite", "user [item:score,...]", rf"(?P<user>{_ID})\s+\[(?P<pairs>(?:\S+:.*)?)\]"
)
TREC_RUN = _Layout(
    "a TREC run",
    "query Q0 document rank score name",
    rf"(?P<user>\S+)\s+Q?0\s+(?P<item>\S+)\s+(?P<rank>\d+)\s+(?P<score>{NUMBER})\s+\S+",
)
TREC_QRELS = _Layout(
    "TREC qrels",
    "query 0 document relevance",
    r"(?P<user>\S+)\s+Q?(?P<iteration>\d{1,2}(?:\.\d+)?)\s+(?P<item>\S+)\s+(?P<grade>-?\d{1,3})",
)
_RATINGS = _Layout(
    "MovieLens ratings",
    "user::item::rating::time",
    rf"(?P<user>[^:]+)::(?P<item>[^:]+)::(?P<rating>{NUMBER})::(?P<time>\d+)",
)
_FILMS = _Layout(
    "MovieLens films",
    "item::title::genres",
    r"(?P<item>\d+)::(?P<title>.*)::(?P<genres>[^:]*)",
)
_TRIPLES = _Layout(
    "triples",
    "user item score",
    rf"(?P<user>{_ID})\s*[\s,;|]\s*(?P<item>{_ID})\s*[\s,;|]\s*(?P<score>{NUMBER})",
)
_WORDS_ONLY = re.compile(r"[^\d\s\[][^\d\n\[]*\n")
_HEAD_CHARACTERS = 2**20


def read_run(text: str, name: str, has_users: bool) -> tuple[pd.DataFrame, str] | None:
    """The cells as text and the format's name, if the first lines are of one of these formats."""
    if _WORDS_ONLY.match(text):  # it has a header, so there is no need to try each format
        return None
    head = pa.array(first_lines(text[:_HEAD_CHARACTERS]), pa.large_string())
    with_users = _MYMEDIALITE, TREC_RUN, TREC_QRELS, _RATINGS, _TRIPLES
    for layout in with_users if has_users else (_FILMS,):
        fits = matches(head, layout.pattern)
        if layout is _TRIPLES:
            # All lines must fit, since a title could. Scores need decimals, or they could be ranks.
            is_found = (
                fits.all() and matches(head, r".*[\s,;|].+[\s,;|][+-]?\d*[.,]\d+(e.+)?").any()
            )
        else:
            is_found = fits[:1].any() and 2 * fits.sum() > len(fits)
        if is_found:
            fields = _fields(*filled_lines(text), layout, name)
            if layout is TREC_QRELS:
                iterations = fields.pop("iteration")
                if iterations.nunique() > 1:  # if qrels' second field varies, it may hold subtopics
                    fields["iteration"] = iterations
            return _one_pair_a_row(fields, name) if "pairs" in fields else fields, layout.name
    return None


def _fields(lines: pa.Array, numbers: Array, layout: _Layout, name: str) -> pd.DataFrame:
    fields = pc.extract_regex(lines, f"(?i)^{layout.pattern}$")
    if fields.null_count:
        line = numbers[pc.index(fields.is_null(), True).as_py()]
        raise ValueError(f"{name}, line {line}: it is not of the form `{layout.form}`")
    table: pd.DataFrame = pa.Table.from_struct_array(fields).to_pandas()
    return table.set_axis(numbers)


def _one_pair_a_row(lists: pd.DataFrame, name: str) -> pd.DataFrame:
    lists = lists[lists["pairs"] != ""]
    pairs = pc.split_pattern(as_text(lists["pairs"]), ",")
    owners = pc.list_parent_indices(pairs).to_numpy()
    pair = _MYMEDIALITE._replace(pattern=r"\s*(?P<item>.+):(?P<score>[^:]+)")
    fields = _fields(pairs.flatten(), lists.index.to_numpy()[owners], pair, name)
    fields.insert(0, "user", lists["user"].array[owners])
    return fields


def in_trec_order(run: pd.DataFrame) -> pd.DataFrame:
    """A run ranked as trec_eval ranks it: by score in single precision, and ties by document,
    the last first. Its own ranks do not count."""
    user, item, rank, score = run.columns
    keys = {
        "user": run[user].factorize()[0],
        "score": run[score].to_numpy(float).clip(-3e38, 3e38).astype(np.float32),
        "item": as_text(run[item]),
    }
    directions = [("user", "ascending"), ("score", "descending"), ("item", "descending")]
    ordered: pd.DataFrame = run.iloc[pc.sort_indices(pa.table(keys), directions).to_numpy()]
    ordered[rank] = np.arange(len(run))
    return ordered


def trec_lines(lists: pd.DataFrame) -> str:
    """A TREC run from a table that starts with user, item and rank. The scores are the negated
    ranks, since TREC's tools sort by score."""
    if lists.columns[2:3].tolist() != ["rank"]:
        raise ValueError("only re-ranked lists with a user column can be written as a TREC run")
    users, items, ranks = (as_text(lists.iloc[:, column]).to_pandas() for column in range(3))
    for ids in users, items:
        if (spaced := matches(as_text(ids), r"|.*[\pZ\p{Cc}].*")).any():
            raise ValueError(f"a TREC run cannot hold the id {ids[spaced].iloc[0]!r}")
    return "".join(users + " Q0 " + items + " " + ranks + " -" + ranks + " mdp\n")
