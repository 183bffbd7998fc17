"""The formats without a header in which recommenders and search engines write their lists."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..tables.columns import NAMES
from .numbers import parse_numbers

_NUMBER = r"[+-]?(?:[\d.,]+(?:e[+-]?\d+)?|inf(?:inity)?|nan)"
_FRACTION = r"[+-]?\d*[.,]\d+(?:e[+-]?\d+)?"
_ID = r"[^\s,;|]+"
# The pattern of a line, and its name for errors.
_MYMEDIALITE = r"(?P<user>[^\s,;|]+)\s+\[(?P<pairs>(?:\S+:.*)?)\]", "`user [item:score,...]`"
_TREC_RUN = (
    rf"(?P<user>\S+)\s+Q?0\s+(?P<item>\S+)\s+(?P<rank>\d+)\s+(?P<score>{_NUMBER})\s+\S+",
    "`query Q0 document rank score name`",
)
_TREC_QRELS = (
    r"(?P<user>\S+)\s+Q?0\s+(?P<item>\S+)\s+(?P<rating>-?\d+)",
    "`query 0 document relevance`",
)
_TRIPLES = (
    rf"(?P<user>{_ID})\s*[\s,;|]\s*(?P<item>{_ID})\s*[\s,;|]\s*(?P<score>{_NUMBER})",
    "`user item score`",
)
_ARRAYS = {
    "ids": ("ids", "indices", "labels", "neighbors", "i", "arr_0"),
    "scores": (*NAMES["score"], "scores", "arr_1"),
    "distances": ("distances", "d"),
    "users": ("users", "user_ids", "userids"),
    "items": ("items", "item_ids", "itemids"),
}


def read_run(text: str, head: list[str], path: Path) -> pd.DataFrame | None:
    """The table, if the lines in `head` are of one of these formats."""
    head = [line.strip() for line in head if line.strip()]
    for layout in _MYMEDIALITE, _TREC_RUN, _TREC_QRELS, _TRIPLES:
        matches = [re.fullmatch(layout[0], line, re.IGNORECASE) for line in head]
        if layout is _TRIPLES:
            # A title could look like one, and whole numbers in a third column could be ranks.
            scores = (match["score"] for match in matches if match)
            fits = all(matches) and any(re.fullmatch(_FRACTION, x, re.I) for x in scores)
        else:
            fits = 2 * sum(map(bool, matches)) > len(matches) and matches[0] is not None
        if fits:
            lines = pd.Series(["", *text.splitlines()], dtype="str").str.strip()
            return _table(_fields(lines[lines != ""], *layout, path), path)
    return None


def _fields(lines: "pd.Series[str]", pattern: str, form: str, path: Path) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.compute as pc

    fields = pc.extract_regex(pa.chunked_array(pa.array(lines)), f"(?i)^{pattern}$")
    if fields.null_count:
        line = lines.index[pc.index(fields.is_null(), True).as_py()]
        raise ValueError(f"{path}, line {line}: it is not of the form {form}")
    table: pd.DataFrame = pa.Table.from_struct_array(fields).to_pandas()
    return table.set_axis(lines.index)


def _table(fields: pd.DataFrame, path: Path) -> pd.DataFrame:
    if "pairs" in fields:
        pairs = fields["pairs"][fields["pairs"] != ""].str.split(",").explode().astype("str")
        split = _fields(pairs.str.strip(), "(?P<item>.+):(?P<score>[^:]+)", _MYMEDIALITE[1], path)
        fields = split.assign(user=fields["user"][split.index].array)[["user", "item", "score"]]
    for name in fields.columns[2:]:
        numbers = parse_numbers(fields[name], " ", str(path))
        fields[name] = numbers.array if name == "score" else numbers.astype("int64").array
    return fields[fields["rating"] > 0] if "rating" in fields else fields


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz")


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arguments of `from_arrays` in an npz file, or the ids in an npy file."""
    with path.open("rb") as file:
        try:
            loaded = np.load(file)
            stored = {"ids": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except Exception as error:  # a damaged archive can raise nearly anything
            raise ValueError(f"{path} is not a file of NumPy arrays: {error}") from None
    roles = {key: role for role, keys in _ARRAYS.items() for key in keys}
    arrays = {roles[key.lower()]: array for key, array in stored.items() if key.lower() in roles}
    if "ids" not in arrays:
        raise ValueError(f"{path} has no array 'ids'; its arrays are {list(stored)}")
    return arrays


def trec_lines(lists: pd.DataFrame) -> str:
    """From a table that starts with user, item and rank. Scores follow the ranks, since TREC's
    tools sort by score."""
    if lists.columns[2:3].tolist() != ["rank"]:
        raise ValueError("only re-ranked lists can be written as a TREC run")
    users, items, ranks = (lists.iloc[:, column].astype("str") for column in range(3))
    for ids in users, items:
        if (spaced := ids.str.contains(r"\s|^$")).any():
            raise ValueError(f"a TREC run cannot hold the id {ids[spaced].iloc[0]!r}")
    return "".join(users + " Q0 " + items + " " + ranks + " -" + ranks + " mdp\n")
