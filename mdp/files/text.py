"""Text files, compressed or not."""

from pathlib import Path

import charset_normalizer
import pyarrow as pa

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    with pa.input_stream(path) as stream:
        data = stream.read()
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if text is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)
