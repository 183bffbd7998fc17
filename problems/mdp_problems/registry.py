"""Problems by name."""

from typing import Any

from .checks import number
from .core import plugins
from .dispersion.covering import Covering
from .dispersion.distance_problem import DistanceProblem
from .dispersion.max_mean import MaxMean
from .dispersion.max_min import MaxMin
from .dispersion.max_min_sum import MaxMinSum
from .dispersion.max_sum import MaxSum
from .dispersion.min_diff import MinDiff
from .dispersion.thinning import Thinning
from .distances.matrix import Matrix
from .distances.vectors import Vectors
from .medoids.problem import Medoids
from .problem import Problem, as_problem
from .ranking.single import Reranking

_ON_DISTANCES = {
    "max-sum": MaxSum,
    "max-min": MaxMin,
    "max-min-sum": MaxMinSum,
    "min-diff": MinDiff,
    "max-mean": MaxMean,
    "medoids": Medoids,
    "thinning": Thinning,
    "covering": Covering,
}
# What a class and its subclasses take beside the distances.
_SETTINGS: dict[type, tuple[str, ...]] = {
    DistanceProblem: ("k", "existing"),
    MaxMean: (),
    Medoids: ("k", "weights", "existing"),
    Thinning: ("radius", "weights", "k", "existing"),
    Covering: ("radius", "existing"),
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


def checked_objective(name: str | None, default: str = "max-sum", **given: Any) -> str:
    """An objective's name, once it is known to take the given settings that are not None.

    A radius without a name means thinning.
    """
    radius = given.get("radius")
    name = name or (default if radius is None else "thinning")
    taken = _settings_of(name)
    for setting, value in given.items():
        if value is not None and setting not in taken:
            what = "existing items" if setting == "existing" else setting
            takers = [other for other in _ON_DISTANCES if setting in _settings_of(other)]
            raise ValueError(
                f"the objective {name!r} takes no {what}; that is for {', '.join(takers)}"
            )
    if radius is not None:
        number("radius", radius, 0)
    elif "radius" in taken:
        raise ValueError(f"the objective {name!r} needs a radius")
    return name


def is_sized_by_k(name: str) -> bool:
    """Whether k is the objective's number of picks, and not a mere cap or of no use."""
    taken = _settings_of(name)
    return "k" in taken and "radius" not in taken


def problem_from_distances(
    name: str,
    array: Any,
    k: int | None,
    metric: str | None,
    standardize: bool = False,
    existing: Any = None,
    radius: float | None = None,
    weights: Any = None,
) -> Problem:
    """A problem on distances, from a matrix or, given a metric, from vectors.

    `existing` is a list of positions, or vectors. A plug-in gets a square float64 matrix and k.
    """
    given = {"k": k, "existing": existing, "radius": radius, "weights": weights}
    settings = {x: given[x] for x in _settings_of(checked_objective(name, **given))}
    build = plugins.find("problem", name, _ON_DISTANCES)
    if existing is not None and not isinstance(existing, list):
        problem = build.from_vectors(array, metric=metric, standardize=standardize, **settings)
        return as_problem(problem)
    source = Matrix.of(array) if metric is None else Vectors.of(array, metric, standardize)
    is_ours = isinstance(build, type) and issubclass(build, DistanceProblem)
    return as_problem(build(source, **settings) if is_ours else build(source.dense(), k))


def _settings_of(name: str) -> tuple[str, ...]:
    build = plugins.find("problem", name, _ON_DISTANCES)
    return next((_SETTINGS[x] for x in getattr(build, "__mro__", ()) if x in _SETTINGS), ("k",))
