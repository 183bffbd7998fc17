"""Tables of pandas, Polars and Arrow: taking them in, and giving results of the same kind."""

import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

Frame = Any  # a table of pandas, Polars or Arrow


def is_frame(given: object) -> bool:
    return isinstance(given, pd.DataFrame) or _is_dask(given) or _wrapped(given) is not None


def as_frame(name: str, given: Frame) -> pd.DataFrame:
    """A pandas DataFrame, with the named levels of its index as columns."""
    if _is_dask(given):
        given = collected(given)
    if not isinstance(given, pd.DataFrame):
        if (wrapped := _wrapped(given)) is None:
            kind = type(given).__name__
            raise ValueError(
                f"{name} must be a pandas DataFrame, or a Polars or Arrow table, not a {kind}"
            )
        given = from_arrow(wrapped.to_arrow())
    frame: pd.DataFrame = given
    if not frame.columns.is_unique:
        raise ValueError(f"{name} has columns of the same name: {list(frame.columns)}")
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    return frame.reset_index(levels) if levels else frame


def collected(given: Frame) -> Frame:
    """Compute a lazy table. Do so only once, since its rows may come in another order each time."""
    if _is_dask(given):
        return given.compute()
    return given if (wrapped := _wrapped(given)) is None else wrapped.to_native()


def like(given: Frame, result: pd.DataFrame) -> Frame:
    """The result as the kind of table that was given. A named index becomes a column."""
    if (wrapped := _wrapped(given)) is None:
        return result
    import narwhals

    return narwhals.from_arrow(to_arrow(result), backend=wrapped.implementation).to_native()


def rows_like(given: Frame, rows: Array, layout: dict[Any, Any]) -> Frame:
    """Some rows of a Polars or Arrow table, in its own types.

    Args:
        layout: For each column of the result, the name of its source or its values.
    """
    import narwhals

    taken = _wrapped(given)[rows]
    columns = [
        narwhals.new_series(name, source, backend=taken.implementation)
        if isinstance(source, np.ndarray)
        else taken[source].alias(name)
        for name, source in layout.items()
    ]
    return taken.select(columns).to_native()


def with_column(given: Frame, name: str, values: Array) -> Frame:
    if (wrapped := _wrapped(given)) is None:
        return given.assign(**{name: values})
    import narwhals

    column = narwhals.new_series(name, values, backend=wrapped.implementation)
    return wrapped.with_columns(column).to_native()


def through_arrow(given: Frame, change: Callable[[pa.Table], pa.Table]) -> Frame:
    """Apply a function of Arrow tables to a Polars or Arrow table, and return the same kind."""
    import narwhals

    wrapped = _wrapped(given)
    changed = change(wrapped.to_arrow())
    return narwhals.from_arrow(changed, backend=wrapped.implementation).to_native()


def from_arrow(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = with_plain_types(table).to_pandas(integer_object_nulls=True)
    return frame


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(as_frame("the result", frame), preserve_index=False)


def with_plain_types(table: pa.Table) -> pa.Table:
    """Replace the types that few of Arrow's functions take. UUIDs become text."""
    table = _without_views(table)
    for position, field in enumerate(table.schema):
        if isinstance(field.type, pa.UuidType):
            stored = table[position].combine_chunks().storage.dictionary_encode()
            texts = [str(uuid.UUID(bytes=value)) for value in stored.dictionary.to_pylist()]
            column = pa.array(texts, pa.large_string()).take(stored.indices)
            table = table.set_column(position, field.name, column)
    return table


def _without_views(table: pa.Table) -> pa.Table:
    for position, field in enumerate(table.schema):
        if (kind := _plain_type(field.type)) != field.type:
            table = table.set_column(position, field.name, table[position].cast(kind))
    return table


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """The type with Polars' string views and unsigned dictionary codes replaced, at any depth."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_dictionary(kind):
        codes = pa.int64() if pa.types.is_unsigned_integer(kind.index_type) else kind.index_type
        return pa.dictionary(codes, _plain_type(kind.value_type), kind.ordered)
    fields = [kind.field(position) for position in range(kind.num_fields)]
    plain = [field.with_type(_plain_type(field.type)) for field in fields]
    if plain == fields:
        return kind
    if pa.types.is_map(kind):
        return pa.map_(*plain[0].type)
    return pa.struct(plain) if pa.types.is_struct(kind) else pa.large_list(plain[0])


def is_text(cells: pd.Series | pd.Index) -> bool:
    """Whether the cells are strings, be they stored as `str`, as `object` or as categories."""
    values = cells.dtype.categories if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    return pd.api.types.infer_dtype(values, skipna=True) == "string"


def as_text(cells: pd.Series | pd.Index) -> pa.Array:
    """Any cells as Arrow's text, in which a missing one stays missing."""
    if cells.dtype.kind not in "iu" and not is_text(cells):
        cells = cells.astype(str)
    texts = pa.array(cells, from_pandas=True).cast(pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def matches(texts: pa.Array, pattern: str) -> Array:
    """Flags for the texts that are the pattern from end to end, in any letter case."""
    found = pc.match_substring_regex(texts, f"(?is)^(?:{pattern})$").fill_null(False)
    return np.asarray(found, bool)


def _is_dask(given: object) -> bool:
    return hasattr(type(given), "npartitions") and getattr(given, "ndim", None) == 2


def _wrapped(given: object) -> Any:
    """Narwhals' view of a table that is not pandas', or None."""
    if isinstance(given, pd.DataFrame) or not hasattr(type(given), "schema"):
        return None
    import narwhals

    if isinstance(given, pa.Table):
        given = _without_views(given)
    wrapped = narwhals.from_native(given, pass_through=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        return wrapped.collect()
    return wrapped if isinstance(wrapped, narwhals.DataFrame) else None
