"""`mdp evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import mdp

from .options import AsJson, CategorySeparator, Columns, renamed_columns

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    lists: Annotated[Path, Argument(help="CSV or Parquet: user, item, and rank or score.")],
    test: Annotated[Path, Argument(help="user, item, and an optional rating.")],
    items: Annotated[Path, Argument(help="item, and categories joined by |.")],
    train: Annotated[Path | None, Option(help="For novelty, serendipity and relevance.")] = None,
    before: Annotated[Path | None, Option(help="Lists to compare with, cut to the same k.")] = None,
    k: Annotated[
        int | None, Option("-k", "--k", help="Default: the longest list's length.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a row for each user.")
    ] = None,
    column: Columns = None,
    category_separator: CategorySeparator = None,
    as_json: AsJson = False,
) -> None:
    """Measure the accuracy and diversity of recommendation lists."""
    import pandas as pd

    from ..files.catalogue import read_items, read_pairs, with_ids_like
    from ..files.output import check_destination, write_table
    from ..files.tables import read_table
    from ..tables.columns import Table

    renamed = renamed_columns(column)
    if output:
        check_destination(output, filter(None, (lists, test, items, train, before)))
    shown = read_table(lists, ("user", "item"), renamed, ("rank", "score"))
    catalogue = with_ids_like(
        read_items(items, renamed, True, category_separator), shown, "item", renamed
    )
    held_out, seen = (
        read_pairs(test, shown, renamed, "rating"),
        read_pairs(train, shown, renamed, "rating") if train else None,
    )
    if k is None and len(shown):
        k = int(Table("lists", shown, renamed).column("user").value_counts().max())

    def measure(table: "pd.DataFrame") -> tuple["pd.DataFrame", "pd.Series[float]"]:
        per_user = mdp.evaluate(table, held_out, catalogue, train=seen, k=k, columns=renamed)
        return per_user, mdp.exposure(table, catalogue, k=k, columns=renamed)

    per_user, exposure = measure(shown)
    if before:
        earlier, earlier_exposure = measure(read_pairs(before, shown, renamed, "rank", "score"))
        overall = pd.DataFrame({"before": earlier_exposure, "after": exposure})
        summary = pd.concat([mdp.before_after(earlier, per_user), overall])
    else:
        summary = pd.concat([per_user.agg(["mean", "max", "std"]).T, exposure.to_frame("mean")])
    if output:
        write_table(per_user.reset_index(), output)
    counts = {"k": k, "users": len(per_user), "users_with_test": int(per_user["recall"].count())}
    if as_json:
        print(json.dumps(counts | {"metrics": json.loads(summary.to_json(orient="index"))}))
    else:
        print("Top {k} of {users:,} users, {users_with_test:,} with test items".format(**counts))
        print(summary.to_string(na_rep="", float_format="{:.4f}".format))
