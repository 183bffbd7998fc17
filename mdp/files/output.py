"""Writing results, whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from .parquet import is_parquet
from .runs import trec_lines

# What a spreadsheet would run. Plain ids such as "-a1" and "@ann" call nothing and stay as given.
_FORMULA = r"(?s)^(\s*(?:=|[+\-@].*[(|!*/^&=+$]))"
_NOT_WRITTEN = {".xlsx", ".xls", ".ods", ".npy", ".npz", ".feather", ".jsonl"}
_NUMBER = r"[+-]?[\d.,]+([eE][+-]?\d+)?"


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Fail before the work is done, not after."""
    if path.is_dir():
        raise ValueError(f"the output {path} is a folder")
    if path.suffix.lower() in _NOT_WRITTEN:
        raise ValueError(f"mdp writes no {path.suffix} files; use .csv, .tsv or .parquet")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"the output's folder {path.parent} does not exist")
    for given in filter(Path.exists, inputs):
        if path.is_file() and (path.samefile(given) or given.resolve() in path.resolve().parents):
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
    with table_writer(path) as write:
        write(table)


@contextmanager
def table_writer(path: Path | None) -> Iterator[Callable[[pd.DataFrame | pa.Table], None]]:
    """Yield a function that appends rows: to Parquet, TSV, a TREC run or CSV by the name's ending,
    or as CSV to standard output."""
    with ExitStack() as stack:
        suffixes, file = [], sys.stdout.buffer
        if path is not None:
            suffixes, draft = (
                [x.lower() for x in path.suffixes],
                stack.enter_context(replacing(path)),
            )
            file = stack.enter_context(
                get_handle(draft, "wb", compression="infer", is_text=False)
            ).handle
        parquet, is_first = None, True

        def write_parquet(rows: pd.DataFrame | pa.Table) -> None:
            from pyarrow.parquet import ParquetWriter

            nonlocal parquet
            table = rows if isinstance(rows, pa.Table) else pa.Table.from_pandas(rows, None, False)
            parquet = parquet or stack.enter_context(ParquetWriter(file, table.schema))
            parquet.write(table)

        def write_text(rows: pd.DataFrame | pa.Table) -> None:
            nonlocal is_first
            table = (
                rows.to_pandas(integer_object_nulls=True) if isinstance(rows, pa.Table) else rows
            )
            if {".trec", ".run"}.intersection(suffixes):
                text = trec_lines(table)
            else:
                sep = "\t" if ".tsv" in suffixes else ","
                text = _inert(table).to_csv(
                    index=False, header=is_first, sep=sep, lineterminator="\n"
                )
            file.write(text.encode())
            is_first = False

        yield write_parquet if path and is_parquet(path) else write_text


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
