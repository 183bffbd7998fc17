"""mdp: choose the k of n items that differ the most."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdp_problems.constraints.constraints import InfeasibleError
from mdp_problems.constraints.quotas import Quota
from mdp_problems.jit import compiled
from mdp_problems.lists import Lists, ListState
from mdp_problems.max_min import MaxMin
from mdp_problems.max_sum import MaxSum
from mdp_problems.measure import BaseMeasure, Catalogue, Measure
from mdp_problems.memory import TooLargeError
from mdp_problems.problem import CompiledProblem, Problem
from mdp_problems.registry import make_problem
from mdp_problems.reranking import BlankItemsWarning, Reranking
from mdp_problems.state import State
from mdp_problems.subset import Subset
from mdp_solvers.auto import Auto
from mdp_solvers.exact import Exact
from mdp_solvers.genetic import Genetic
from mdp_solvers.grasp import Grasp
from mdp_solvers.greedy import Greedy
from mdp_solvers.memetic import Memetic
from mdp_solvers.mmr import Mmr
from mdp_solvers.nsga2 import Nsga2
from mdp_solvers.result import Improvement, Interrupted, Result
from mdp_solvers.run import Run
from mdp_solvers.solve import solve
from mdp_solvers.solver import BaseSolver, Search, Solver
from mdp_solvers.space import Between, OneOf, Shares
from mdp_solvers.tabu import Tabu
from mdp_solvers.tdi_pso import TdiPso

from .reranking.single import diversify

if TYPE_CHECKING:
    from .arrays import from_arrays
    from .data.datasets import load_dataset
    from .data.recommenders import recommend
    from .data.split import split_by_time
    from .data.urls import classify_urls
    from .instances import best_known, load_instance
    from .measuring.audit import Audit, audit
    from .measuring.evaluation import evaluate
    from .measuring.summaries import before_after, exposure
    from .reranking.batch import rerank
    from .reranking.notes import SkippedUsersWarning
    from .reranking.streaming import rerank_file
    from .studies.comparison import compare
    from .studies.front import Front, pareto
    from .studies.plots import convergence_plot, time_to_target_plot
    from .studies.report import write_report
    from .studies.statistics import significance, summarize
    from .studies.tuned import Tuned
    from .studies.tuning import tune

# These need pandas, which a program that only solves should not wait for.
_ON_FIRST_USE = {
    "Front": ".studies.front",
    "pareto": ".studies.front",
    "Tuned": ".studies.tuned",
    "tune": ".studies.tuning",
    "compare": ".studies.comparison",
    "summarize": ".studies.statistics",
    "significance": ".studies.statistics",
    "write_report": ".studies.report",
    "convergence_plot": ".studies.plots",
    "time_to_target_plot": ".studies.plots",
    "Audit": ".measuring.audit",
    "audit": ".measuring.audit",
    "before_after": ".measuring.summaries",
    "exposure": ".measuring.summaries",
    "evaluate": ".measuring.evaluation",
    "classify_urls": ".data.urls",
    "load_dataset": ".data.datasets",
    "recommend": ".data.recommenders",
    "split_by_time": ".data.split",
    "rerank": ".reranking.batch",
    "rerank_file": ".reranking.streaming",
    "from_arrays": ".arrays",
    "SkippedUsersWarning": ".reranking.notes",
    "best_known": ".instances",
    "load_instance": ".instances",
}

__all__ = [
    "Audit",
    "Auto",
    "BaseMeasure",
    "BaseSolver",
    "Between",
    "BlankItemsWarning",
    "Catalogue",
    "CompiledProblem",
    "Exact",
    "Front",
    "Genetic",
    "Grasp",
    "Greedy",
    "Improvement",
    "InfeasibleError",
    "Interrupted",
    "ListState",
    "Lists",
    "MaxMin",
    "MaxSum",
    "Measure",
    "Memetic",
    "Mmr",
    "Nsga2",
    "OneOf",
    "Problem",
    "Quota",
    "Reranking",
    "Result",
    "Run",
    "Search",
    "Shares",
    "SkippedUsersWarning",
    "Solver",
    "State",
    "Subset",
    "Tabu",
    "TdiPso",
    "TooLargeError",
    "Tuned",
    "audit",
    "before_after",
    "best_known",
    "classify_urls",
    "compare",
    "compiled",
    "convergence_plot",
    "diversify",
    "evaluate",
    "exposure",
    "from_arrays",
    "load_dataset",
    "load_instance",
    "make_problem",
    "pareto",
    "recommend",
    "rerank",
    "rerank_file",
    "significance",
    "solve",
    "split_by_time",
    "summarize",
    "time_to_target_plot",
    "tune",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'mdp' has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
