"""The id and score arrays that recommenders and vector indexes return."""

import numpy as np
import numpy.typing as npt
import pandas as pd

from mdp_problems.checks import numeric_array
from mdp_problems.compiling.arrays import Array

# implicit and Faiss pad with the largest float32, of either sign, which may then be scaled.
_PADDING_FROM = 1e30


def from_arrays(
    ids: npt.ArrayLike,
    scores: npt.ArrayLike | None = None,
    *,
    distances: npt.ArrayLike | None = None,
    users: npt.ArrayLike | None = None,
    items: npt.ArrayLike | None = None,
) -> pd.DataFrame:
    """A table of candidates from arrays with a row for each user. Padding is left out.

    Args:
        ids: Items, best first unless there are scores or distances. -1 is padding.
        scores: Higher is better.
        distances: Lower is better. They become scores by a change of sign.
        users: Each row's user; by default its number.
        items: The item that each id stands for, if `ids` are positions.

    >>> import mdp
    >>> mdp.from_arrays([[2, 0, -1]], [[0.9, 0.4, 0.0]], items=["a", "b", "c"])
       user item  score
    0     0    c    0.9
    1     0    a    0.4
    """
    ids = np.atleast_2d(ids)
    if ids.ndim != 2 or ids.dtype.kind not in "iuUO":
        raise ValueError(f"ids must be a matrix of integers or text, not {ids.ndim}-D {ids.dtype}")
    if scores is not None and distances is not None:
        raise ValueError("give scores or distances, not both")
    users = np.arange(len(ids)) if users is None else np.atleast_1d(users)
    if users.shape != ids.shape[:1]:
        raise ValueError(f"ids has {len(ids)} rows, but there are {len(users)} users")
    kept = ids != -1 if ids.dtype.kind == "i" else np.ones(ids.shape, bool)
    role, keys = "rank", np.broadcast_to(np.arange(1, ids.shape[1] + 1), ids.shape)
    if (given := distances if scores is None else scores) is not None:
        role, keys = "score", np.atleast_2d(numeric_array("scores", given)).astype(np.float64)
        if keys.shape != ids.shape:
            raise ValueError(f"ids has the shape {ids.shape}, but their scores have {keys.shape}")
        keys = -keys if scores is None else keys
        kept &= ~_is_padding(keys)
        if only_rises(keys, kept):
            given_as, other = ("distances", "scores") if scores is None else ("scores", "distances")
            raise ValueError(f"these {given_as} put every row worst first; are they {other}?")
    chosen = ids[kept]
    if items is not None:
        known = np.asarray(items)
        if chosen.dtype.kind not in "iu" or not ((chosen >= 0) & (chosen < len(known))).all():
            raise ValueError(f"with items, ids must be positions from 0 to {len(known) - 1}")
        chosen = known[chosen]
    return pd.DataFrame({"user": users.repeat(kept.sum(axis=1)), "item": chosen, role: keys[kept]})


def only_rises(keys: Array, kept: Array) -> bool:
    """Whether the kept keys rise somewhere along the rows, and fall nowhere."""
    kept = kept & ~_is_padding(keys)
    both, earlier, later = kept[:, 1:] & kept[:, :-1], keys[:, :-1], keys[:, 1:]
    return bool((later > earlier)[both].any() and not (later < earlier)[both].any())


def _is_padding(keys: Array) -> Array:
    return np.isfinite(keys) & (np.abs(keys) >= _PADDING_FROM)
