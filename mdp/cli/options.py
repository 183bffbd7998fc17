"""Options that several verbs share. `parameters.py` says how they are declared."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import mdp
from mdp_problems.distances.metrics import METRICS
from mdp_problems.problem import Problem
from mdp_problems.ranking.objective import MEASURES
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned_file import declared_types, with_parameters
from mdp_solvers.registry import SOLVERS, as_solver

from .messages import say

Texts = list[str] | None  # the values of a repeatable option
Ids = Annotated[Texts, Option(metavar="ID")]
K = Annotated[int | None, Option("-k", "--k")]
Radius = Annotated[
    float | None,
    "Thinning (the default with it) keeps picks so far apart; covering reaches so far.",
]
Output = Annotated[Path | None, Option("--output", "-o")]
ITEMS_HELP = "item, and categories joined by | or a vector; or an npy file of vectors."

SolverName = Annotated[str | None, f"{', '.join(SOLVERS)}, a plug-in's name or a tuned file."]
Candidates = Annotated[
    Path, Argument(help="user, item, and score, rank or distance; a TREC run; arrays; or -.")
]
Items = Annotated[Path | None, Argument(help=f"{ITEMS_HELP} Default: the candidates' own.")]
ListLength = Annotated[int, Option("-k", "--k"), "The length of each list."]
Diversity = Annotated[float | None, "0 is pure relevance, 1 pure diversity. Default: 0.5."]
Vectors = Annotated[Path | None, "An npy file or a table with a row for each item, or a column."]
Metric = Annotated[str | None, f"Between vectors: {', '.join(METRICS)}. Default: cosine."]
Order = Annotated[str, "ranked, or diverse so that every prefix is diverse too."]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS"), "Run on a Dask cluster."]
Threads = Annotated[int | None, "Default: all cores."]
Seconds = Annotated[float | None, "Stop a search after this long."]
Iterations = Annotated[int | None, "Stop a search after this many."]
Quiet = Annotated[bool, Option("--quiet", "-q"), "Do not say what was read."]
AsJson = Annotated[bool, Option("--json"), "Print the result as JSON."]
Seed = Annotated[int, "The seed of the random numbers."]


@dataclass
class ReadingArgs:
    column: Annotated[
        Texts,
        Option(metavar="[FILE:]ROLE=NAME"),
        "Your name for a column, in all files or in one, as in items:item=sku. Repeatable.",
    ] = None
    quiet: Quiet = False


@dataclass
class CategoryReadingArgs(ReadingArgs):
    category_separator: Annotated[str | None, "If it is not |."] = None


@dataclass(kw_only=True)
class ListArgs:
    """What makes a list good, and how its files are read."""

    relevance: Annotated[str | None, "top (default), rank (the MDSR paper's), score or raw."] = None
    n_categories: Annotated[
        str | None, "How many count as full diversity: top (default), all or a number."
    ] = None
    measure: Annotated[
        str | None,
        f"{', '.join(MEASURES)}, a plug-in's name, or a blend: '2*coverage:brand + max-sum'.",
    ] = None
    vectors: Vectors = None
    metric: Metric = None
    history: Annotated[Path | None, "For calibration: user, item, optional weight."] = None
    reading: CategoryReadingArgs

    @property
    def paths(self) -> dict[str, Path | None]:
        return {"vectors": self.vectors, "history": self.history}

    def objective(self, diversity: float | None = None) -> dict[str, Any]:
        """The options of `rerank` that define the objective."""
        count = self.n_categories
        return {
            "diversity": diversity,
            "measure": self.measure,
            "relevance": self.relevance,
            "n_categories": int(count) if count and count.isdecimal() else count,
            "metric": self.metric,
        }


@dataclass
class SearchArgs:
    """The solver and its budget. Each verb adds further options of its library function."""

    solver: SolverName = "auto"
    param: Annotated[
        Texts, Option(metavar="NAME=VALUE"), "A parameter of the solver. Repeatable."
    ] = None
    seed: Seed = 0
    iterations: Iterations = None

    def settings(self) -> dict[str, Any]:
        """These options as keyword arguments, with `--param` applied to the solver."""
        settings = {name: value for name, value in vars(self).items() if name != "param"}
        if self.solver is not None:
            settings["solver"] = configured_solver(self.solver, self.param)
        elif self.param:
            raise ValueError("--param needs --solver")
        return settings


def assignments(option: str, texts: Texts) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in texts or ())


def configured_solver(name: str, parameters: Texts) -> BaseSolver:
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


def instances(
    sources: list[Path], k: int | None, objective: str | None, radius: float | None, quiet: bool
) -> list[Problem]:
    problems = [mdp.load_instance(source, k, objective, radius) for source in sources]
    if not quiet:
        say("read " + "; ".join(f"{x.name}: an instance of {x.n:,} items" for x in problems))
    return problems


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
