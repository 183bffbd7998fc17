"""Problems by name."""

from typing import Any

from .core import plugins
from .dispersion.distance_problem import DistanceProblem
from .dispersion.max_min import MaxMin
from .dispersion.max_min_sum import MaxMinSum
from .dispersion.max_sum import MaxSum
from .dispersion.min_diff import MinDiff
from .distances.matrix import Matrix
from .distances.vectors import Vectors
from .problem import Problem, as_problem
from .ranking.single import Reranking

_ON_DISTANCES = {
    "max-sum": MaxSum,
    "max-min": MaxMin,
    "max-min-sum": MaxMinSum,
    "min-diff": MinDiff,
}
PROBLEMS = {**_ON_DISTANCES, "reranking": Reranking}


def make_problem(name: str, /, *args: Any, **kwargs: Any) -> Problem:
    """Build a built-in or installed problem by name, from the arguments that its class takes.

    Example:
        >>> import mdp
        >>> mdp.make_problem("max-min", [[0, 3], [3, 0]], k=2)
        MaxMin(n=2, k=2)
    """
    return as_problem(plugins.find("problem", name, PROBLEMS)(*args, **kwargs))


def problem_from_distances(
    name: str,
    array: Any,
    k: int,
    metric: str | None,
    standardize: bool = False,
    existing: Any = None,
) -> Problem:
    """A problem that takes `(distances, k)`, from a matrix or, given a metric, from vectors.

    `existing` is a list of positions, or vectors. A plug-in gets a square float64 matrix.
    """
    build = plugins.find("problem", name, _ON_DISTANCES)
    is_ours = isinstance(build, type) and issubclass(build, DistanceProblem)
    if existing is not None and not is_ours:
        raise ValueError(f"the objective {name!r} takes no existing items")
    if existing is not None and not isinstance(existing, list):
        return as_problem(
            build.from_vectors(array, k, metric, existing=existing, standardize=standardize)
        )
    source = Matrix.of(array) if metric is None else Vectors.of(array, metric, standardize)
    return as_problem(build(source, k, existing=existing) if is_ours else build(source.dense(), k))
