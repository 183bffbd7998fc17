"""`mdp compare`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import mdp
from mdp_solvers.registry import as_solver

from ..terminal import printable
from . import options
from .study import Evaluations, StudyArgs


@dataclass
class _Runs:
    """The options that `mdp.compare` takes as they are."""

    seconds: Annotated[float | None, "For each run. Default: 1."] = None
    iterations: options.Iterations = None
    evaluations: Evaluations = None
    clock: Annotated[str, "What seconds count: wall or processor."] = "wall"
    references: Annotated[Path | None, "Your values to take gaps from: problem, reference."] = None
    store: Annotated[Path, "Finished runs are kept here."] = Path("mdp-runs.db")
    scheduler: options.Scheduler = None


def compare(
    *,
    sources: Annotated[
        list[Path], Argument(help="MDP instances; or a candidates file, with --items.")
    ],
    solvers: Annotated[
        str, "Names or tuned files, joined by commas."
    ] = "greedy,grasp,tabu,memetic",
    seeds: Annotated[
        str, "How many, from 0; or the seeds joined by commas, as in 3,7 or 42,"
    ] = "10",
    settings: _Runs,
    reports: Annotated[
        list[Path] | None,
        Option("--report"),
        "A .html or .tex file, or a folder for a paper. Repeatable.",
    ] = None,
    output: Annotated[options.Output, "Write a row for each run."] = None,
    users: Annotated[
        int | None, Option(min=1), "How many users' lists, from the first. Default: 20."
    ] = None,
    study: StudyArgs,
) -> None:
    """Compare solvers under one budget. Run it again to resume."""
    from ..comparison.description import absolute_gaps, failures, readable_summary, rounded
    from ..comparison.report import names_folder
    from ..files.output import check_destination, check_table_destination, write_table
    from ..reranking.options import RerankOptions
    from ..reranking.user_lists import UserLists

    inputs = [*sources, *study.paths.values(), settings.references, settings.store]
    for path in reports or ():
        if not (names_folder(path) and path.is_dir()):
            check_destination(path, inputs)
    if output:
        check_table_destination(output, inputs)
    named = {name.strip(): as_solver(name.strip()) for name in solvers.split(",")}
    problems: Any
    ids: dict[str, Any] = {}
    if study.items:
        given = study.list_inputs(sources)
        shared = RerankOptions(**given.shared, **study.lists.objective(study.diversity))
        for solver in named.values():  # a tuned file brings its objective
            shared = shared.with_objective(solver.objective_given(shared.objective))
        given.finish()
        own = UserLists(given.candidates, given.catalogue, study.list_length, shared)
        first = own.users[: users or 20]
        problems = {f"user {user}": own.lists[index] for index, user in enumerate(first)}
        ids = {label: own.item_ids(index) for index, label in enumerate(problems)}
    else:
        problems = study.instances(sources, users=users)
    runs = mdp.compare(problems, named, seeds=_seeds(seeds), **vars(settings))
    print(printable(readable_summary(runs).to_string(index=False, na_rep="", float_format=rounded)))
    for heading, text in absolute_gaps(runs).items():
        print(printable(f"{heading}: {text}"))
    for solver, error in failures(runs).drop_duplicates("solver")[["solver", "error"]].to_numpy():
        print(printable(f"{solver} failed: {error}"))
    if output:
        subsets = zip(runs["selected"], runs["problem"].map(ids.get), strict=True)
        rows = runs.drop(columns=["history", "history_evaluations"]).astype({"versions": "str"})
        rows["selected"] = [_as_json(*subset) for subset in subsets]
        write_table(rows, output)
    for path in reports or ():
        mdp.write_report(runs, path)


def _seeds(text: str) -> int | list[int]:
    try:
        return [int(x) for x in text.strip(", ").split(",")] if "," in text else int(text)
    except ValueError:
        raise ValueError(
            f"--seeds takes a count, or seeds joined by commas, not {text!r}"
        ) from None


def _as_json(selected: list[int] | None, ids: Any) -> str | None:
    """A subset as JSON, with ids for a user's list and positions for an instance."""
    if selected is None:
        return None
    return json.dumps(selected if ids is None else [ids[x] for x in selected], default=str)
