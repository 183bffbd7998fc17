"""`mdp compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import mdp
from mdp_solvers.core.registry import as_solver

from . import options


def compare(
    sources: Annotated[
        list[Path], Argument(help="MDP instances; or a candidates file, with --items.")
    ],
    solvers: Annotated[
        str, Option(help="Names or tuned files, joined by commas.")
    ] = "greedy,grasp,tabu,memetic",
    seeds: int = 10,
    seconds: Annotated[float | None, Option(help="For each run. Default: 1.")] = None,
    iterations: options.Iterations = None,
    store: Annotated[Path, Option(help="Finished runs are kept here.")] = Path("mdp-runs.db"),
    reports: Annotated[
        list[Path] | None, Option("--report", help="A .html or .tex file. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a row for each run.")
    ] = None,
    items: options.OptionalItems = None,
    users: Annotated[
        int | None, Option(min=1, help="How many users' lists, from the first. Default: 20.")
    ] = None,
    k: Annotated[int | None, Option("-k", "--k", help="Default: the instance's, or 10.")] = None,
    objective: Annotated[str | None, Option(help="For instances: max-sum or max-min.")] = None,
    diversity: options.Diversity = None,
    relevance: options.Relevance = None,
    n_categories: options.CategoryCount = None,
    measure: options.Measure = None,
    vectors: options.Vectors = None,
    metric: options.Metric = None,
    history: options.History = None,
    scheduler: options.Scheduler = None,
    column: options.Columns = None,
    category_separator: options.CategorySeparator = None,
    quiet: options.Quiet = False,
) -> None:
    """Compare solvers under one budget. Run it again to resume."""
    from ..comparison.report import check_report_name, readable_summary
    from ..files.output import check_destination, check_table_destination, write_table
    from ..reranking.options import RerankOptions
    from ..reranking.user_lists import UserLists
    from .rerank_inputs import RerankInputs

    for path in reports or ():
        check_report_name(path)
    inputs = [*sources, items, vectors, history, store]
    for path in reports or ():
        check_destination(path, inputs)
    if output:
        check_table_destination(output, inputs)
    named = {name.strip(): as_solver(name.strip()) for name in solvers.split(",")}
    for_lists = options.objective_options(diversity, measure, relevance, n_categories, metric)
    problems: Any
    if items:
        if objective:
            raise ValueError("--objective is for instances; for lists, give --measure")
        for solver in named.values():
            for_lists = solver.objective_given(for_lists)
        paths = {
            "candidates": options.only(sources),
            "items": items,
            "vectors": vectors,
            "history": history,
        }
        given = RerankInputs(column, category_separator, quiet, paths)
        given.finish()
        shared = RerankOptions(**given.shared).with_objective(for_lists)
        own = UserLists(given.candidates, given.catalogue, 10 if k is None else k, shared)
        first = own.users[: users or 20]
        problems = {f"user {user}": own.lists[index] for index, user in enumerate(first)}
    else:
        options.refuse_without_items(
            **for_lists._asdict(),
            users=users,
            vectors=vectors,
            history=history,
            column=column,
            category_separator=category_separator,
        )
        problems = options.instances(sources, k, objective, quiet)
    runs = mdp.compare(
        problems,
        named,
        seeds=seeds,
        seconds=seconds,
        iterations=iterations,
        store=store,
        scheduler=scheduler,
    )
    print(readable_summary(runs).to_string(index=False, na_rep="", float_format="{:.3g}".format))
    for solver, error in (
        runs.loc[runs["error"] != "", ["solver", "error"]].drop_duplicates("solver").to_numpy()
    ):
        print(f"{solver} failed: {error}")
    if output:
        write_table(runs.drop(columns="history").astype({"versions": "str"}), output)
    for path in reports or ():
        mdp.write_report(runs, path)
