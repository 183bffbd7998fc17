"""`mdp rerank`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mdp

from . import constraints, options


def rerank(
    candidates: options.Candidates,
    items: options.Items = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .csv, .tsv, .parquet or .trec. Default: CSV on stdout."),
    ] = None,
    k: options.ListLength = 10,
    diversity: options.Diversity = None,
    solver: options.SolverName = "auto",
    parameters: options.Parameters = None,
    seed: options.Seed = 0,
    iterations: options.Iterations = None,
    threads: Annotated[int | None, Option(help="Default: all cores.")] = None,
    scheduler: options.Scheduler = None,
    order: options.Order = "ranked",
    relevance: options.Relevance = None,
    n_categories: options.CategoryCount = None,
    measure: options.Measure = None,
    vectors: options.Vectors = None,
    metric: options.Metric = None,
    history: options.History = None,
    scores: Annotated[Path | None, Option(help="An npy file, to go with one of ids.")] = None,
    include: constraints.Include = None,
    exclude: constraints.Exclude = None,
    at_least: constraints.AtLeast = None,
    at_most: constraints.AtMost = None,
    infeasible: constraints.Infeasible = None,
    column: options.Columns = None,
    category_separator: options.CategorySeparator = None,
) -> None:
    """Turn each user's candidates into a list of k that is both relevant and varied."""
    import pandas as pd

    from ..files.output import check_destination, write_table
    from ..files.parquet import ParquetSource, is_parquet
    from .inputs import RerankInputs

    configured = options.configured_solver(solver, parameters)
    marked = map(constraints.table_in, (include, exclude))
    inputs = list(filter(None, (candidates, items, vectors, history, scores, *marked)))
    for path in filter(None, (output, infeasible)):
        check_destination(path, inputs)
    if output and infeasible and output.resolve() == infeasible.resolve():
        raise ValueError("--output and --infeasible name the same file")
    streams = is_parquet(candidates) and items and not scores
    heading = ParquetSource(candidates).heading() if streams else None
    given = RerankInputs(candidates, items, column, category_separator, heading, scores)
    objective = options.objective_options(diversity, measure, relevance, n_categories, metric)
    settings: dict[str, Any] = given.objective(vectors, "", history) | {
        **objective._asdict(),
        "solver": configured,
        "seed": seed,
        "threads": threads,
        "scheduler": scheduler,
        "iterations": iterations,
        "order": order,
        "include": given.marked(include),
        "exclude": given.marked(exclude),
        "quotas": constraints.quotas_on(given.labels, at_least, at_most),
        "on_infeasible": "skip" if infeasible else "raise",
    }
    if streams:
        skipped = mdp.rerank_file(candidates, given.items, output, k, **settings)
    else:
        lists = mdp.rerank(given.candidates, given.items, k, **settings)
        skipped = lists.attrs.pop("infeasible", {})
        write_table(lists.drop(columns=given.added), output)
    if infeasible:
        write_table(pd.DataFrame(skipped.items(), columns=["user", "reason"]), infeasible)
