"""Helpers for `Problem.identity_parts`. Stores hold hashes of these parts, so none may change."""

from dataclasses import replace
from typing import Any

import numpy as np

from .constraints.constraints import Constraints
from .core.categories import Categories


def optional_parts(**options: Any) -> list[Any]:
    """An option that is None leaves no trace, so that adding one changes no stored identity."""
    return [[name, value] for name, value in options.items() if value is not None]


def label_sets(categories: Categories) -> list[Any]:
    """Each row's labels in a fixed order, since that of a set differs from process to process."""
    from pandas.util import hash_array

    names = np.array([repr(label) for label in categories.labels], object)
    hashes = hash_array(names)[categories.codes]
    owners = np.arange(len(categories)).repeat(categories.sizes)
    return [categories.starts, hashes[np.lexsort((hashes, owners))]]


def constraint_parts(given: Constraints) -> list[Any]:
    members, limits = given.groups.members, given.groups.limits.tolist()
    groups = replace(members, labels=list(zip(members.labels, limits, strict=True)))
    further = optional_parts(
        costs=given.costs and [given.costs.amounts, given.costs.limits],
        slots=given.slots,
        aparts=given.aparts,
        allowances=given.allowances,
        shown=given.shown,
        places=given.places,
        leeway=given.leeway,
    )
    return [given.statuses, given.rows, label_sets(groups), *further]
