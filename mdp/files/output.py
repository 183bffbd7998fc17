"""Writing results, whole or not at all."""

import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from ..tables.frames import from_arrow, to_arrow
from ..terminal import printable
from .delimited import delimited_lines
from .parquet import is_parquet
from .runs import trec_lines
from .scratch import scratch_folder
from .text import STANDARD_STREAM, format_suffix, open_bytes

_NOT_WRITTEN = {".xlsx", ".xls", ".ods", ".npy", ".npz", ".feather", ".arrow", ".json", ".jsonl"}
_RUN_SUFFIXES = ".trec", ".run"
_DESCRIPTORS = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


def check_destination(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse a bad output path before any work is done. The inputs need not exist yet."""
    if path == STANDARD_STREAM or (path.exists() and not path.is_dir() and not path.is_file()):
        return
    if path.is_dir():
        raise ValueError(f"the output {path} is a folder")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"the output's folder {path.parent} does not exist")
    for given in filter(None, inputs):
        is_same_file = path.exists() and given.exists() and path.samefile(given)
        if is_same_file or path.resolve() == given.resolve():
            raise ValueError(f"the output {path} is also an input, and would be lost")
        if given.resolve() in path.resolve().parents:
            raise ValueError(f"the output {path} is inside the input {given}, and would join it")


def check_table_destination(path: Path, inputs: Iterable[Path | None]) -> None:
    if (suffix := format_suffix(path)) in _NOT_WRITTEN:
        raise ValueError(f"mdp writes no {suffix} tables; use .csv, .tsv or .parquet")
    check_destination(path, inputs)


def is_trec_run(path: Path) -> bool:
    return format_suffix(path) in _RUN_SUFFIXES


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if all goes well."""
    is_device = path.exists() and not path.is_file()
    if is_device or _DESCRIPTORS.fullmatch(path.as_posix()):
        yield path
        return
    target = path.resolve()
    with scratch_folder(target.parent) as folder:
        draft = folder / path.name
        if target.exists():  # so that the draft of a private file is private too
            draft.touch(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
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
    if path is None or path == STANDARD_STREAM:
        yield _TextWriter(sys.stdout.buffer, ".csv").write
        return
    # Appending is harmless for a new draft, and respects a shell's `>>` for /dev/stdout.
    with replacing(path) as draft, open_bytes(draft, "ab") as file:
        if is_parquet(path):
            with closing(_ParquetWriter(file)) as writer:
                yield writer.write
        else:
            yield _TextWriter(file, format_suffix(path)).write


class _ParquetWriter:
    """Appends rows to a Parquet file, whose schema is that of the first rows."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.writer: Any = None

    def write(self, rows: pd.DataFrame | pa.Table) -> None:
        from pyarrow.parquet import ParquetWriter

        if isinstance(rows, pd.DataFrame):
            rows = to_arrow(rows)
        self.writer = self.writer or ParquetWriter(self.file, rows.schema)
        self.writer.write(rows)

    def close(self) -> None:
        if self.writer:
            self.writer.close()


class _TextWriter:
    def __init__(self, file: BinaryIO, suffix: str) -> None:
        self.file, self.suffix, self.is_first = file, suffix, True
        self.is_terminal = file.isatty()

    def write(self, rows: pd.DataFrame | pa.Table) -> None:
        if isinstance(rows, pa.Table):
            rows = from_arrow(rows)
        if self.suffix in _RUN_SUFFIXES:
            text = trec_lines(rows)
        else:
            text = delimited_lines(rows, "\t" if self.suffix == ".tsv" else ",", self.is_first)
        self.file.write((printable(text) if self.is_terminal else text).encode())
        self.is_first = False
