"""Parquet files and folders, whole or a batch at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mdp_problems.compiling.memory import require_memory

from ..tables.frames import from_arrow, with_plain_types
from ..tables.ids import INTEGER

# Damaged pandas metadata in a file raises a KeyError or a TypeError.
ARROW_ERRORS = pa.ArrowException, OSError, KeyError, TypeError
_TABLE_FORMATS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_BUFFER_BYTES = 2**20
_COLUMN_ROWS = 2**20
_BYTES_PER_CELL = 16  # once in Arrow and once in pandas


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq") or path.is_dir()


def read_parquet(path: Path) -> pd.DataFrame:
    source = ParquetSource(path)
    require_memory(_BYTES_PER_CELL * source.rows * len(source.schema), f"reading {path} whole")
    with _reading(path):
        return from_arrow(source.dataset.to_table())


class ParquetSource:
    def __init__(self, path: Path) -> None:
        import pyarrow.dataset

        self.path = path
        for log, kind in _TABLE_FORMATS.items():
            if (path / log).is_dir():
                raise ValueError(
                    f"{path} is a {kind} table, whose files include rows that were deleted;"
                    " export its current rows as Parquet"
                )
        with _reading(path):
            self.dataset = pyarrow.dataset.dataset(path, format="parquet")
            if path.is_dir() and self.dataset.files:
                schema = _common_schema(self.dataset)
                keys = _partition_keys(self.dataset.files, schema, path)
                self.dataset = pyarrow.dataset.dataset(
                    path,
                    pa.schema([*schema, *keys], schema.metadata),
                    partitioning=pyarrow.dataset.partitioning(keys, flavor="hive"),
                )
            self.rows: int = self.dataset.count_rows()
        fields = (field for field in self.dataset.schema if not field.name.startswith("__index_"))
        self.schema = pa.schema(fields)

    def heading(self) -> pd.DataFrame:
        """The columns, without rows."""
        return from_arrow(self.empty())

    def empty(self) -> pa.Table:
        return with_plain_types(pa.Table.from_batches([], self.schema))

    def column(self, name: Any) -> Iterator[pd.Series]:
        """One whole column, a piece at a time."""
        return (from_arrow(batch)[name] for batch in self.batches(_COLUMN_ROWS, [name]))

    def batches(self, size: int, names: list[str] | None = None) -> Iterator[pa.Table]:
        """The rows in file order. Arrow's own scanner would read ahead without bound."""
        from pyarrow.dataset import get_partition_keys
        from pyarrow.parquet import ParquetFile

        schema = pa.schema(map(self.schema.field, names or self.schema.names))
        for fragment in self.dataset.get_fragments():
            in_path = get_partition_keys(fragment.partition_expression)
            with (
                _reading(self.path),
                ParquetFile(fragment.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file,
            ):
                stored = [name for name in schema.names if name in file.schema_arrow.names]
                for batch in file.iter_batches(size, columns=stored, use_threads=False):
                    columns = [
                        batch[name] if name in stored else pa.repeat(in_path.get(name), len(batch))
                        for name in schema.names
                    ]
                    yield with_plain_types(pa.table(columns, schema.names).cast(schema))


def _common_schema(dataset: Any) -> pa.Schema:
    """The columns of all files. In the first alone, one may be absent, null or too narrow."""
    fields: dict[str, pa.Field] = {}
    for fragment in dataset.get_fragments():
        for field in fragment.physical_schema:
            if (known := fields.setdefault(field.name, field)) != field:
                with suppress(pa.ArrowException):  # then later files are cast to the earlier type
                    both = [pa.schema([known]), pa.schema([field])]
                    fields[field.name] = pa.unify_schemas(both, promote_options="permissive")[0]
    return pa.schema(fields.values(), dataset.schema.metadata)


def _partition_keys(files: list[str], stored: pa.Schema, folder: Path) -> pa.Schema:
    """The columns that are only in folder names, as in `user=7`. A value like 007 stays text."""
    values: dict[str, set[str]] = {}
    for file in files:
        for part in Path(file).resolve().parent.parts[len(folder.resolve().parts) :]:
            key, is_key, value = part.partition("=")
            if is_key and key not in stored.names and value != _NO_VALUE:
                values.setdefault(key, set()).add(value)
    return pa.schema(
        (key, pa.int64() if all(re.fullmatch(INTEGER, x) for x in own) else pa.string())
        for key, own in values.items()
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    try:
        yield
    except ARROW_ERRORS as error:
        raise ValueError(f"{path} is not a Parquet file that can be read: {error}") from None
