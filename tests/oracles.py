"""Answers worked out without any of the product's code."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import pdist, squareform


def coverage_value(positions, categories, diversity, total):
    """The objective of some positions in a list that is in rank order."""
    n = len(categories)
    covered = set().union(*(categories[position] for position in positions))
    relevance = np.mean([(n - position) / n for position in positions])
    return (1 - diversity) * relevance + diversity * len(covered) / total


def coverage_optimum(categories, k, diversity, total, quotas=()):
    """By a MILP: Σx = k, and y_g ≤ Σ x_i over the items in category g."""
    n, labels = len(categories), list(set().union(*categories))
    member = np.array([[label in item for item in categories] for label in labels], float)
    worth = np.r_[(1 - diversity) * (n - np.arange(n)) / n / k, [diversity / total] * len(labels)]
    constraints = [
        LinearConstraint(np.r_[np.ones(n), np.zeros(len(labels))], k, k),
        LinearConstraint(np.c_[-member, np.eye(len(labels))], ub=0),
    ]
    for members, least, most in limits_of(quotas):
        constraints.append(LinearConstraint(np.r_[members, np.zeros(len(labels))], least, most))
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


def unit_rows(vectors):
    vectors = np.array(vectors, float)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def vector_diversity(measure, vectors, subset):
    cosines = unit_rows(vectors) @ unit_rows(vectors).T
    own = cosines[np.ix_(subset, subset)]
    distances = 1 - own[np.triu_indices(len(subset), 1)]
    return {
        "max-sum": distances.mean,
        "max-min": distances.min,
        "log-det": lambda: 1 + np.linalg.slogdet(own)[1] / len(subset),
        "facility-location": cosines[subset].clip(0).max(axis=0).mean,
    }[measure]()


def textbook_mmr(vectors, relevance, k, diversity):
    unit, picks = unit_rows(vectors), [int(np.argmax(relevance))]
    while len(picks) < k:
        gains = (1 - diversity) * relevance - diversity * (unit @ unit[picks].T).max(axis=1)
        gains[picks] = -np.inf
        picks.append(int(gains.argmax()))
    return picks


def textbook_dpp(vectors, relevance, k, diversity):
    """Each pick multiplies the determinant by a Schur complement."""
    unit, picks = unit_rows(vectors), [int(np.argmax(relevance))]
    while len(picks) < k:
        cosines = unit[picks] @ unit.T
        complements = 1 - (cosines * np.linalg.solve(cosines[:, picks], cosines)).sum(axis=0)
        gains = (1 - diversity) * relevance + diversity * np.log(complements.clip(1e-300))
        gains[picks] = -np.inf
        picks.append(int(gains.argmax()))
    return picks


def limits_of(quotas):
    """For each label of each quota: flags for its items, its least count and its highest."""
    for quota in quotas:
        labels = list(map(label_set, quota.groups))
        for label in {label for own in labels for label in own}:
            least, most = (
                limit.get(label) if isinstance(limit, dict) else limit
                for limit in (quota.at_least, quota.at_most)
            )
            yield [label in own for own in labels], least or 0, np.inf if most is None else most


def meets(subset, include=(), exclude=(), quotas=()):
    for members, least, most in limits_of(quotas):
        if not least <= sum(members[item] for item in subset) <= most:
            return False
    return set(include) <= set(subset) and not set(exclude) & set(subset)


def constrained_optimum(problem, constraints):
    """By trying every subset of the problem without constraints. None if none meets them."""
    subsets = (list(s) for s in combinations(range(problem.n), problem.k))
    return max((problem.value(s) for s in subsets if meets(s, **constraints)), default=None)


def default_relevance(positions, k):
    return np.mean([1 - np.sqrt(position / (2 * k)) if position else 2 for position in positions])


def default_diversity(measure, items, subset):
    """`items` are sets of labels or vectors, in rank order."""
    k = len(subset)
    if measure in ("coverage", "herfindahl"):
        labels = [label for own in items[:k] for label in own]
        mass = Counter()
        for item in subset:
            mass.update(dict.fromkeys(items[item], 1 / len(items[item])))
        count = len(mass) if measure == "coverage" else k**2 / sum(x**2 for x in mass.values())
        return count / max(2 * len(labels) - len(set(labels)), k)
    if measure == "log-det":
        return vector_diversity(measure, items, subset) / 2
    distances = np.minimum(
        squareform(pdist(items, "cosine")) / pdist(items[:k], "cosine").mean() / 2, 1
    )
    if measure == "facility-location":
        return (1 - distances[subset, : 4 * k].min(axis=0)).sum() / k
    own = squareform(distances[np.ix_(subset, subset)])
    return own.mean() if measure == "max-sum" else own.min()


def overspent(subset, budgets):
    """In exact decimals."""
    for budget in budgets:
        total = sum(Fraction(str(budget.values[item])) for item in subset)
        if budget.at_most is not None and total > Fraction(str(budget.at_most)):
            return True
        if budget.at_least is not None and total < Fraction(str(budget.at_least)):
            return True
    return False


def missed_by(subset, quotas):
    counts = ((sum(has[item] for item in subset), *limits) for has, *limits in limits_of(quotas))
    return sum(max(least - count, count - most, 0) for count, least, most in counts)


def is_laid_out(page, spacing=(), slots=None):
    """Whether a page, or the start of one, keeps its spacing and its slots."""
    for place, item in (slots or {}).items():
        if (item in page or place <= len(page)) and list(page[place - 1 : place]) != [item]:
            return False
    for rule in spacing:
        labels = [label_set(rule.groups[item]) for item in page]
        if any(labels[i] & labels[j] for j in range(len(page)) for i in range(j)[1 - rule.apart :]):
            return False
    return True


def first_layout(items, spacing=(), slots=None, page=()):
    """Of all orders of the items that are laid out, the first in a dictionary's order, or None."""
    if not is_laid_out(page, spacing, slots):
        return None
    if len(page) == len(items):
        return list(page)
    pages = (first_layout(items, spacing, slots, (*page, x)) for x in items if x not in page)
    return next(filter(None, pages), None)


def page_optimum(problem, rules, relaxes=False):
    """By trying every subset: the least miss of the quotas and the best value with it, or None."""
    quotas, budgets = split_quotas(rules.get("quotas", ()))
    pins = {*rules.get("include", ()), *rules.get("slots", {}).values()}
    rated = [
        (missed, -problem.value(list(subset)), subset)
        for subset in combinations(range(problem.n), problem.k)
        if meets(subset, pins, rules.get("exclude", ())) and not overspent(subset, budgets)
        if not (missed := missed_by(subset, quotas)) or relaxes
    ]
    for missed, loss, subset in sorted(rated):
        if first_layout(subset, rules.get("spacing", ()), rules.get("slots")):
            return missed, -loss
    return None


def page_miss(page, include=(), exclude=(), quotas=(), spacing=(), slots=None):
    """By how much a page misses its quotas; infinity if it breaks any other rule."""
    quotas, budgets = split_quotas(quotas)
    holds = meets(page, {*include, *(slots or {}).values()}, exclude)
    holds &= is_laid_out(page, spacing, slots) and not overspent(page, budgets)
    return missed_by(page, quotas) if holds else np.inf


def split_quotas(given):
    return [[x for x in given if hasattr(x, field)] for field in ("groups", "values")]


def label_set(cell):
    return set(cell) if isinstance(cell, set | list) else {cell} - {None}
