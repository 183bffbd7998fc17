"""A comparison's finished runs, each saved as it ends."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

_FORMAT = 2


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.has_format_1 = bool(database.execute("SELECT 1 FROM runs WHERE format = 1").fetchone())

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
    # SQLite may take a relative name that starts with "file:" for a URI.
    name = ":memory:" if path is None or path == ":memory:" else Path(path).absolute()
    try:
        with closing(sqlite3.connect(name)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, format, record)"
            )
            if database.execute("SELECT 1 FROM runs WHERE format > ?", [_FORMAT]).fetchone():
                raise ValueError(f"the store {path} was written by a newer mdp")
            yield Store(database)
    except sqlite3.Error as error:
        raise ValueError(f"cannot use the store {path}: {error}") from None


def load_runs(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Every run in a store of `compare`, of any budget and format, as it was saved.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> _ = mdp.compare([problem], ["tabu"], seeds=1, iterations=10, store="runs.db")
        >>> mdp.load_runs("runs.db")[["solver", "value", "selected"]].values.tolist()
        [['tabu', 9.0, [1, 2]]]
    """
    if not Path(path).is_file():
        raise ValueError(f"there is no store {path}")
    with open_store(path) as store:
        rows = store.database.execute("SELECT format, record FROM runs ORDER BY rowid")
        # In format 1, every problem was maximised.
        return pd.DataFrame(
            [
                json.loads(record) | ({"lower_is_better": False} if version == 1 else {})
                for version, record in rows
            ]
        )
