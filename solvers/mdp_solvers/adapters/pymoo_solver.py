"""Any of pymoo's algorithms as a solver."""

from copy import deepcopy
from dataclasses import dataclass
from traceback import walk_tb
from typing import Any

import numpy as np

from mdp_problems.compiling.arrays import Array

from .adapter import AdaptedSearch, Adapter


@dataclass(frozen=True)
class Pymoo(Adapter):
    """A pymoo algorithm on subsets, with compiled evaluation. An iteration is a generation.

    Args:
        algorithm: Its class, or a function that builds it. It is called with the keywords
            `sampling`, `crossover` and `mutation`.
        objectives: 2 gives it a re-ranking problem's relevance and diversity apart.
        mutation: The chance that a child has an item replaced, and then each time another.
        random_keys: For algorithms on real numbers, such as DE and PSO. They get no operators but
            a variable for each item, and the k highest are the subset.

    Example:
        >>> import mdp
        >>> from pymoo.algorithms.soo.nonconvex.ga import GA
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2), mdp.Pymoo(GA)).selected
        array([0, 3])
    """

    random_keys: bool = False

    name = "pymoo"
    library = "pymoo.algorithms.base.genetic"

    def drive(self, search: AdaptedSearch) -> None:
        try:
            self._evolve(search)
        except Exception as error:
            frames = (frame for frame, _ in walk_tb(error.__traceback__))
            is_ours = any(frame.f_locals.get("self") is search for frame in frames)
            if self.random_keys or is_ours:  # an error from our search, or from the problem
                raise
            cause = (str(error) or repr(error)).splitlines()[0]
            raise ValueError(
                f"{self} failed with the operators on subsets ({cause});"
                " an algorithm on real numbers needs random_keys=True"
            ) from error

    def _evolve(self, search: AdaptedSearch) -> None:
        from pymoo.algorithms.moo.rvea import RVEA
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination
        from pymoo.termination.max_gen import MaximumGenerationTermination

        n, k = search.subset.n, search.subset.k

        def subsets(variables: Array) -> Array:
            if not self.random_keys:
                return variables
            return np.argsort(-variables, axis=1, kind="stable")[:, :k]

        def evaluate(_: Any, variables: Array, out: dict[str, Any], *__: Any, **___: Any) -> None:
            out["F"] = -search.rate(subsets(variables))

        variables, highest = (n, 1) if self.random_keys else (k, n - 1)
        kind = type("Subsets", (Problem,), {"_evaluate": evaluate})
        problem = kind(n_var=variables, n_obj=self.objectives, xl=0, xu=highest)
        # A copy, since pymoo's default arguments, such as SPEA2's survival, remember earlier runs.
        algorithm = deepcopy(self.algorithm(**({} if self.random_keys else _operators(search))))
        seed = int(search.rng.integers(1, 2**31))
        end = NoTermination()
        # RVEA adapts to the share of its generations that is over, so it must know their number.
        if is_paced := isinstance(algorithm, RVEA):
            end = MaximumGenerationTermination(search.planned_generations(algorithm.n_offsprings))
        algorithm.setup(problem, termination=end, seed=seed)
        while algorithm.has_next():
            search.require_time()
            generation = algorithm.n_iter
            if is_paced:  # only our budget may end the run
                end.n_max_gen = max(end.n_max_gen, (generation or 0) + 1)
            algorithm.next()  # in some algorithms, such as MOEA/D, this makes only one child
            if algorithm.n_iter != generation:
                search.members = lambda: subsets(algorithm.pop.get("X"))
                search.end_generation()


def _operators(search: AdaptedSearch) -> dict[str, Any]:
    from pymoo.core.crossover import Crossover
    from pymoo.core.mutation import Mutation
    from pymoo.core.sampling import Sampling

    def operator(base: type, function: Any) -> Any:
        return type(base.__name__, (base,), {"_do": lambda _, problem, x, *a, **k: function(x)})

    return {
        "sampling": operator(Sampling, search.founders)(),
        "crossover": operator(Crossover, search.crossed)(n_parents=2, n_offsprings=2),
        "mutation": operator(Mutation, search.mutated)(),
    }
