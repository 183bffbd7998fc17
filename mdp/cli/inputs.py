"""The files of one command: reading each by role, and saying what was read."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..files.arrays import is_array_file, read_array
from ..files.points import read_point_table
from ..files.runs import TREC_QRELS, TREC_RUN, in_trec_order
from ..files.tables import Roles, read_table
from ..files.text import STANDARD_STREAM
from ..tables.columns import Renamed, Table, as_amounts, check_roles, matching
from ..tables.ids import KnownIds, twins_among
from ..tables.points import PointFormat, points_in
from .messages import described, say, typed
from .options import ReadingArgs, assignments


class Inputs:
    """A command's input files, by the names of their arguments. The first is the main one.

    Attributes:
        renamed: The `columns=` under which all the tables that are read have their roles.
        further_columns: The columns that a blend, a constraint or an exposure names.
        summed: The further columns that hold numbers.
    """

    further_columns: Sequence[str] = ()
    summed: Sequence[str] = ()

    def __init__(self, reading: ReadingArgs, **paths: Path | None) -> None:
        self.paths = {argument: path for argument, path in paths.items() if path}
        if list(self.paths.values()).count(STANDARD_STREAM) > 1:
            raise ValueError("only one file can be standard input")
        self._named = self._names_by_file(reading.column)
        self.renamed = next(iter(self._named.values()))
        self._sought, self._found = set[str](), set[str]()  # roles that --column names
        self._quiet, self._lines = reading.quiet, list[str]()

    def _names_by_file(self, column: list[str] | None) -> dict[str, Renamed]:
        for_all: dict[str, str] = {}
        for_one: dict[str, dict[str, str]] = {argument: {} for argument in self.paths}
        for key, name in assignments("--column", column).items():
            file, _, role = key.rpartition(":")
            meant = [x for x, path in self.paths.items() if file in (x, str(path), path.name)]
            if file and not meant:
                raise ValueError(f"--column names the file {file!r}, none of {list(self.paths)}")
            for names in [for_one[argument] for argument in meant] if file else [for_all]:
                names[role] = typed(name)
        return {  # we write the prices ourselves, under our own names
            argument: check_roles(own if argument == "prices" else for_all | own)
            for argument, own in for_one.items()
        }

    def table(self, argument: str, roles: Roles, optional: Roles = ()) -> pd.DataFrame:
        named = self._named[argument]
        source, found = read_table(self.paths[argument], roles, named, optional)
        frame = source.frame
        for name in self.summed if source.separator and argument in ("candidates", "items") else ():
            for column in matching(frame.columns, "", {"": name}):
                where = partial(source.where, column)
                frame[column] = as_amounts(frame[column], where, source.separator)
        self._sought |= {role for role in named if role in optional}
        if source.layout == TREC_QRELS.name and "grade" not in found:
            frame = frame[frame.iloc[:, 2].astype(int) > 0]
        elif source.layout == TREC_RUN.name and argument in ("lists", "before"):
            frame = in_trec_order(frame)
        title = f"{source.name} ({source.layout})" if source.layout else source.name
        self.note(title, len(frame), found, frame)
        for role in "user", "item":
            if role in found and (twins := twins_among(frame[found[role]])):
                message = f"in {source.name}, {twins[0]!a} and {twins[1]!a} count as two {role}s"
                warnings.warn(message, stacklevel=1)
        differing = [role for role in found if named.get(role) != self.renamed.get(role)]
        for role in differing:
            frame = frame.copy(deep=False)
            frame[self.renamed.get(role, role)] = frame[found[role]]
        return frame

    def pairs(self, argument: str, *optional: str) -> pd.DataFrame | None:
        """A table of users and items, or None if that file was not given."""
        return self.table(argument, ("user", "item"), optional) if argument in self.paths else None

    def items(self, roles: Roles = ("item",)) -> tuple[pd.DataFrame, Any]:
        """The items table, and the `vectors=` that goes with it."""
        if is_array_file(self.paths["items"]):
            array = self.array("items")
            return pd.DataFrame({self.renamed.get("item", "item"): np.arange(len(array))}), array
        optional = [role for role in ("categories", "vector") if role not in roles]
        items = self.table("items", roles, optional)
        return items, self.vectors(items)

    def vectors(self, items: pd.DataFrame) -> Any:
        """What `--vectors` gives: a column's name, or an array with a row for each item."""
        if (path := self.paths.get("vectors")) is None:
            return None
        table = Table("items", items, self.renamed)
        if not path.exists() and path != STANDARD_STREAM and not path.suffix:
            self._lines.append(f"vectors in the column {path}")
            return str(table.named(typed(str(path))).name)
        if is_array_file(path):
            return self.array("vectors")
        source = read_point_table(path, None)
        layout = PointFormat(self._named["vectors"].get("item"), are_distances=False)  # type: ignore[arg-type]
        if layout.id_column not in source.frame:
            layout.id_column = None
        points = points_in(
            Table(source.name, source.frame, None), layout, source.where, source.separator
        )
        self._lines.append(described(source.name, len(source.frame), points.roles, source.frame))
        if points.ids is None:
            return points.array
        if (repeated := points.ids.duplicated()).any():
            raise ValueError(f"{path} has several rows for item {points.ids[repeated].iloc[0]!r}")
        ids = table.column("item")
        rows = KnownIds("item", source.name, pd.Index(points.ids)).match(ids, "items")
        if (rows < 0).any():
            raise ValueError(f"{path} has no row for item {ids[rows < 0].tolist()[0]!r}")
        return points.array[rows]

    def array(self, argument: str) -> Any:
        array = read_array(self.paths[argument])
        self._lines.append(f"{self.paths[argument]}: {' × '.join(map(str, array.shape))} numbers")
        return array

    def note(
        self, name: str, rows: int, found: Mapping[str, Hashable], frame: pd.DataFrame
    ) -> None:
        """Add a table to the line on what was read. `found` has its column for each role."""
        self._found |= set(found)
        roles = {role: [found[role]] for role in sorted(found, key=lambda role: role != "user")}
        named = dict.fromkeys(self.further_columns)
        roles["rules"] = [x for own in named for x in matching(frame.columns, "", {"": own})]
        self._lines.append(described(name, rows, roles, frame))

    def finish(self) -> None:
        """Once all files are read, refuse a `--column` that none had, and say what was read."""
        if missing := self._sought - self._found:
            raise ValueError(f"no file has the {min(missing)} column that --column names")
        if not self._quiet:
            say(f"read {'; '.join(self._lines)}")
