"""`mdp tune`."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import mdp

from . import options
from .study import Evaluations, StudyArgs

_DEFAULT_OUTPUT = Path("tuned.json")


@dataclass
class _Search(options.SearchArgs):
    solver: Annotated[
        str | None, "Default: tdi-pso, memetic for instances, auto for the diversity."
    ] = None
    evaluations: Evaluations = None
    seconds: Annotated[float | None, "For each run on a list or instance."] = None
    trials: Annotated[int, "In all, counting those already stored."] = 50
    max_loss: Annotated[float | None, "The share of precision that diversity may cost."] = None
    storage: Annotated[str, "An SQLite file, or an Optuna storage URL."] = "mdp-study.db"
    name: Annotated[str, "The study's name in the storage."] = "mdp"
    workers: Annotated[int, "Processes."] = 1
    scheduler: options.Scheduler = None


def tune(
    *,
    sources: Annotated[
        list[Path], Argument(help="A candidates file, with --items; or MDP instances.")
    ],
    validation: Annotated[
        Path | None, "Interactions on which to tune the diversity instead."
    ] = None,
    search: _Search,
    output: Annotated[
        options.Output, "For --solver. Default: tuned.json, unless that is another study's."
    ] = None,
    study: StudyArgs,
) -> None:
    """Tune a solver's parameters, or the diversity. Run it again to resume."""
    from sqlalchemy.exc import SQLAlchemyError

    from ..files.output import check_destination

    if output and output.suffix != ".json":
        raise ValueError(f"the output's name must end in .json, unlike {output}")
    settings = search.settings()
    if not search.param:  # by name, which the tuned file then records
        settings["solver"] = search.solver
    check_destination(output or _DEFAULT_OUTPUT, [*sources, *study.paths.values(), validation])
    data: tuple[Any, ...]
    if study.items:
        given = study.list_inputs(sources, validation=validation)
        data = given.candidates, given.catalogue
        settings |= given.shared | study.lists.objective(study.diversity)
        settings |= {"k": study.list_length, "validation": given.pairs("validation", "grade")}
        given.finish()
    else:
        data = (study.instances(sources, validation=validation),)
    try:
        tuned = mdp.tune(*data, **settings)
    except (SQLAlchemyError, ImportError) as error:
        raise ValueError(f"cannot use the storage: {str(error).splitlines()[0]}") from None
    output = _save(tuned, output)
    setting = "" if tuned.diversity is None else f" at diversity {tuned.diversity:.3g}"
    print(f"{tuned.solver!r}{setting}")
    print(f"\nOn {tuned.unseen}:\n{tuned.report.to_string(float_format='{:.5f}'.format)}")
    if len(importances := tuned.importances()) > 1:
        print(f"\nImportances:\n{importances.to_string(float_format='{:.2f}'.format)}")
    print(f"\nSaved for --solver {output}")


def _save(tuned: mdp.Tuned, path: Path | None) -> Path:
    """Without a path, use the first of tuned.json, tuned-2.json, ... that no other study has."""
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
