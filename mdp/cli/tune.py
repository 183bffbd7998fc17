"""`mdp tune`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import mdp

from . import options


def tune(
    sources: Annotated[
        list[Path], Argument(help="A candidates file, with --items; or MDP instances.")
    ],
    items: options.OptionalItems = None,
    solver: Annotated[
        str | None, Option(help="Default: tdi-pso, memetic for instances, auto for λ.")
    ] = None,
    parameters: options.Parameters = None,
    trials: Annotated[int, Option(help="In all, counting those already stored.")] = 50,
    validation: Annotated[
        Path | None, Option(help="Interactions on which to tune λ instead.")
    ] = None,
    max_loss: Annotated[
        float | None, Option(help="The share of precision that λ may cost.")
    ] = None,
    k: Annotated[int | None, Option("-k", "--k", help="Default: the instance's, or 10.")] = None,
    objective: Annotated[str | None, Option(help="For instances: max-sum or max-min.")] = None,
    diversity: options.Diversity = None,
    iterations: options.Iterations = None,
    seed: options.Seed = 0,
    storage: Annotated[
        str, Option(help="An SQLite file, or an Optuna storage URL.")
    ] = "mdp-study.db",
    name: Annotated[str, Option(help="The study's name in the storage.")] = "mdp",
    workers: Annotated[int, Option(help="Processes.")] = 1,
    output: Annotated[Path, Option("--output", "-o", help="For --solver.")] = Path("tuned.json"),
    relevance: options.Relevance = None,
    n_categories: options.CategoryCount = None,
    measure: options.Measure = None,
    vectors: options.Vectors = None,
    metric: options.Metric = None,
    history: options.History = None,
    scheduler: options.Scheduler = None,
    column: options.Columns = None,
    category_separator: options.CategorySeparator = None,
) -> None:
    """Tune a solver's parameters, or λ. Run it again to resume."""
    from sqlalchemy.exc import SQLAlchemyError

    from ..files.output import check_destination
    from .inputs import RerankInputs

    if output.suffix != ".json":
        raise ValueError(f"the output's name must end in .json, unlike {output}")
    if parameters and not solver:
        raise ValueError("--param needs --solver")
    check_destination(output, sources)
    for_lists = options.objective_options(diversity, measure, relevance, n_categories, metric)
    data: tuple[Any, ...]
    settings: dict[str, Any] = {}
    if items:
        if objective:
            raise ValueError("--objective is for instances; for lists, give --measure")
        given = RerankInputs(options.only(sources), items, column, category_separator)
        data = given.candidates, given.items
        settings = given.objective(vectors, "", history) | for_lists._asdict()
        settings["k"] = 10 if k is None else k
        if validation:
            settings["validation"] = given.pairs(validation)
    else:
        options.refuse_without_items(
            **for_lists._asdict(),
            validation=validation,
            vectors=vectors,
            history=history,
            column=column,
            category_separator=category_separator,
        )
        data = ([mdp.load_instance(source, k, objective) for source in sources],)
    try:
        tuned = mdp.tune(
            *data,
            solver=options.configured_solver(solver, parameters)
            if parameters and solver
            else solver,
            trials=trials,
            seed=seed,
            iterations=iterations,
            max_loss=max_loss,
            storage=storage if "://" in storage else f"sqlite:///{storage}",
            name=name,
            workers=workers,
            scheduler=scheduler,
            **settings,
        )
    except (SQLAlchemyError, ImportError) as error:
        raise ValueError(f"cannot use the storage: {str(error).splitlines()[0]}") from None
    tuned.save(output)
    print(
        f"{tuned.solver!r}"
        + ("" if tuned.diversity is None else f" at diversity {tuned.diversity:.3g}")
    )
    print(f"\nOn {tuned.unseen}:\n{tuned.report.to_string(float_format='{:.5f}'.format)}")
    if len(importances := tuned.importances()) > 1:
        print(f"\nImportances:\n{importances.to_string(float_format='{:.2f}'.format)}")
    print(f"\nSaved for --solver {output}")
