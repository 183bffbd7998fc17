"""A comparison's finished runs, each saved as it ends."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

_FORMAT = 1


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def get(self, key: str) -> dict[str, Any] | None:
        row = self.database.execute("SELECT record FROM runs WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, record: dict[str, Any]) -> None:
        with self.database:
            self.database.execute(
                "REPLACE INTO runs VALUES (?, ?, ?)", [key, _FORMAT, json.dumps(record)]
            )


@contextmanager
def open_store(path: str | os.PathLike[str] | None) -> Iterator[Store]:
    """An SQLite file, or without a path one in memory."""
    try:
        with closing(sqlite3.connect(":memory:" if path is None else path)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, format, record)"
            )
            if database.execute("SELECT 1 FROM runs WHERE format > ?", [_FORMAT]).fetchone():
                raise ValueError(f"the store {path} was written by a newer mdp")
            yield Store(database)
    except sqlite3.Error as error:
        raise ValueError(f"cannot use the store {path}: {error}") from None
