"""mdp: choose the k of n items that differ the most."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdp_problems.checks import BlankItemsWarning
from mdp_problems.compiling import compiled
from mdp_problems.compiling.memory import TooLargeError
from mdp_problems.constraints.budgets import Budget
from mdp_problems.constraints.constraints import InfeasibleError
from mdp_problems.constraints.quotas import Quota
from mdp_problems.constraints.relaxing import RelaxedWarning
from mdp_problems.constraints.rule import Relaxation
from mdp_problems.constraints.spacing import Spacing
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.dispersion.max_min_sum import MaxMinSum
from mdp_problems.dispersion.max_sum import MaxSum
from mdp_problems.dispersion.min_diff import MinDiff
from mdp_problems.distances.bits import PackedBits
from mdp_problems.problem import CompiledProblem, Problem
from mdp_problems.ranking.blend import Blend, Term
from mdp_problems.ranking.lists import Lists, ListState
from mdp_problems.ranking.measure import BaseMeasure, Catalogue, Measure
from mdp_problems.ranking.single import Reranking
from mdp_problems.registry import make_problem
from mdp_solvers.adapters.deap_solver import Deap
from mdp_solvers.adapters.pymoo_solver import Pymoo
from mdp_solvers.auto import Auto
from mdp_solvers.core.result import Improvement, IncompleteWarning, Interrupted, Result
from mdp_solvers.core.run import Run
from mdp_solvers.core.solver import BaseSolver, Search, Solver
from mdp_solvers.core.space import Between, OneOf, Shares
from mdp_solvers.exact import Exact
from mdp_solvers.heuristics.annealing import Annealing
from mdp_solvers.heuristics.drop_add import DropAdd
from mdp_solvers.heuristics.genetic import Genetic
from mdp_solvers.heuristics.grasp import Grasp
from mdp_solvers.heuristics.greedy import Greedy
from mdp_solvers.heuristics.memetic import Memetic
from mdp_solvers.heuristics.mmr import Mmr
from mdp_solvers.heuristics.nsga2 import Nsga2
from mdp_solvers.heuristics.tabu import Tabu
from mdp_solvers.heuristics.tdi_pso import TdiPso
from mdp_solvers.heuristics.vns import Vns
from mdp_solvers.running.solve import solve
from mdp_solvers.running.watching import Population

from .reranking.single import diversify

if TYPE_CHECKING:
    from mdp_solvers.running.fronts import Front, pareto

    from .auditing.audit import Audit, audit
    from .comparison.compare import compare
    from .comparison.plots import convergence_plot, critical_difference_plot, time_to_target_plot
    from .comparison.report import write_report
    from .comparison.statistics import significance, summarize
    from .comparison.store import load_runs
    from .data.datasets import load_dataset
    from .data.recommenders import recommend
    from .data.split import split_at_random, split_by_time
    from .data.urls import classify_urls
    from .evaluation.metrics import evaluate
    from .evaluation.summaries import before_after, exposure
    from .instances import best_known, load_instance
    from .planning.limits import Exposure
    from .reranking.batch import rerank
    from .reranking.notes import SkippedUsersWarning, UnprovedWarning
    from .reranking.page import Page
    from .reranking.reranker import Reranker
    from .reranking.streaming import rerank_file
    from .tables.arrays import from_arrays
    from .tables.distances import from_lower_triangle, from_pairs
    from .tuning.tune import tune
    from .tuning.tuned import Tuned, load_tuned
    from .warming import warmup

# These need pandas, which a program that only solves should not wait for.
_ON_FIRST_USE = {
    "Exposure": ".planning.limits",
    "Front": "mdp_solvers.running.fronts",
    "pareto": "mdp_solvers.running.fronts",
    "Tuned": ".tuning.tuned",
    "load_tuned": ".tuning.tuned",
    "tune": ".tuning.tune",
    "warmup": ".warming",
    "compare": ".comparison.compare",
    "summarize": ".comparison.statistics",
    "significance": ".comparison.statistics",
    "write_report": ".comparison.report",
    "load_runs": ".comparison.store",
    "convergence_plot": ".comparison.plots",
    "critical_difference_plot": ".comparison.plots",
    "time_to_target_plot": ".comparison.plots",
    "Audit": ".auditing.audit",
    "audit": ".auditing.audit",
    "before_after": ".evaluation.summaries",
    "exposure": ".evaluation.summaries",
    "evaluate": ".evaluation.metrics",
    "classify_urls": ".data.urls",
    "load_dataset": ".data.datasets",
    "recommend": ".data.recommenders",
    "split_by_time": ".data.split",
    "split_at_random": ".data.split",
    "from_pairs": ".tables.distances",
    "from_lower_triangle": ".tables.distances",
    "rerank": ".reranking.batch",
    "Reranker": ".reranking.reranker",
    "Page": ".reranking.page",
    "rerank_file": ".reranking.streaming",
    "from_arrays": ".tables.arrays",
    "SkippedUsersWarning": ".reranking.notes",
    "UnprovedWarning": ".reranking.notes",
    "best_known": ".instances",
    "load_instance": ".instances",
}

__all__ = [
    "Annealing",
    "Audit",
    "Auto",
    "BaseMeasure",
    "BaseSolver",
    "Between",
    "BlankItemsWarning",
    "Blend",
    "Budget",
    "Catalogue",
    "CompiledProblem",
    "Deap",
    "DropAdd",
    "Exact",
    "Exposure",
    "Front",
    "Genetic",
    "Grasp",
    "Greedy",
    "Improvement",
    "IncompleteWarning",
    "InfeasibleError",
    "Interrupted",
    "ListState",
    "Lists",
    "MaxMin",
    "MaxMinSum",
    "MaxSum",
    "Measure",
    "Memetic",
    "MinDiff",
    "Mmr",
    "Nsga2",
    "OneOf",
    "PackedBits",
    "Page",
    "Population",
    "Problem",
    "Pymoo",
    "Quota",
    "Relaxation",
    "RelaxedWarning",
    "Reranker",
    "Reranking",
    "Result",
    "Run",
    "Search",
    "Shares",
    "SkippedUsersWarning",
    "Solver",
    "Spacing",
    "State",
    "Subset",
    "Tabu",
    "TdiPso",
    "Term",
    "TooLargeError",
    "Tuned",
    "UnprovedWarning",
    "Vns",
    "audit",
    "before_after",
    "best_known",
    "classify_urls",
    "compare",
    "compiled",
    "convergence_plot",
    "critical_difference_plot",
    "diversify",
    "evaluate",
    "exposure",
    "from_arrays",
    "from_lower_triangle",
    "from_pairs",
    "load_dataset",
    "load_instance",
    "load_runs",
    "load_tuned",
    "make_problem",
    "pareto",
    "recommend",
    "rerank",
    "rerank_file",
    "significance",
    "solve",
    "split_at_random",
    "split_by_time",
    "summarize",
    "time_to_target_plot",
    "tune",
    "warmup",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'mdp' has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
