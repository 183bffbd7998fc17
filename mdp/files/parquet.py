"""Parquet files and folders, whole or a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mdp_problems.compiling.memory import require_memory

_BUFFER_BYTES = 2**20
_BYTES_PER_CELL = 16  # once in Arrow and once in pandas


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq") or path.is_dir()


def read_parquet(path: Path) -> pd.DataFrame:
    source = ParquetSource(path)
    require_memory(_BYTES_PER_CELL * source.rows * len(source.schema), f"reading {path} whole")
    with _reading(path):
        table: pd.DataFrame = source.dataset.to_table().to_pandas(integer_object_nulls=True)
    return table


class ParquetSource:
    def __init__(self, path: Path) -> None:
        import pyarrow.dataset

        self.path = path
        with _reading(path):
            self.dataset = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
            self.rows: int = self.dataset.count_rows()
        fields = (field for field in self.dataset.schema if not field.name.startswith("__index_"))
        self.schema = pa.schema(fields)

    def heading(self) -> pd.DataFrame:
        """The columns, without rows."""
        heading: pd.DataFrame = self.schema.empty_table().to_pandas()
        return heading

    def batches(self, size: int, names: list[str] | None = None) -> Iterator[pa.Table]:
        """In file order. Arrow's own scanner would read ahead without bound."""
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
                    yield pa.table(columns, schema.names).cast(schema)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is not a Parquet file that can be read: {error}") from None
