"""mdp: choose the k of n items that differ the most."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdp_problems.checks import BlankItemsWarning as BlankItemsWarning
from mdp_problems.compiling import compiled as compiled
from mdp_problems.compiling.memory import TooLargeError as TooLargeError
from mdp_problems.constraints.budgets import Budget as Budget
from mdp_problems.constraints.constraints import InfeasibleError as InfeasibleError
from mdp_problems.constraints.quotas import Quota as Quota
from mdp_problems.constraints.relaxing import RelaxedWarning as RelaxedWarning
from mdp_problems.constraints.rule import Relaxation as Relaxation
from mdp_problems.constraints.spacing import Spacing as Spacing
from mdp_problems.core.state import State as State
from mdp_problems.core.subset import Subset as Subset
from mdp_problems.dispersion.covering import Covering as Covering
from mdp_problems.dispersion.max_mean import MaxMean as MaxMean
from mdp_problems.dispersion.max_min import MaxMin as MaxMin
from mdp_problems.dispersion.max_min_sum import MaxMinSum as MaxMinSum
from mdp_problems.dispersion.max_sum import MaxSum as MaxSum
from mdp_problems.dispersion.min_diff import MinDiff as MinDiff
from mdp_problems.dispersion.thinning import Thinning as Thinning
from mdp_problems.distances.bits import PackedBits as PackedBits
from mdp_problems.medoids.problem import Medoids as Medoids
from mdp_problems.problem import CompiledProblem as CompiledProblem, Problem as Problem
from mdp_problems.ranking.blend import Blend as Blend, Term as Term
from mdp_problems.ranking.lists import Lists as Lists, ListState as ListState
from mdp_problems.ranking.measure import (
    BaseMeasure as BaseMeasure,
    Catalogue as Catalogue,
    Measure as Measure,
)
from mdp_problems.ranking.single import Reranking as Reranking
from mdp_problems.registry import make_problem as make_problem
from mdp_solvers.adapters.deap_solver import Deap as Deap
from mdp_solvers.adapters.pymoo_solver import Pymoo as Pymoo
from mdp_solvers.auto import Auto as Auto
from mdp_solvers.core.result import (
    Improvement as Improvement,
    IncompleteWarning as IncompleteWarning,
    Interrupted as Interrupted,
    Result as Result,
)
from mdp_solvers.core.run import Run as Run
from mdp_solvers.core.solver import BaseSolver as BaseSolver, Search as Search, Solver as Solver
from mdp_solvers.core.space import Between as Between, OneOf as OneOf, Shares as Shares
from mdp_solvers.exact import Exact as Exact
from mdp_solvers.heuristics.annealing import Annealing as Annealing
from mdp_solvers.heuristics.drop_add import DropAdd as DropAdd
from mdp_solvers.heuristics.genetic import Genetic as Genetic
from mdp_solvers.heuristics.grasp import Grasp as Grasp
from mdp_solvers.heuristics.greedy import Greedy as Greedy
from mdp_solvers.heuristics.kennard_stone import KennardStone as KennardStone
from mdp_solvers.heuristics.memetic import Memetic as Memetic
from mdp_solvers.heuristics.mmr import Mmr as Mmr
from mdp_solvers.heuristics.nsga2 import Nsga2 as Nsga2
from mdp_solvers.heuristics.sweep import Sweep as Sweep
from mdp_solvers.heuristics.tabu import Tabu as Tabu
from mdp_solvers.heuristics.tdi_pso import TdiPso as TdiPso
from mdp_solvers.heuristics.vns import Vns as Vns
from mdp_solvers.running.solve import solve as solve
from mdp_solvers.running.watching import Population as Population

from .reranking.single import diversify as diversify

if TYPE_CHECKING:
    from mdp_solvers.running.fronts import Front as Front, pareto as pareto

    from .auditing.audit import Audit as Audit, audit as audit
    from .comparison.compare import compare as compare
    from .comparison.plots import (
        convergence_plot as convergence_plot,
        critical_difference_plot as critical_difference_plot,
        time_to_target_plot as time_to_target_plot,
    )
    from .comparison.report import write_report as write_report
    from .comparison.statistics import significance as significance, summarize as summarize
    from .comparison.store import load_runs as load_runs
    from .data.datasets import load_dataset as load_dataset
    from .data.recommenders import recommend as recommend
    from .data.split import split_at_random as split_at_random, split_by_time as split_by_time
    from .data.urls import classify_urls as classify_urls
    from .evaluation.metrics import evaluate as evaluate
    from .evaluation.summaries import before_after as before_after, exposure as exposure
    from .instances import best_known as best_known, load_instance as load_instance
    from .planning.limits import Exposure as Exposure
    from .reranking.batch import rerank as rerank
    from .reranking.notes import (
        SkippedUsersWarning as SkippedUsersWarning,
        UnprovedWarning as UnprovedWarning,
    )
    from .reranking.page import Page as Page
    from .reranking.reranker import Reranker as Reranker
    from .reranking.streaming import rerank_file as rerank_file
    from .tables.arrays import from_arrays as from_arrays
    from .tables.distances import (
        from_lower_triangle as from_lower_triangle,
        from_pairs as from_pairs,
    )
    from .tuning.tune import tune as tune
    from .tuning.tuned import Tuned as Tuned, load_tuned as load_tuned
    from .warming import warmup as warmup

# These need pandas, which a program that only solves should not wait for.
_ON_FIRST_USE = {
    "mdp_solvers.running.fronts": ["Front", "pareto"],
    ".auditing.audit": ["Audit", "audit"],
    ".comparison.compare": ["compare"],
    ".comparison.plots": ["convergence_plot", "critical_difference_plot", "time_to_target_plot"],
    ".comparison.report": ["write_report"],
    ".comparison.statistics": ["significance", "summarize"],
    ".comparison.store": ["load_runs"],
    ".data.datasets": ["load_dataset"],
    ".data.recommenders": ["recommend"],
    ".data.split": ["split_at_random", "split_by_time"],
    ".data.urls": ["classify_urls"],
    ".evaluation.metrics": ["evaluate"],
    ".evaluation.summaries": ["before_after", "exposure"],
    ".instances": ["best_known", "load_instance"],
    ".planning.limits": ["Exposure"],
    ".reranking.batch": ["rerank"],
    ".reranking.notes": ["SkippedUsersWarning", "UnprovedWarning"],
    ".reranking.page": ["Page"],
    ".reranking.reranker": ["Reranker"],
    ".reranking.streaming": ["rerank_file"],
    ".tables.arrays": ["from_arrays"],
    ".tables.distances": ["from_lower_triangle", "from_pairs"],
    ".tuning.tune": ["tune"],
    ".tuning.tuned": ["Tuned", "load_tuned"],
    ".warming": ["warmup"],
}
_MODULE_OF = {name: module for module, names in _ON_FIRST_USE.items() for name in names}
_IMPORTED = [
    name for name, x in globals().items() if getattr(x, "__module__", "").startswith("mdp")
]
__all__ = sorted([*_IMPORTED, *_MODULE_OF])


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mdp' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
