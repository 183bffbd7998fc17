"""Options that several verbs share."""

import ast
import dataclasses
from typing import Annotated, Any

import typer

from mdp_problems.checks import one_of
from mdp_solvers.registry import SOLVERS, as_solver
from mdp_solvers.solver import BaseSolver

SolverName = Annotated[str, typer.Option(help=f"{', '.join(SOLVERS)}, or a plug-in's name.")]
Parameters = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="A parameter of the solver. Repeatable."),
]
Columns = Annotated[
    list[str] | None, typer.Option(metavar="ROLE=NAME", help="Your name for a column. Repeatable.")
]
CategorySeparator = Annotated[str | None, typer.Option(help="If it is not |.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(help="The seed of the random numbers.")]


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in texts or ())


def configured_solver(name: str, parameters: list[str] | None) -> BaseSolver:
    solver: Any = as_solver(name)
    given = {
        key.replace("-", "_"): text for key, text in assignments("--param", parameters).items()
    }
    if given:
        fields = dataclasses.fields(solver) if dataclasses.is_dataclass(solver) else ()
        if not fields:
            raise ValueError(f"the solver {name} has no parameters")
        for key in given:
            one_of(f"parameter of {name}", key, {field.name: field for field in fields})
        solver = dataclasses.replace(solver, **{key: _literal(text) for key, text in given.items()})
    return as_solver(solver)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
