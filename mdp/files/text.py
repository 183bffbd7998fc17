"""Text files, compressed or not."""

import lzma
import zipfile
import zlib
from pathlib import Path

import charset_normalizer
from pandas.io.common import get_handle  # type: ignore[import-not-found]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            data = file.handle.read()
    except (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from None
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if text is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)
