"""MDPLIB and TSPLIB instances, by name or from files."""

import os
from pathlib import Path

from mdp_problems.problem import Problem
from mdp_problems.registry import checked_objective, is_sized_by_k, problem_from_distances

from ..files.text import decoded, read_bytes, read_text
from .generated import generate
from .layouts import Contents, has_mdplib_header, read_mdplib, starts_as_matrix
from .published import BestKnown, Namesake, best_known, differs_from_published, key_of, published
from .tsplib import is_tsplib, read_tsplib

__all__ = ["BestKnown", "best_known", "load_instance"]


def load_instance(
    source: str | os.PathLike[str],
    k: int | None = None,
    objective: str | None = None,
    radius: float | None = None,
) -> Problem:
    """An MDG instance by name, such as "MDG-a_21", or a file from MDPLIB or TSPLIB.

    Args:
        k: By default the file's, or the usual one for an MDPLIB instance of the file's name.
            Thinning has no cap unless you give one.
        objective: "max-sum", "max-min", "max-min-sum", "min-diff", "max-mean", "medoids",
            "thinning", "covering" or a plug-in's name. By default max-sum, except for the
            instances that MDPLIB lists under max-min.
        radius: For thinning, which is then the default, or covering.

    >>> import mdp
    >>> mdp.load_instance("MDG-a_1")
    MaxSum(n=500, k=50)
    """
    path = Path(source)
    name, usual = path.name, published().get(key_of(path.name))
    if path.exists():
        contents = _read(path)
        name = Namesake(name) if differs_from_published(name, contents) else name
    elif usual and _is_name_of(usual, str(source)) and (generated := generate(key_of(path.name))):
        contents = Contents(generated[0], k=generated[1])
    else:
        raise ValueError(
            f"{source} is neither a file nor a built-in instance"
            " (MDG-a_1 to MDG-a_40, MDG-b_1 to MDG-b_40, MDG-c_1 to MDG-c_20)"
        )
    if usual and contents.array.ndim == 2 and usual.n != len(contents.array):
        usual = None
    objective = checked_objective(objective, usual.objective if usual else "max-sum", radius=radius)
    if k is None and is_sized_by_k(objective):
        k = contents.k or (usual.k if usual else None)
        if k is None:
            raise ValueError(f"{source} does not say how many items to choose; give k")
    problem = problem_from_distances(objective, contents.array, k, contents.metric, radius=radius)
    problem.name = name
    return problem


def _read(path: Path) -> Contents:
    text = read_text(path)
    if is_tsplib(text):
        return read_tsplib(path, text)
    try:
        return read_mdplib(path, text)
    except ValueError as error:
        if has_mdplib_header(text) or starts_as_matrix(text) or not text.strip():
            raise
        raise ValueError(
            f"{error}; if it is a table of points, use `mdp solve` or `from_vectors`"
        ) from None


def holds_instance(path: Path, or_matrix: bool) -> bool:
    """Whether a file starts as an instance does. A bare matrix counts only with `or_matrix`."""
    text = decoded(read_bytes(path, only_start=True), path)
    return is_tsplib(text) or has_mdplib_header(text) or (or_matrix and starts_as_matrix(text))


def _is_name_of(known: BestKnown, source: str) -> bool:
    """Whether `source` is a name, and not the path of a file that is missing."""
    spelt = source.casefold().replace("-", "_")
    return known.instance.casefold().replace("-", "_").startswith(spelt)
