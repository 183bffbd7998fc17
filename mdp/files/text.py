"""The bytes and the text of a file, compressed or not, or of standard input."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mdp_problems.compiling.memory import require_memory

STANDARD_STREAM = Path("-")
_ENCODINGS = ["utf-8", "windows-1252"]  # in this order, unless a byte-order mark says otherwise
_SMALL = 2**23
_BYTES_PER_BYTE = 12  # memory that parsing needs for each byte of a file


@contextmanager
def _open_zip(path: Path, mode: str) -> Iterator[Any]:
    is_read = mode == "rb"
    with zipfile.ZipFile(path, "r" if is_read else "w", zipfile.ZIP_DEFLATED) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if is_read and len(names) != 1:
            raise ValueError(f"{path} must hold one file, not {len(names)}")
        with (
            archive.open(names[0])
            if is_read
            else archive.open(path.stem, "w", force_zip64=True) as file
        ):
            yield file


_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def open_bytes(path: Path, mode: str) -> Any:
    """Open a file, through gzip, bzip2, xz or zip if its name ends that way."""
    return _OPENERS.get(path.suffix.lower(), Path.open)(path, mode)


def format_suffix(path: Path) -> str:
    """The ending that names the format, such as ".csv" for `a.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_bytes(path: Path, only_start: bool = False) -> bytes:
    """Read in pieces and check the memory after each, since a compressed file hides its size."""
    try:
        is_piped = path == STANDARD_STREAM
        with io.BytesIO(sys.stdin.buffer.read()) if is_piped else open_bytes(path, "rb") as file:
            data: bytes = file.read(_SMALL)
            while not only_start and len(data) >= _SMALL and (more := file.read(len(data) // 2)):
                data += more
                require_memory(
                    _BYTES_PER_BYTE * len(data), f"the first {len(data):,} bytes of {path}"
                )
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from None
    return data


def decoded(data: bytes, name: object) -> str:
    """The bytes as text. Binary data is refused, and so is UTF-16 without a byte-order mark."""
    from bs4.dammit import UnicodeDammit

    text = str(UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) if data else ""
    if "\0" in text[:4]:
        raise ValueError(f"{name} is not text in UTF-8, Windows-1252, or UTF-16 with its mark")
    return text


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)
