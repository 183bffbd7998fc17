"""Problems by name."""

from typing import Any

from . import plugins
from .max_sum import MaxSum
from .problem import Problem, as_problem
from .reranking import Reranking

PROBLEMS = {"max-sum": MaxSum, "reranking": Reranking}


def make_problem(name: str, /, *args: Any, **kwargs: Any) -> Problem:
    """Build a built-in or installed problem by name, from the arguments that its class takes."""
    return as_problem(plugins.find("problem", name, PROBLEMS)(*args, **kwargs))
