"""The true front of relevance and coverage: for each number of categories, the best list."""

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.deadline import Deadline, OutOfTimeError
from mdp_problems.constraints.milp import cheapest_choice
from mdp_problems.ranking.measures.coverage import CoverageState


def coverage_front(state: CoverageState, k: int, seconds: float) -> Array:
    """Subsets among which is one for each point of the front, even those that no λ reaches.

    Each is a MILP: the most relevant k items that cover more categories than the last subset did.
    """
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint

    items, deadline = state.useful(), Deadline(seconds)
    has = state.memberships(items)
    n, count = has.shape
    relevance = state.lists.relevance[items]
    # Scaled well above the solver's absolute tolerances.
    losses = (relevance[0] - relevance) * (1e6 / (np.ptp(relevance) or 1))
    is_item = np.arange(n + count) < n
    covering = sparse.hstack([-sparse.csr_array(has.T.astype(float)), sparse.eye_array(count)])
    rules = [LinearConstraint(is_item.astype(float), k, k), LinearConstraint(covering, ub=0)]
    found = [np.arange(k)]
    while (covered := int(has[found[-1]].any(axis=0).sum())) < count:
        try:
            is_chosen = cheapest_choice(
                np.append(losses, np.zeros(count)),
                deadline,
                constraints=[*rules, LinearConstraint((~is_item).astype(float), covered + 1)],
                integrality=is_item.astype(int),
                bounds=Bounds(0, 1),
            )
        except OutOfTimeError:
            message = f"the true front takes over {seconds:g} s; allow more, or use nsga2"
            raise ValueError(message) from None
        if is_chosen is None:
            break
        found.append(np.flatnonzero(is_chosen[:n]))
    subsets: Array = items[np.array(found)]
    return subsets
