"""`mdp split`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mdp

from . import options


def split(
    *,
    log: Annotated[Path, Argument(help="user, item and time.")],
    output: Annotated[Path, Option("--output", "-o"), "A folder for the parts."],
    train: Annotated[
        float | None, "The share of each user's rows that comes first. Default: 0.7."
    ] = None,
    validation: Annotated[float, "The share that comes next."] = 0.0,
    at: Annotated[
        options.Texts,
        Option(metavar="TIME"),
        "Instead of shares, where the test starts for all users."
        " Given twice, the first starts the validation.",
    ] = None,
    random: Annotated[bool, "For a log without times."] = False,
    seed: options.Seed = 0,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first"), "For dates such as 01/02/2024."
    ] = None,
    time_format: Annotated[str | None, "For others in doubt: %y-%m-%d."] = None,
    reading: options.ReadingArgs,
) -> None:
    """Split a log by time or at random, for `recommend`, `evaluate` and `tune`."""
    from ..files.output import check_destination, table_writer
    from ..files.parquet import is_parquet
    from ..tables.columns import Table
    from .inputs import Inputs

    if random and (at or time_format or day_first is not None):
        raise ValueError("--random uses no times")
    inputs = Inputs(reading, log=log)
    table = inputs.table("log", ("user", "item"), ("rating", "weight", *["time"] * (not random)))
    if not random and not Table("log", table, inputs.renamed).has("time"):
        raise ValueError(f"{log} has no column 'time'; give --column time=NAME, or --random")
    inputs.finish()
    if random:
        share = 0.7 if train is None else train
        parts = mdp.split_at_random(table, share, validation, seed=seed, columns=inputs.renamed)
    else:
        parts = mdp.split_by_time(
            table,
            train,
            validation,
            at=at or None,
            day_first=day_first,
            time_format=time_format,
            columns=inputs.renamed,
        )
    suffix = ".parquet" if is_parquet(log) else ".csv"
    files = {output / f"{name}{suffix}": part for name, part in parts._asdict().items()}
    if log.resolve() in (output.resolve(), *output.resolve().parents):
        raise ValueError(f"the output {output} is inside the input {log}, and would join it")
    output.mkdir(parents=True, exist_ok=True)
    for path in files:
        check_destination(path, [log])
    validation_file = output / f"validation{suffix}"
    if not validation and len(at or ()) < 2:
        del files[validation_file]
    with ExitStack() as stack:  # so that no part is replaced before all are written
        for path, part in files.items():
            stack.enter_context(table_writer(path))(part)
    for path, part in files.items():
        print(f"{path}: {len(part):,} rows")
    if validation_file not in files and validation_file.exists():
        validation_file.unlink()
        print(f"{validation_file}: removed, since it was part of an earlier split")
