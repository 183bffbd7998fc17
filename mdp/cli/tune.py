"""`mdp tune`."""

import itertools
import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import mdp

from . import options

_DEFAULT_OUTPUT = Path("tuned.json")


def tune(
    sources: Annotated[
        list[Path], Argument(help="A candidates file, with --items; or MDP instances.")
    ],
    items: options.OptionalItems = None,
    solver: Annotated[
        str | None, Option(help="Default: tdi-pso, memetic for instances, auto for the diversity.")
    ] = None,
    parameters: options.Parameters = None,
    trials: Annotated[int, Option(help="In all, counting those already stored.")] = 50,
    validation: Annotated[
        Path | None, Option(help="Interactions on which to tune the diversity instead.")
    ] = None,
    max_loss: Annotated[
        float | None, Option(help="The share of precision that diversity may cost.")
    ] = None,
    k: Annotated[int | None, Option("-k", "--k", help="Default: the instance's, or 10.")] = None,
    objective: Annotated[
        str | None, Option(help="For instances, such as max-min or min-diff.")
    ] = None,
    diversity: options.Diversity = None,
    iterations: options.Iterations = None,
    evaluations: Annotated[
        int | None, Option(help="The subsets and moves that each run may price.")
    ] = None,
    seconds: Annotated[float | None, Option(help="For each run on a list or instance.")] = None,
    seed: options.Seed = 0,
    storage: Annotated[
        str, Option(help="An SQLite file, or an Optuna storage URL.")
    ] = "mdp-study.db",
    name: Annotated[str, Option(help="The study's name in the storage.")] = "mdp",
    workers: Annotated[int, Option(help="Processes.")] = 1,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="For --solver. Default: tuned.json, unless that is another study's.",
        ),
    ] = None,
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
    """Tune a solver's parameters, or the diversity. Run it again to resume."""
    from sqlalchemy.exc import SQLAlchemyError

    from ..files.output import check_destination
    from .rerank_inputs import RerankInputs

    if output and output.suffix != ".json":
        raise ValueError(f"the output's name must end in .json, unlike {output}")
    if parameters and not solver:
        raise ValueError("--param needs --solver")
    check_destination(output or _DEFAULT_OUTPUT, [*sources, items, vectors, history, validation])
    for_lists = options.objective_options(diversity, measure, relevance, n_categories, metric)
    data: tuple[Any, ...]
    settings: dict[str, Any] = {}
    if items:
        if objective:
            raise ValueError("--objective is for instances; for lists, give --measure")
        paths = {
            "candidates": options.only(sources),
            "items": items,
            "vectors": vectors,
            "history": history,
            "validation": validation,
        }
        given = RerankInputs(column, category_separator, quiet, paths)
        data = given.candidates, given.catalogue
        settings = given.shared | for_lists._asdict()
        settings["k"] = 10 if k is None else k
        if validation:
            settings["validation"] = given.pairs("validation", "grade")
        given.finish()
    else:
        options.refuse_without_items(
            **for_lists._asdict(),
            validation=validation,
            vectors=vectors,
            history=history,
            column=column,
            category_separator=category_separator,
        )
        data = (options.instances(sources, k, objective, quiet),)
    try:
        tuned = mdp.tune(
            *data,
            solver=options.configured_solver(solver, parameters)
            if parameters and solver
            else solver,
            trials=trials,
            seed=seed,
            iterations=iterations,
            evaluations=evaluations,
            seconds=seconds,
            max_loss=max_loss,
            storage=storage,
            name=name,
            workers=workers,
            scheduler=scheduler,
            **settings,
        )
    except (SQLAlchemyError, ImportError) as error:
        raise ValueError(f"cannot use the storage: {str(error).splitlines()[0]}") from None
    output = _save(tuned, output)
    print(
        f"{tuned.solver!r}"
        + ("" if tuned.diversity is None else f" at diversity {tuned.diversity:.3g}")
    )
    print(f"\nOn {tuned.unseen}:\n{tuned.report.to_string(float_format='{:.5f}'.format)}")
    if len(importances := tuned.importances()) > 1:
        print(f"\nImportances:\n{importances.to_string(float_format='{:.2f}'.format)}")
    print(f"\nSaved for --solver {output}")


def _save(tuned: mdp.Tuned, path: Path | None) -> Path:
    """By default to the first of tuned.json, tuned-2.json, ... that is free or this study's."""
    from ..comparison.identity import fingerprint
    from ..files.output import replacing

    study = fingerprint(tuned.study.study_name, tuned.study.user_attrs["mdp"].get("identity"))
    if path is None:
        numbered = (Path(f"tuned-{number}.json") for number in itertools.count(2))
        names = itertools.chain([_DEFAULT_OUTPUT], numbered)
        path = next(x for x in names if not x.exists() or study.encode() in x.read_bytes())
    with replacing(path) as draft:
        tuned.save(draft)
        content = json.loads(draft.read_bytes()) | {"study": study}
        draft.write_text(json.dumps(content, indent=2) + "\n", "utf-8")
    return path
