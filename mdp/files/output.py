"""Writing results, whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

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
    if path is None:
        yield _TextWriter(sys.stdout.buffer, ".csv").write
        return
    with (
        replacing(path) as draft,
        get_handle(draft, "wb", compression="infer", is_text=False) as file,
    ):
        if is_parquet(path):
            with closing(_ParquetWriter(file.handle)) as writer:
                yield writer.write
        else:
            plain = path.with_suffix("") if file.compression["method"] else path
            yield _TextWriter(file.handle, plain.suffix.lower()).write


class _ParquetWriter:
    """The first rows give the schema."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.writer: Any = None

    def write(self, rows: pd.DataFrame | pa.Table) -> None:
        from pyarrow.parquet import ParquetWriter

        if isinstance(rows, pd.DataFrame):
            rows = pa.Table.from_pandas(rows, preserve_index=False)
        self.writer = self.writer or ParquetWriter(self.file, rows.schema)
        self.writer.write(rows)

    def close(self) -> None:
        if self.writer:
            self.writer.close()


class _TextWriter:
    def __init__(self, file: BinaryIO, suffix: str) -> None:
        self.file, self.suffix, self.is_first = file, suffix, True

    def write(self, rows: pd.DataFrame | pa.Table) -> None:
        if isinstance(rows, pa.Table):
            rows = rows.to_pandas(integer_object_nulls=True)
        if self.suffix in (".trec", ".run"):
            text = trec_lines(rows)
        else:
            layout: Any = {"sep": "\t" if self.suffix == ".tsv" else ",", "lineterminator": "\n"}
            text = _inert(rows).to_csv(index=False, header=self.is_first, **layout)
        self.file.write(text.encode())
        self.is_first = False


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
