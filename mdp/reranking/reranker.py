"""Re-ranking as a service does it: bound once, and then asked request after request."""

import copy
import inspect
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any, Never

import numpy as np
import numpy.typing as npt

from mdp_problems.checks import as_list, refuse_unknown
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import InfeasibleError, UndecidedError
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.rule import Relaxation
from mdp_problems.ranking.blend import Blend
from mdp_problems.ranking.explaining import Explainer
from mdp_problems.ranking.objective import DEFAULT_METRIC, Objective
from mdp_problems.ranking.request import Request, RequestedList
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.registry import as_solver
from mdp_solvers.running.ordering import is_diverse
from mdp_solvers.running.solve import solve
from mdp_solvers.running.standby import Standbys, work_within

from ..tables.frames import Frame
from .batch import rerank_table
from .builder import ListBuilder
from .notes import SkippedUsersWarning
from .options import RerankOptions, lists_rerank_options
from .page import Page
from .rehearsal import rehearse
from .requests import RequestReader, as_ids
from .single import seconds_for_rules


class Reranker:
    """Binds a catalogue, an objective and rules, and then re-ranks one request at a time.

    It takes the arguments of `rerank` but for the candidates and `exposure`. All that its requests
    can need is compiled or loaded here. It is safe in threads, after a fork and through pickle. It
    copies its input, except for arrays that are read-only.

    Example:
        >>> import mdp, pandas as pd
        >>> items = pd.DataFrame({"item": [7, 8, 9], "categories": ["Drama", "Drama", "Comedy"]})
        >>> ranker = mdp.Reranker(items, k=2)
        >>> ranker([7, 8, 9], [0.9, 0.8, 0.7]).items
        [7, 9]
        >>> ranker([7, 8, 9], [0.9, 0.8, 0.7], exclude=[7]).items
        [8, 9]
    """

    @lists_rerank_options
    def __init__(self, items: Frame | None = None, k: int = 10, **options: Any) -> None:
        items, options = _own(items), {name: _own(value) for name, value in options.items()}
        given = self._options = RerankOptions.of("Reranker", options)
        if given.exposure or given.save_prices:
            raise ValueError(
                "exposure ties lists together; plan with rerank, and give a Reranker its prices="
            )
        solver = as_solver(given.solver)
        budget = SearchBudget(given.seed, iterations=given.iterations)
        self._arguments: tuple[Any, int, dict[str, Any]] = items, k, options | {"solver": solver}
        builder = self._builder = ListBuilder(items, k, given, awaits_history=True)
        reader = self._reader = RequestReader(builder, given.objective.metric or DEFAULT_METRIC)
        setup = self._setup = builder.setup
        setup.rulebook = builder.rules.columns.rulebook(builder.rules.on_infeasible)
        if builder.prices:
            setup.prices_of = reader.prices_of(
                builder.prices.known.ids.tolist(), builder.prices.prices
            )
        builder.point_out_unread_labels()
        setup.warn_of_blank_items(np.arange(len(builder.items.ids)))
        self._objective = setup.objective.adjusted(None, None, False, given.min_k)
        self._solver, self._budget = solver, budget
        self._standbys = Standbys(setup, solver, budget, is_diverse(given.order))
        self._is_plain = not (setup.rulebook or setup.prices_of or reader.has_bound_input)
        rehearse(setup, reader, solver, given.order)

    def __call__(
        self,
        ids: Any,
        scores: npt.ArrayLike | None = None,
        *,
        query: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
        slots: Mapping[int, Any] | None = None,
        existing: Any = None,
        history: Any = None,
        user: Any = None,
        k: int | None = None,
        min_k: int | None = None,
        diversity: float | None = None,
        seconds: float | None = None,
        **unknown: Never,
    ) -> Page:
        """Choose k of one request's candidates.

        Args:
            scores: One for each id, higher first.
            query: In place of scores, a vector.
            include, exclude: Ids to pin or to bar, beside those that are bound.
            slots: An id by its place from 1. It need be no candidate.
            existing: The ids that were shown before, in that order, such as an earlier `Page`.
            history: For calibration, the ids of the user's past items, or a weight by id.
            user: Whose rows count in the tables by user that are bound.
            k, min_k, diversity: In place of the bound ones.
            seconds: Cuts a search short. One that ends sooner is not prolonged.
        """
        if unknown:
            refuse_unknown("a request", unknown, inspect.signature(self).parameters)
        deadline = None if seconds is None else Deadline(seconds_for_rules(seconds))
        reader, objective = self._reader, self._objective
        ids = as_ids(ids, "ids", is_ordered=True).copy()  # `Page.explain` may read them much later
        request = reader.request(ids, scores, query)
        if not (k is None and min_k is None and diversity is None and query is None):
            min_k = self._options.min_k if min_k is None else min_k
            objective = objective.adjusted(k, diversity, query is not None, min_k)
        is_unmarked = include is None and exclude is None and slots is None and existing is None
        if self._is_plain and is_unmarked and history is None:
            picks = self._standbys.serve_plain(request, objective, work_within(seconds))
        else:
            request.marked, added = (
                reader.only_bound(objective.k)
                if is_unmarked and user is None
                else reader.marked(objective.k, user, include, exclude, slots, existing)
            )
            ids = [*as_list(ids), *added] if added else ids
            reader.add_taste(request, user, history)
            one = RequestedList(self._setup, request, objective)
            picks = self._standbys.serve(one, work_within(seconds))
        chosen, value, relaxed, complete = (
            (*picks, [], True)
            if picks
            else self._search_afresh(request, objective, seconds, deadline or Deadline())
        )
        shown = [ids[x] for x in chosen.tolist()] if type(ids) is list else ids[chosen].tolist()
        explainer = Explainer(partial(self._explain, request, objective, ids, chosen))
        return Page(shown, value, relaxed, complete, explainer)

    def rerank(self, candidates: Frame) -> Frame:
        """A table of many users' candidates, as in `rerank`."""
        if self._reader.reads_history and self._options.history is None:
            raise ValueError("the measure 'calibration' needs history")
        return rerank_table(candidates, self._options, lambda _: self._builder)

    def _search_afresh(
        self, request: Request, objective: Objective, seconds: float | None, deadline: Deadline
    ) -> tuple[Array, float, list[Relaxation], bool]:
        """For a request that is large, takes long, or has rules that are hard to meet."""
        one, budget = RequestedList(self._setup, request, objective), self._budget
        try:
            one.settle(deadline)
            solver, iterations = self._solver.checked_for(one), budget.iterations
            if seconds is not None and one.k:  # or the search would use up the time
                iterations = budget.iterations_for(solver, one)
            result = solve(
                one,
                solver,
                seed=budget.seed,
                seconds=seconds,
                iterations=iterations,
                order=self._options.order,
                spent=deadline.spent(),
            )
        except (InfeasibleError, UndecidedError) as error:
            if self._options.on_infeasible != "skip":
                raise
            warnings.warn(f"a request was skipped: {error}", SkippedUsersWarning, stacklevel=3)
            return one.order[:0], 0.0, [], True
        return one.order[result.selected], result.value, result.relaxed, result.complete

    def _explain(
        self, request: Request, objective: Objective, ids: Any, chosen: Array
    ) -> dict[str, Any]:
        one, listed = RequestedList(self._setup, request, objective), as_list(ids)
        item_at = {index: item for item, index in enumerate(one.order.tolist())}
        items = np.array([item_at[index] for index in chosen.tolist()], np.int64)
        return one.explanation(items, lambda item: listed[one.order[item]])

    def __reduce__(self) -> tuple[Any, ...]:
        items, k, options = self._arguments
        return partial(type(self), **options), (items, k)


def _own(given: Any) -> Any:
    """A copy of data that the caller could change."""
    if isinstance(given, np.ndarray) and not given.flags.writeable:
        return given
    if isinstance(given, Blend) or hasattr(given, "shape"):
        return copy.deepcopy(given)
    return copy.copy(given) if isinstance(given, list | dict | set) else given
