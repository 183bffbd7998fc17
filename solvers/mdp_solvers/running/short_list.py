"""Solving one list that may be shorter than k: a search for each length, within one budget."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mdp_problems.constraints.deadline import Deadline
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.ranking.batch import RerankingBatch

from ..core.budget import SearchBudget
from ..core.result import Interrupted, Result
from ..core.solver import BaseSolver
from .lengths import LengthChoice, Pages


class ShortList:
    """`solve` takes a list of fixed length with `seconds=` and `evaluations=`."""

    def __init__(
        self,
        one: RerankingBatch,
        solver: BaseSolver,
        budget: SearchBudget,
        solve: Callable[..., Result],
        spent: float,
    ) -> None:
        self.one, self.budget, self.solve = one, budget, solve
        self.deadline = Deadline(budget.seconds, spent=spent)
        self.iterations = self.evaluations = 0
        self.results: dict[tuple[int, ...], Result] = {}  # by their items
        self.choice = LengthChoice(one, self, solver)
        self.was_interrupted = False

    def run(self) -> Result:
        """After Ctrl-C too, it ends with a list that keeps the rules."""
        try:
            self.choice()
        except KeyboardInterrupt:
            self.stop()
            self.choice.finish()
        return self.result()

    def stop(self) -> None:
        self.was_interrupted = True
        self.deadline.seconds = self.budget.seconds = 0.0

    def __call__(self, lists: RerankingBatch, share: float) -> Pages:
        seconds, evaluations = self.budget.seconds, self.budget.evaluations
        if seconds is not None:
            seconds = share * self.deadline.left()
        if evaluations is not None:
            evaluations = max(int(share * (evaluations - self.evaluations)), 1)
        try:
            result = self.solve(lists, seconds=seconds, evaluations=evaluations)
        except Interrupted as interruption:
            result = interruption.result
            self.stop()
        self.note(result)
        return Pages(result.selected[np.newaxis], *np.array([[result.value], [result.bound]]))

    def note(self, result: Result) -> None:
        """Its history goes on from the searches before it."""
        result.count_earlier(self.deadline.spent() - result.seconds)
        started, rounds = result._log
        later = [(x + self.iterations, y + self.evaluations, rows) for x, y, rows in rounds]
        self.results[tuple(result.selected.tolist())] = replace(result, _log=(started, later))
        self.iterations += result.iterations
        self.evaluations += result.evaluations or 0

    def new_deadline(self) -> Deadline:
        return self.deadline.within(self.deadline.left() / 2) if self.is_timed else Deadline()

    @property
    def is_timed(self) -> bool:
        return self.budget.seconds is not None

    def is_spent(self) -> bool:
        is_late = self.is_timed and not self.deadline.left()
        return is_late or self.evaluations >= (self.budget.evaluations or np.inf)

    def result(self) -> Result:
        items, _, bounds = self.choice.best
        page = items[0][items[0] != NO_ITEM]
        best = self.results[tuple(page.tolist())]
        return replace(
            best,
            selected=self.one.candidates[page],
            bound=np.inf if self.was_interrupted else bounds.item(),
            seconds=self.deadline.spent(),
            iterations=self.iterations,
            evaluations=None if best.evaluations is None else self.evaluations,
        )


def refuse_with_min_k(**options: Any) -> None:
    """These belong to a single search."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name}= cannot go with min_k=, which searches each length apart")
