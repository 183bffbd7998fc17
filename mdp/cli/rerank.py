"""`mdp rerank`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import mdp

from . import options


def rerank(
    candidates: options.Candidates,
    items: options.Items,
    output: Annotated[
        Path | None, Option("--output", "-o", help="CSV, TSV or Parquet. Default: CSV on stdout.")
    ] = None,
    k: options.ListLength = 10,
    diversity: options.Diversity = None,
    solver: options.SolverName = "auto",
    parameters: options.Parameters = None,
    seed: options.Seed = 0,
    iterations: options.Iterations = None,
    threads: Annotated[int | None, Option(help="Default: all cores.")] = None,
    relevance: options.Relevance = "rank",
    measure: options.Measure = None,
    vectors: options.Vectors = None,
    metric: Annotated[str, Option(help="The distance between vectors.")] = "cosine",
    column: options.Columns = None,
    category_separator: options.CategorySeparator = None,
) -> None:
    """Turn each user's candidates into a list of k that is both relevant and varied."""
    from ..files.output import check_destination, write_table

    configured = options.configured_solver(solver, parameters)
    if output:
        check_destination(output, filter(None, (candidates, items, vectors)))
    table, catalogue, shared = options.read_lists(
        candidates, items, vectors, column, category_separator
    )
    lists = mdp.rerank(
        table,
        catalogue,
        k,
        diversity=diversity,
        solver=configured,
        seed=seed,
        threads=threads,
        iterations=iterations,
        measure=measure,
        relevance=relevance,
        metric=metric,
        **shared,
    )
    write_table(lists, output)
