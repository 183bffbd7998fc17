"""Searches that stand by for the next list, since making one takes longer than running it."""

from collections.abc import Hashable

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.deciding import search_quickly
from mdp_problems.ranking.objective import Objective
from mdp_problems.ranking.ranking import room_for
from mdp_problems.ranking.request import Request, RequestedList
from mdp_problems.ranking.setup import Setup

from ..core.budget import SearchBudget
from ..core.solver import BaseSolver
from .call import BRIEF_NANOSECONDS, CompiledCall
from .ordering import PageOrder

_STEP, _MOST_ROOM = 32, 2048  # candidates
_MOST_KINDS = 128  # of search, which differ in k, λ, room or constraints
Picks = tuple[Array, float]  # indices in the request, and the list's value


class Standby:
    """The arrays and compiled calls of a batch of one list, which any list of its kind can use."""

    def __init__(
        self,
        like: RequestedList,
        room: int,
        solver: BaseSolver,
        budget: SearchBudget,
        reorders: bool,
    ) -> None:
        lists, self.ranking = like.with_room(room), room_for(room)
        lists.rows, lists.scores = self.ranking.rows, self.ranking.scores
        self.lists, self.arrays = lists, lists.arrays()
        self.solver, self.budget = solver.checked_for(lists), budget
        self.sizes, self.limits = np.array([room], np.int64), np.zeros(1, np.int64)
        self.limit_by_shape: dict[tuple[int, int], int] = {}
        found = np.empty((1, lists.k), np.int64)
        self.call = CompiledCall(
            lists, self.solver, budget, budget.seed, self.sizes, self.limits, found, may_try=True
        )
        self.put_in_order = PageOrder(
            lists, self.solver, self.sizes, found, reorders, budget.stop_flag
        )
        self.least_work = lists.k * lists.move_cost if self.call.is_trial else np.inf

    def load(self, one: RequestedList) -> None:
        for own, given in zip(self.arrays, one.arrays(), strict=True):
            if own is not None and given is not None:
                own[: len(given)] = given

    def search(self, order: Array, n: int, k: int, most_work: int) -> Picks | None:
        """For the list that it holds. None if that needs more work, or more than a quick look at
        its constraints."""
        if self.least_work > most_work or not k:
            return None
        lists, call = self.lists, self.call
        lists.starts[1] = self.sizes[0] = n
        call.run.meter.most[0] = most_work
        if lists.constraints:
            search_quickly(lists.constraints, call.subset.rules)  # type: ignore[arg-type]
            if lists.constraints.unsolved:
                return None
        if (limit := self.limit_by_shape.get((n, k))) is None:
            limit = self.limit_by_shape[n, k] = self.budget.iterations_for(self.solver, lists[0])
        self.limits[0] = limit
        if k < lists.k:
            self.put_in_order.found.fill(n)
        call()
        if call.was_interrupted:
            return None
        return order.take(self.put_in_order()[0, :k]), call.values.item()


class Standbys:
    """For one set-up. A request takes a search for itself, so threads need no lock."""

    def __init__(
        self, setup: Setup, solver: BaseSolver, budget: SearchBudget, reorders: bool
    ) -> None:
        self.setup, self.search = setup, (solver, budget, reorders)
        self.idle: dict[Hashable, list[Standby]] = {}

    def serve_plain(self, request: Request, objective: Objective, most_work: int) -> Picks | None:
        """For one that has only candidates, which are ranked straight into the search's arrays."""
        room = _room_for(len(request.items))
        if not 0 < room <= _MOST_ROOM:
            return None
        idle = self._idle((room, objective.k, objective.diversity, objective.relevance_kind))
        try:
            standby = idle.pop()
        except IndexError:
            like = RequestedList(self.setup, request, objective)
            if not like.k:
                return None
            standby = Standby(like, room, *self.search)
        ranking, _, n = request.rank(standby.ranking)
        objective.catalogue.refuse_gaps(ranking.rows[:n])
        picks = standby.search(ranking.order, n, min(n, objective.k), most_work)
        idle.append(standby)
        return picks

    def serve(self, one: RequestedList, most_work: int) -> Picks | None:
        room = _room_for(max(one.n, len(one.existing.rows) if one.existing else 0))
        if room > _MOST_ROOM or not one.k or (one.demands and one.demands.has_trouble):
            return None
        if one.constraints and one.constraints.leeway is not None:  # a search for each length
            return None
        objective, shapes = one.objective, [x if x is None else x.shape[1:] for x in one.arrays()]
        idle = self._idle(
            (room, objective.k, objective.diversity, objective.relevance_kind, *shapes)
        )
        try:
            standby = idle.pop()
        except IndexError:
            standby = Standby(one, room, *self.search)
        standby.load(one)
        picks = standby.search(one.order, one.n, one.k, most_work)
        idle.append(standby)
        return picks

    def _idle(self, kind: Hashable) -> list[Standby]:
        if (idle := self.idle.get(kind)) is None:
            if len(self.idle) >= _MOST_KINDS:
                self.idle.clear()
            idle = self.idle[kind] = []
        return idle


def work_within(seconds: float | None) -> int:
    """What a search may do before it needs a thread that keeps the time. Work is counted roughly,
    so it gets a quarter of a limit; but a millisecond at least, which such a thread would take."""
    if seconds is None:
        return BRIEF_NANOSECONDS
    return int(min(max(seconds * 1e9 / 4, 1e6), BRIEF_NANOSECONDS))


def _room_for(candidates: int) -> int:
    return -(-candidates // _STEP) * _STEP
