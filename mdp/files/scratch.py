"""Folders for unfinished work. If a process is killed, a later one removes what it left."""

import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PREFIX = ".mdp-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A folder with the rights of `parent`, or else a private one among the temporary files."""
    remove_abandoned(parent)
    folder = Path(parent or tempfile.gettempdir(), _PREFIX + secrets.token_hex(8))
    try:
        # On Windows, a file from a private folder stays private wherever it is moved.
        folder.mkdir(0o777 if parent else 0o700)
        with _lock_file(folder).open("wb", buffering=0) as lock:
            with suppress(OSError):  # some file systems have no locks
                _hold(lock)
                lock.write(b"locked")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path | None = None) -> None:
    """Remove the scratch folders that were locked by a process that has ended."""
    for folder in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or belongs to somebody else
            if _lock_file(folder).stat().st_size:
                with _lock_file(folder).open("r+b") as lock:
                    _hold(lock)
                shutil.rmtree(folder)


def _lock_file(folder: Path) -> Path:
    return folder / f"{folder.name}.lock"


def _hold(file: BinaryIO) -> None:
    """Lock a file until it is closed or the process ends. If it is locked, raise an OSError."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
