"""From the source and the options of `mdp solve` to its problem."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Option

import mdp
from mdp_problems.constraints.constraints import ItemError
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.distances.metrics import METRICS
from mdp_problems.distances.storage import could_be_packed
from mdp_problems.problem import Problem
from mdp_problems.registry import checked_objective, is_sized_by_k, problem_from_distances

from . import options
from .constraints import ConstraintArgs, has_table_name, table_in
from .messages import say, typed
from .named_items import positions_of
from .options import Texts

if TYPE_CHECKING:
    from .item_rows import ItemRows


@dataclass
class GoalArgs:
    """What is to be chosen."""

    k: Annotated[options.K, "How many to choose; for thinning, at most."] = None
    objective: Annotated[
        str | None,
        "max-sum, max-min, max-min-sum, min-diff, max-mean, medoids, thinning, covering, or a"
        " plug-in's.",
    ] = None
    radius: options.Radius = None
    weight: Annotated[
        str | None, Option(metavar="COLUMN"), "For thinning and medoids: how much each item counts."
    ] = None


@dataclass
class TableArgs:
    """The options for a table of points or distances."""

    metric: Annotated[
        str | None, f"For vectors: {', '.join(METRICS)}. Default: euclidean, or great-circle."
    ] = None
    standardize: Annotated[bool, "Give each column the mean 0 and the deviation 1."] = False
    packed: Annotated[
        bool | None, Option("--packed/--no-packed"), "The array's bytes hold eight bits each."
    ] = None
    existing: Annotated[
        options.Ids, "An item to keep away from. Repeatable; or a table of such points."
    ] = None
    matrix: Annotated[bool, "The table is a distance matrix."] = False
    id_column: Annotated[str | None, "The table's column of ids, or none."] = None
    coordinates: Annotated[Texts, Option(metavar="COLUMN"), "Use only these. Repeatable."] = None
    ignore: Annotated[Texts, Option(metavar="COLUMN"), "Use all but these. Repeatable."] = None
    header: Annotated[
        bool | None, Option("--header/--no-header"), "Whether the first row has names."
    ] = None
    spaces: Annotated[
        bool | None, Option("--spaces/--no-spaces"), "Whether spaces separate the columns."
    ] = None
    skip_incomplete: Annotated[bool, "Leave out the rows that lack a coordinate."] = False
    pairs: Annotated[bool, "Each row is two ids and a distance."] = False
    lower_triangle: Annotated[bool, "The distances are one list, in RDKit's order."] = False

    def rules_out_an_instance(self) -> bool:
        """Whether an option is given that only tables take. An instance may be a `--matrix`."""
        return self.header is not None or any(vars(replace(self, matrix=False)).values())

    def layout(self) -> Any:
        from ..tables.points import PointFormat

        are_distances = self.matrix or self.pairs or self.lower_triangle
        are_vectors = self.metric or self.standardize or self.packed
        if are_distances and (are_vectors or self.skip_incomplete):
            raise ValueError(
                "--metric, --standardize, --packed and --skip-incomplete cannot go with distances"
            )
        return PointFormat(
            self.id_column and typed(self.id_column),
            list(map(typed, self.coordinates or ())),
            list(map(typed, self.ignore or ())),
            True if are_distances else False if are_vectors else None,
            self.pairs,
            self.metric,
            self.header,
            self.spaces,
            self.skip_incomplete,
        )


@dataclass
class Input:
    problem: Problem
    items: ItemRows
    build: Callable[..., Any]  # another problem on these items, given `objective` and `k`

    def on_distances(self) -> DistanceProblem:
        """The problem or, since a plug-in need not know its distances, one that does."""
        if isinstance(self.problem, DistanceProblem):
            return self.problem
        stand_in: DistanceProblem = self.build(objective="max-sum", k=1)
        return stand_in


def read_input(
    source: Path, goal: GoalArgs, table: TableArgs, constraints: ConstraintArgs, quiet: bool
) -> Input:
    from .item_rows import ItemRows

    objective = checked_objective(
        goal.objective, k=goal.k, radius=goal.radius, weights=goal.weight, existing=table.existing
    )
    has_table_options = bool(constraints.columns() or goal.weight) or table.rules_out_an_instance()
    quotas: list[mdp.Quota | mdp.Budget] = []
    if table.spaces is not None or _is_table(source, has_table_options):
        given, quotas = _from_table(source, objective, goal, table, constraints, quiet)
    elif has_table_options:
        raise ValueError(
            f"{source} is taken for an MDPLIB or TSPLIB instance, which has no columns,"
            " metric or quotas; name a table .csv or .tsv"
        )
    else:
        (problem,) = options.instances([source], goal.k, goal.objective, goal.radius, quiet)
        given = Input(problem, ItemRows(), partial(mdp.load_instance, source))
    marks = constraints.include, constraints.exclude
    pinned, excluded = (positions_of(ids, given.items.labels, given.problem.n) for ids in marks)
    try:
        given.problem.constrain(pinned, excluded, quotas or None)
    except ItemError as error:
        (position, complaint), labels = error.args, given.items.labels
        raise ItemError(
            position if labels is None else labels.tolist()[position], complaint
        ) from None
    return given


def _from_table(
    source: Path,
    objective: str,
    goal: GoalArgs,
    table: TableArgs,
    constraints: ConstraintArgs,
    quiet: bool,
) -> tuple[Input, list[mdp.Quota | mdp.Budget]]:
    """The problem without its constraints, and the quotas and budgets with their columns' cells."""
    from .item_rows import ItemRows
    from .point_inputs import read_existing, read_points

    layout, weight = table.layout(), goal.weight and typed(goal.weight)
    if goal.k is None and is_sized_by_k(objective):
        _require_lower_limit(source, objective, constraints)
    points, columns, reading, frame = read_points(
        source, layout, table.lower_triangle, constraints.columns(), weight
    )
    metric = None if points.are_distances else points.metric or table.metric or "euclidean"
    items = ItemRows.of(points, frame)
    by_name = constraints.quotas(lambda name: columns[name].groups().labels)
    quotas: list[mdp.Quota | mdp.Budget] = [
        *(replace(x, groups=columns[x.groups].groups()) for x in by_name),
        *(replace(x, values=columns[x.values].amounts()) for x in constraints.budgets()),
    ]
    vectors = _bits_or_counts(source, points.array, metric, table.packed)
    owned: Any
    if path := table_in(table.existing):
        owned = read_existing(path, points, replace(layout, metric=metric))
        reading += f"; {path}: {len(owned):,} existing"
        owned = _bits_or_counts(path, owned, metric, table.packed)
    else:
        owned = positions_of(table.existing, items.labels, len(vectors))

    def build(objective: str, k: int | None, **settings: Any) -> Problem:
        return problem_from_distances(objective, vectors, k, metric, table.standardize, **settings)

    weights = None if weight is None else columns[weight].weights()
    problem = build(objective, goal.k, existing=owned, radius=goal.radius, weights=weights)
    reading += "; great-circle distances" if metric == "great-circle" else ""
    reading += "; eight bits to a coordinate" if table.packed else ""
    if not quiet:
        say(f"read {reading}")
    return Input(problem, items, build), quotas


def _require_lower_limit(source: Path, objective: str, constraints: ConstraintArgs) -> None:
    """Only max-min can do without its k, if a rule says how much is needed."""
    lack = f"{source} does not say how many items to choose; give -k"
    if objective != "max-min":
        raise ValueError(f"{lack}, or --radius to thin them" if objective == "max-sum" else lack)
    if not (constraints.at_least or any(x.at_least is not None for x in constraints.budgets())):
        raise ValueError(f"{lack}, or a lower limit with --budget COLUMN=LEAST.. or --at-least")


def _is_table(path: Path, has_table_options: bool) -> bool:
    """Whether the path is a table, and not the name or file of an MDPLIB or TSPLIB instance."""
    from ..instances import holds_instance

    if path.is_dir() or has_table_name(path):
        return True
    if not path.is_file():  # a pipe can be read only once
        return path.exists() and has_table_options
    return not holds_instance(path, or_matrix=not has_table_options)


def _bits_or_counts(path: Path, array: Any, metric: str | None, packed: bool | None) -> Any:
    if packed:
        return mdp.PackedBits(array)
    is_for_bits = metric in METRICS and METRICS[metric].traits.is_for_bits
    if not is_for_bits or not could_be_packed(array):
        return array
    if packed is None:
        raise ValueError(
            f"{path} has bytes that could be counts or bits; give --packed or --no-packed"
        )
    return array.astype(np.float32)
