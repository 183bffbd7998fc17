"""Compiled kernels on disk: a file for each, which starts with its own checksum."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numba

_CHECKSUM_BYTES = 32


def read(name: str) -> bytes | None:
    """An entry, unless it is missing or damaged."""
    for folder in folders():
        with _if_the_disk_allows():
            stored = (folder / name).read_bytes()
            checksum, entry = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, entry):
                return entry
    return None


def write(name: str, entry: bytes) -> None:
    """Store an entry whole or not at all, in the first folder that takes it.

    Only trying tells whether one does: on Windows, `os.access` calls every folder writable. If
    none does, that only costs a later compile.
    """
    for folder in folders():
        draft = folder / f"{uuid.uuid4().hex}.tmp"
        with _if_the_disk_allows():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_checksum(name, entry) + entry)
                draft.replace(folder / name)
                return
            finally:
                draft.unlink(missing_ok=True)


def folders() -> Iterator[Path]:
    """The chosen or default folder, and the user's own for what could not be written there."""
    chosen = numba.config.CACHE_DIR
    yield Path(chosen, "mdp") if chosen else Path(__file__).with_name("__pycache__")
    from platformdirs import user_cache_path

    with suppress(RuntimeError):  # a container's user may have no home
        yield user_cache_path("mdp").expanduser() / "kernels"


@contextmanager
def _if_the_disk_allows() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:  # as the TimeoutError of a caller's signal handler has it
            raise


def _checksum(name: str, entry: bytes) -> bytes:
    return hashlib.sha256(name.encode() + entry).digest()
