"""Compiled kernels on disk: a file for each, which starts with its own checksum."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numba

_CHECKSUM_BYTES = 32


def read(name: str) -> bytes | None:
    """An entry, unless it is missing or damaged."""
    for folder in folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, entry = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, entry):
                return entry
    return None


def write(name: str, entry: bytes) -> None:
    """Store an entry whole or not at all. A full or read-only disk only costs a later compile."""
    *_, folder = folders()
    draft = folder / f"{uuid.uuid4().hex}.tmp"
    try:
        draft.write_bytes(_checksum(name, entry) + entry)
        draft.replace(folder / name)
    except OSError:
        with suppress(OSError):
            draft.unlink()


def folders() -> Iterator[Path]:
    """The chosen or default folder and, if that cannot be written, the user's own."""
    chosen = numba.config.CACHE_DIR
    folder = Path(chosen, "mdp") if chosen else Path(__file__).with_name("__pycache__")
    yield _made(folder)
    if not os.access(folder, os.W_OK):
        from platformdirs import user_cache_path

        with suppress(RuntimeError):  # a container's user may have no home
            yield _made(user_cache_path("mdp").expanduser() / "kernels")


def _made(folder: Path) -> Path:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _checksum(name: str, entry: bytes) -> bytes:
    return hashlib.sha256(name.encode() + entry).digest()
