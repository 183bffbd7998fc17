"""Proofs for max-min, by clique search.

Join the items that are farther apart than the best value. A better subset is a clique of k in that
graph. In few dimensions, clusters of points stand in for the items.
"""

from mdp_problems.dispersion.max_min import MaxMin, MaxMinState
from mdp_problems.problem import Problem

from ...core.solver import Search
from ..budgets import default_nodes, is_tiny
from . import items, points

_MOST_COORDINATES = 100  # k times the number of axes
_MOST_POINTS = 2_000_000  # beyond which the boxes take more memory than a default should


def is_clustered(problem: MaxMin) -> bool:
    return points.suits(problem) and not is_tiny(problem)


def spreads_best(problem: Problem) -> bool:
    """Whether the proof's own search finds better subsets than the general heuristics do."""
    if not isinstance(problem, MaxMin) or not is_clustered(problem):
        return False
    return problem.k * points.axes_of(problem) <= _MOST_COORDINATES and problem.size <= _MOST_POINTS


def default_iterations(problem: MaxMin) -> int:
    return points.DEFAULT_ITERATIONS if is_clustered(problem) else default_nodes(problem)


def new_search(problem: MaxMin, state: MaxMinState) -> Search:
    if is_clustered(problem):
        return points.new_search(problem, state)
    return items.new_search(problem, state)
