"""Proving that limits on exposure cannot be met.

Give each cap a positive weight and each floor a negative one. Lists within the limits spend at most
Σ weight · limit, so there are none if the users' cheapest lists spend more.
"""

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import InfeasibleError

from .audience import Audience
from .limits import ExposureLimits

PROOF_ROUNDS = 8  # rounds between two attempts at a proof
_ROUNDING = 1e-6
_SHARES = 0.5, 0.05, 0.0  # a limit is blamed if its price is over such a share of the highest


def refuse_if_infeasible(audience: Audience, limits: ExposureLimits, prices: Array) -> None:
    """Try weights that are made from the prices, which grow without end if limits conflict."""
    if not prices.any():
        return
    scaled = prices / np.abs(prices).max()
    trials = [np.sign(scaled) * (np.abs(scaled) > share) for share in _SHARES]
    for weights in {trial.tobytes(): trial for trial in [*trials, scaled]}.values():
        allowed = limits.worth(weights)
        if audience.least_spending(limits.item_prices(weights)) > allowed + _ROUNDING:
            named = limits.describe(prices * (weights != 0))
            raise InfeasibleError(f"{named} cannot be met by any lists of these candidates")
