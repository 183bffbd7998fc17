"""`mdp split`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mdp

from .options import Columns, renamed_columns


def split(
    log: Annotated[Path, Argument(help="user, item and time.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder for the parts.")],
    train: Annotated[float, Option(help="The share of each user's rows that comes first.")] = 0.7,
    validation: Annotated[float, Option(help="The share that comes next.")] = 0.0,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="For dates such as 01/02/2024.")
    ] = None,
    column: Columns = None,
) -> None:
    """Split each user's history by time, for `evaluate` and `tune`."""
    from ..files.output import check_destination, write_table
    from ..files.parquet import is_parquet
    from ..files.tables import read_table

    renamed = renamed_columns(column)
    table = read_table(log, ("user", "item", "time"), renamed, ("rating", "weight"))
    parts = mdp.split_by_time(table, train, validation, day_first=day_first, columns=renamed)
    suffix = ".parquet" if is_parquet(log) else ".csv"
    files = {
        output / f"{name}{suffix}": part
        for name, part in parts._asdict().items()
        if validation or name != "validation"
    }
    output.mkdir(parents=True, exist_ok=True)
    for path in files:
        check_destination(path, [log])
    for path, part in files.items():
        write_table(part, path)
        print(f"{path}: {len(part):,} rows")
