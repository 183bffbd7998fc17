"""`mdp evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

import mdp

from . import options


def evaluate(
    *,
    lists: Annotated[Path, Argument(help="user, item, and rank or score; or a TREC run.")],
    test: Annotated[Path, Argument(help="user, item, an optional rating or grade; or qrels.")],
    items: Annotated[
        Path | None, Argument(help="item, and categories or a vector. For diversity.")
    ] = None,
    train: Annotated[Path | None, "For novelty, serendipity and relevance."] = None,
    before: Annotated[Path | None, "Lists to compare with, cut to the same k."] = None,
    k: Annotated[options.K, "Default: the longest list's length."] = None,
    output: Annotated[options.Output, "Write a row for each user."] = None,
    vectors: options.Vectors = None,
    metric: options.Metric = None,
    reading: options.CategoryReadingArgs,
    as_json: options.AsJson = False,
) -> None:
    """Measure the accuracy and diversity of recommendation lists."""
    import pandas as pd

    from ..files.output import check_table_destination, write_table
    from ..files.tables import Roles
    from ..tables.columns import Table
    from .inputs import Inputs

    if vectors and not items:
        raise ValueError("--vectors needs ITEMS, which may be an npy file or a table of vectors")
    inputs = Inputs(
        reading, lists=lists, test=test, items=items, train=train, before=before, vectors=vectors
    )
    if output:
        check_table_destination(output, inputs.paths.values())
    renamed = inputs.renamed
    order: Roles = ["rank", ("score", "similarity", "distance")]
    shown = inputs.table("lists", ("user", "item"), order)
    held_out, seen = inputs.pairs("test", "rating", "grade"), inputs.pairs("train", "rating")
    catalogue, embeddings = inputs.items() if items else (None, None)
    earlier_lists = inputs.table("before", ("user", "item"), order) if before else None
    inputs.finish()
    if k is None and len(shown):
        k = int(Table("lists", shown, renamed).column("user").value_counts().max())

    def measure(table: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.Series]:
        per_user = mdp.evaluate(
            table,
            held_out,
            catalogue,
            train=seen,
            k=k,
            vectors=embeddings,
            metric=metric or "cosine",
            columns=renamed,
            category_separator=reading.category_separator,
        )
        if catalogue is None:
            return per_user, pd.Series(dtype=float)
        return per_user, mdp.exposure(table, catalogue, k=k, columns=renamed)

    per_user, exposure = measure(shown)
    if before:
        earlier, earlier_exposure = measure(earlier_lists)
        overall = pd.DataFrame({"before": earlier_exposure, "after": exposure})
        summary = pd.concat([mdp.before_after(earlier, per_user), overall])
    else:
        summary = pd.concat([per_user.agg(["mean", "max", "std"]).T, exposure.to_frame("mean")])
    if output:
        write_table(per_user.reset_index(), output)
    counts = {
        "k": k,
        "users": len(per_user),
        "users_with_test": int(per_user["recall"].count()),
        "users_without_list": per_user.attrs["users_without_list"],
    }
    if as_json:
        print(json.dumps(counts | {"metrics": json.loads(summary.to_json(orient="index"))}))
    else:
        print("Top {k} of {users:,} users, {users_with_test:,} with test items".format(**counts))
        if unlisted := counts["users_without_list"]:
            print(f"{unlisted:,} test user(s) have no list, and are in no mean")
        print(summary.to_string(na_rep="", float_format="{:.4f}".format))
