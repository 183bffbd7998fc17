"""Compiling or loading all that a reranker's requests can need."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import product

import numpy as np

from mdp_problems.compiling import stop_interpreting
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.deciding import searched
from mdp_problems.constraints.quotas import Quota
from mdp_problems.constraints.rulebook import Marked
from mdp_problems.ranking.request import Request, RequestedList
from mdp_problems.ranking.setup import Setup
from mdp_solvers.core.solver import BaseSolver, Solver
from mdp_solvers.running.solve import solve

from .requests import RequestReader

_ITEMS = np.arange(-6, -1)  # which the catalogue lacks, so any catalogue will do
_FIRST_ROW = np.zeros(1, np.int64)


def rehearse(setup: Setup, reader: RequestReader, solver: BaseSolver, order: str) -> None:
    """Solve a made-up request of each kind that compiles apart, with the rules' limits lifted."""
    stop_interpreting()
    rulebook = setup.rulebook
    assert rulebook is not None
    if rulebook:
        import_module("scipy.optimize")  # for the rules that a quick search cannot decide
    setup = replace(setup, rulebook=replace(rulebook, values=[np.zeros(1)] * len(rulebook.values)))
    has_quotas = any(isinstance(rule, Quota) for rule in rulebook.groups.rules)
    allowances = [0, 1] if has_quotas and rulebook.on_infeasible == "relax" else [0]
    # The default measure depends on k, and a request may ask for a shorter list.
    bound, short = setup.objective.measure, setup.objective.adjusted(2, None, False).measure
    measures = [bound] if short is bound else [bound, short]
    for measure, slots, existing, diversity in product(measures, [{}, {1: -2}], [[], [-3]], [0, 1]):
        request = Request(
            _ITEMS, np.arange(len(_ITEMS), dtype=float), Marked(slots=slots, existing=existing)
        )
        objective = replace(setup.objective.adjusted(2, diversity, False), measure=measure)
        one = RequestedList(setup, request, objective)
        if not (given := one.constraints):
            _perform(one, solver, order)
        elif rulebook or solver.chosen_for(one).honours_constraints:
            for allowance in allowances:
                eased = np.array([allowance], np.int64)
                one.constraints = searched(given.only([]), Deadline(), allowances=eased)
                _perform(one, solver, order)
    if reader.vectors is not None:
        for number_type in np.bool_, np.uint8, np.float32, np.float64:
            with suppress(ValueError):  # a metric need not take every query
                reader.scores_for(np.ones(reader.vectors.shape[1], number_type), _FIRST_ROW)


def _perform(one: RequestedList, solver: BaseSolver, order: str) -> None:
    result = solve(one, solver, iterations=0, order=order)
    result.explain()
    if isinstance(solver.chosen_for(one), Solver):  # in plain Python, which asks for values
        one.value(result.selected)
