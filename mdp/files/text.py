"""Text files, compressed or not."""

import gzip
import lzma
import zipfile
import zlib
from pathlib import Path

import charset_normalizer
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from mdp_problems.compiling.memory import require_memory

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SMALL = 2**23
_BYTES_PER_BYTE = 12  # while the text is parsed


def read_text(path: Path) -> str:
    """In growing pieces, since a compressed file does not tell how large it is."""
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            data = file.handle.read(_SMALL)
            while len(data) >= _SMALL and (more := file.handle.read(len(data) // 2)):
                data += more
                require_memory(
                    _BYTES_PER_BYTE * len(data), f"the first {len(data):,} bytes of {path}"
                )
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from None
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if text is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)
