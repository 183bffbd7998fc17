"""Tables from JSON text, and from the bytes of a Feather or Parquet file."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from ..tables.frames import from_arrow
from .parquet import ARROW_ERRORS


def json_table(text: str, name: str) -> pd.DataFrame:
    """Read a list of records or of rows, an object of columns, or a record on each line."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise ValueError(f"{name} is not JSON: {error}") from None
        content = [
            _record(line, name, number)
            for number, line in enumerate(text.split("\n"), 1)
            if line.strip()
        ]
    columns = None
    if isinstance(content, dict):
        if isinstance(content.get("data"), list) and ("columns" in content or len(content) == 1):
            content, columns = content["data"], content.get("columns")
        elif not all(isinstance(value, list | dict) for value in content.values()):
            content = [content]
    try:  # as objects first, or else a gap would turn long integer ids into floats
        return pd.DataFrame(content, columns=columns, dtype=object).infer_objects()
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{name} is JSON, but not a table: {error}") from None


def _record(line: str, name: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{name}, line {number}: it is not JSON: {error.msg}") from None


def arrow_table(data: bytes, name: str) -> pd.DataFrame:
    """Read the bytes of a Feather or Parquet file."""
    from pyarrow import parquet

    file = pa.BufferReader(data)
    try:
        is_parquet = data.startswith(b"PAR1")
        return from_arrow(
            parquet.read_table(file) if is_parquet else pa.ipc.open_file(file).read_all()
        )
    except ARROW_ERRORS as error:
        raise ValueError(
            f"{name} is not a Feather or Parquet file that can be read: {error}"
        ) from None
