"""Shadow prices, which are taken off the candidates' worth so that lists follow a plan."""

from typing import Any

import numpy as np

from ..checks import numeric_array
from ..compiling.arrays import Array


def checked_prices(prices: Any, n: int) -> Array:
    values = numeric_array("prices", prices).astype(np.float64)
    if values.shape != (n,):
        raise ValueError(f"there are {n} items, but prices has the shape {values.shape}")
    if not (is_finite := np.isfinite(values)).all():
        raise ValueError(f"the price in row {is_finite.argmin()} is {values[is_finite.argmin()]}")
    return values
