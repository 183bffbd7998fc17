"""`mdp rerank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    CategorySeparator,
    Columns,
    Parameters,
    Seed,
    SolverName,
    assignments,
    configured_solver,
)


def rerank(
    candidates: Annotated[Path, Argument(help="CSV or Parquet: user, item, and score or rank.")],
    items: Annotated[Path, Argument(help="CSV or Parquet: item, and categories joined by |.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="CSV, TSV or Parquet. Default: CSV on stdout.")
    ] = None,
    k: Annotated[int, Option("-k", "--k", help="The length of each list.")] = 10,
    diversity: Annotated[float, Option(help="0 is pure relevance, 1 pure diversity.")] = 0.5,
    solver: SolverName = "auto",
    parameters: Parameters = None,
    seed: Seed = 0,
    iterations: Annotated[int | None, Option(help="The solver's budget for each list.")] = None,
    threads: Annotated[int | None, Option(help="Default: all cores.")] = None,
    relevance: Annotated[str, Option(help="rank, score or raw.")] = "rank",
    measure: Annotated[
        str | None, Option(help="coverage, herfindahl, max-sum, or a plug-in's name.")
    ] = None,
    vectors: Annotated[Path | None, Option(help="An npy file with a row for each item.")] = None,
    metric: Annotated[str, Option(help="The distance between vectors.")] = "cosine",
    column: Columns = None,
    category_separator: CategorySeparator = None,
) -> None:
    """Turn each user's candidates into a list of k that is both relevant and varied."""
    from .. import batch, columns
    from ..files.catalogue import read_array, read_candidates, read_items, with_ids_like
    from ..files.output import check_destination, write_table

    renamed = columns.check_roles(assignments("--column", column))
    configured = configured_solver(solver, parameters)
    if output:
        check_destination(output, filter(None, (candidates, items, vectors)))
    table = read_candidates(candidates, renamed)
    catalogue = read_items(items, renamed, vectors is None, category_separator)
    lists = batch.rerank(
        table,
        with_ids_like(catalogue, table, "item", renamed),
        k,
        diversity=diversity,
        solver=configured,
        seed=seed,
        threads=threads,
        iterations=iterations,
        measure=measure,
        relevance=relevance,
        vectors=read_array(vectors) if vectors else None,
        metric=metric,
        columns=renamed,
    )
    write_table(lists, output)
