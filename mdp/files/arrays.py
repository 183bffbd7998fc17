"""NumPy's files."""

from pathlib import Path

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array

from ..tables.arrays import from_arrays, only_rises
from ..tables.columns import NAMES

_ARRAYS = {
    "ids": ("ids", "indices", "labels", "neighbors", "i", "arr_0"),
    "scores": (*NAMES["score"], "scores", "similarities", "arr_1"),
    "distances": ("distances",),
    "faiss": ("d",),
    "users": ("users", "user_ids", "userids"),
    "items": ("items", "item_ids", "itemids"),
}


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz")


def read_array(path: Path) -> Array:
    """The array in an npy file, or the only one in an npz file."""
    arrays = _read_arrays(path)
    if len(arrays) != 1:
        raise ValueError(f"{path} must hold one array, not {list(arrays)}")
    (array,) = arrays.values()
    if not array.ndim:
        raise ValueError(f"{path} holds a single value, not a row for each item")
    return array


def read_candidate_arrays(path: Path) -> pd.DataFrame:
    """Candidates from an npz file of `from_arrays`' arguments, or from an npy file of ids."""
    stored = _read_arrays(path)
    roles = {key: role for role, keys in _ARRAYS.items() for key in keys}
    arrays = {roles[key.lower()]: array for key, array in stored.items() if key.lower() in roles}
    if "ids" not in arrays:
        raise ValueError(f"{path} has no array 'ids'; its arrays are {list(stored)}")
    if "faiss" in arrays:  # Faiss's D is best first: distances rise, and inner products fall
        keys, ids = np.atleast_2d(arrays.pop("faiss"), arrays["ids"])
        falls = keys.shape == ids.shape and keys.dtype.kind == "f" and only_rises(-keys, ids != -1)
        arrays["scores" if falls else "distances"] = keys
    return from_arrays(**arrays)


def _read_arrays(path: Path) -> dict[str, Array]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    with path.open("rb") as file:
        try:
            loaded = np.load(file)
            return {"ids": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except Exception as error:  # a damaged archive can raise nearly anything
            raise ValueError(f"{path} is not a file of NumPy arrays: {error}") from None
