"""`mdp recommend`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mdp

from . import options


def recommend(
    *,
    train: Annotated[Path, Argument(help="user and item, such as the train part of `split`.")],
    output: Annotated[options.Output, "A .csv, .tsv or .parquet. Default: CSV on stdout."] = None,
    model: Annotated[str, "user-knn, item-knn or wrmf."] = "user-knn",
    n: Annotated[int, Option("-n", "--n"), "How many candidates for each user."] = 100,
    neighbours: Annotated[int, "For the kNN models."] = 80,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    reading: options.ReadingArgs,
) -> None:
    """Make each user's candidates from a log, for `rerank` and `evaluate`."""
    from ..files.output import check_table_destination, write_table
    from .inputs import Inputs

    if output:
        check_table_destination(output, [train])
    inputs = Inputs(reading, train=train)
    log = inputs.pairs("train")
    inputs.finish()
    candidates = mdp.recommend(
        log, model, n, neighbours=neighbours, seed=seed, threads=threads, columns=inputs.renamed
    )
    write_table(candidates.rename(columns=inputs.renamed), output)
