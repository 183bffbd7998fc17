"""Options that several verbs share."""

import ast
from pathlib import Path
from typing import Annotated, Any

import typer

import mdp
from mdp_problems.distances.metrics import METRICS
from mdp_problems.problem import Problem
from mdp_problems.ranking.objective import MEASURES, ObjectiveOptions
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned_file import declared_types, with_parameters
from mdp_solvers.registry import SOLVERS, as_solver

from .messages import say

SolverName = Annotated[
    str, typer.Option(help=f"{', '.join(SOLVERS)}, a plug-in's name or a tuned file.")
]
Parameters = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="A parameter of the solver. Repeatable."),
]
_ITEMS = "item, and categories joined by | or a vector; or an npy file of vectors."
Candidates = Annotated[
    Path,
    typer.Argument(help="user, item, and score, rank or distance; a TREC run; arrays; or -."),
]
Items = Annotated[Path | None, typer.Argument(help=f"{_ITEMS} Default: the candidates' own.")]
OptionalItems = Annotated[Path | None, typer.Option(help=_ITEMS)]
ListLength = Annotated[int, typer.Option("-k", "--k", help="The length of each list.")]
Diversity = Annotated[
    float | None, typer.Option(help="0 is pure relevance, 1 pure diversity. Default: 0.5.")
]
Relevance = Annotated[
    str | None, typer.Option(help="top (default), rank (the MDSR paper's), score or raw.")
]
CategoryCount = Annotated[
    str | None,
    typer.Option(help="How many count as full diversity: top (default), all or a number."),
]
Measure = Annotated[
    str | None,
    typer.Option(
        help=f"{', '.join(MEASURES)}, a plug-in's name, or a blend: '2*coverage:brand + max-sum'."
    ),
]
Vectors = Annotated[
    Path | None, typer.Option(help="An npy file or a table with a row for each item, or a column.")
]
Metric = Annotated[
    str | None, typer.Option(help=f"Between vectors: {', '.join(METRICS)}. Default: cosine.")
]
History = Annotated[Path | None, typer.Option(help="For calibration: user, item, optional weight.")]
Order = Annotated[str, typer.Option(help="ranked, or diverse so that every prefix is diverse too.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster.")]
Seconds = Annotated[float | None, typer.Option(help="Stop a search after this long.")]
Iterations = Annotated[int | None, typer.Option(help="Stop a search after this many.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[FILE:]ROLE=NAME",
        help="Your name for a column, in all files or in one, as in items:item=sku. Repeatable.",
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Do not say what was read.")]
CategorySeparator = Annotated[str | None, typer.Option(help="If it is not |.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(help="The seed of the random numbers.")]


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in texts or ())


def configured_solver(name: str, parameters: list[str] | None) -> BaseSolver:
    solver, texts = as_solver(name), assignments("--param", parameters)
    given = {key.replace("-", "_"): _literal(text) for key, text in texts.items()}
    for key, types in declared_types(solver).items():
        if key in given and types <= {"int", "float", "None"}:
            _require_number(key, given[key], types)
    return with_parameters(solver, given)


def _require_number(name: str, value: Any, types: set[str]) -> None:
    is_real = "float" in types
    if not (
        isinstance(value, int | float if is_real else int) or (value is None and "None" in types)
    ):
        raise ValueError(f"{name} must be a {'' if is_real else 'whole '}number, not {value!r}")


def objective_options(
    diversity: float | None,
    measure: str | None,
    relevance: str | None,
    n_categories: str | None,
    metric: str | None,
) -> ObjectiveOptions:
    count = int(n_categories) if n_categories and n_categories.isdecimal() else n_categories
    return ObjectiveOptions(diversity, measure, relevance, count, metric)


def refuse_without_items(**given: object) -> None:
    """For a verb on instances, the options that only lists have."""
    for name, value in given.items():
        if value is not None:
            raise ValueError(f"--{name.replace('_', '-')} needs a candidates file and --items")


def instances(
    sources: list[Path], k: int | None, objective: str | None, quiet: bool
) -> list[Problem]:
    problems = [mdp.load_instance(source, k, objective) for source in sources]
    if not quiet:
        say("read " + "; ".join(f"{x.name}: an instance of {x.n:,} items" for x in problems))
    return problems


def only(sources: list[Path]) -> Path:
    if len(sources) > 1:
        raise ValueError("--items goes with a single candidates file")
    return sources[0]


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
