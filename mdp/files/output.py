"""Writing results, whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .tables import is_parquet

# What a spreadsheet would run. Plain ids such as "-a1" and "@ann" call nothing and stay as given.
_FORMULA = r"(?s)^(\s*(?:=|[+\-@].*[(|!*/^&=+$]))"
_NUMBER = r"[+-]?[\d.,]+([eE][+-]?\d+)?"


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Fail before the work is done, not after."""
    if path.is_dir():
        raise ValueError(f"the output {path} is a folder")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"the output's folder {path.parent} does not exist")
    if path.is_file() and any(given.exists() and path.samefile(given) for given in inputs):
        raise ValueError(f"the output {path} is also an input, and would be lost")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if all goes well."""
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".mdp-", dir=target.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_table(table: pd.DataFrame, path: Path | None) -> None:
    """As Parquet, TSV or CSV by the name's ending, or as CSV to standard output."""
    if path is None:
        _inert(table).to_csv(sys.stdout.buffer, index=False, lineterminator="\n")
        return
    with replacing(path) as draft:
        if is_parquet(path):
            table.to_parquet(draft, index=False)
        else:
            _inert(table).to_csv(draft, index=False, sep="\t" if ".tsv" in path.suffixes else ",")


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""

    def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
        if cells.dtype.kind != "O":
            return cells
        texts = cells.astype("str")
        is_formula = texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER)
        return texts.mask(is_formula, "'" + texts)

    names = as_text(pd.Series(table.columns))
    return pd.concat([as_text(cells) for _, cells in table.items()], axis=1).set_axis(names, axis=1)
