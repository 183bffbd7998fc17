"""Answers worked out without any of the product's code."""

from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


def coverage_value(positions, categories, diversity, total):
    """The objective of some positions in a list that is in rank order."""
    n = len(categories)
    covered = set().union(*(categories[position] for position in positions))
    relevance = np.mean([(n - position) / n for position in positions])
    return (1 - diversity) * relevance + diversity * len(covered) / total


def coverage_optimum(categories, k, diversity, total):
    """By a MILP: Σx = k, and y_g ≤ Σ x_i over the items in category g."""
    n, labels = len(categories), list(set().union(*categories))
    member = np.array([[label in item for item in categories] for label in labels], float)
    worth = np.r_[(1 - diversity) * (n - np.arange(n)) / n / k, [diversity / total] * len(labels)]
    constraints = [
        LinearConstraint(np.r_[np.ones(n), np.zeros(len(labels))], k, k),
        LinearConstraint(np.c_[-member, np.eye(len(labels))], ub=0),
    ]
    solution = milp(
        -1e4 * worth,  # above the solver's absolute tolerances
        constraints=constraints,
        integrality=np.arange(len(worth)) < n,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    return coverage_value(np.flatnonzero(solution.x[:n] > 0.5), categories, diversity, total)


def pair_value(matrix, subset, combine=sum):
    return combine([matrix[i][j] for i, j in combinations(subset, 2)] or [0])


def pair_optimum(matrix, k, combine=sum):
    return max(pair_value(matrix, s, combine) for s in combinations(range(len(matrix)), k))
