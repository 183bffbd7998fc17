"""Columns that mean something other than plain coordinates, turned into such."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from ..compiling.arrays import Array
from .storage import require_finite

ON_THE_SPHERE = "great-circle", "haversine"  # the metric's names
_PLACE_NAMES = r"lat|.*latitude[\W_]*(deg\W*)?", r"lon|lng|long|.*longitude[\W_]*(deg\W*)?"
_PLACE_WORDS = "lat(?:itude)?", "long?(?:itude)?|lng"
_DIRECTION = r"(?<![a-z])(?:[nsewxy]|north|east)(?![a-z])|[\W_]"


def place_columns(names: Sequence[Hashable]) -> list[Hashable]:
    """The columns of latitude and longitude, named as usual or like `stop_lat`; or none."""
    found = [
        [name for name in names if re.fullmatch(own, str(name).strip(" .").casefold())]
        for own in _PLACE_NAMES
    ]
    if all(len(own) == 1 for own in found):
        return [own[0] for own in found]
    latitudes, longitudes = (_by_rest_of_name(names, word) for word in _PLACE_WORDS)
    for rest, name in latitudes.items():
        if rest in longitudes and not rest.endswith(("rad", "radians")):
            return [name, longitudes[rest]]
    return []


def _by_rest_of_name(names: Sequence[Hashable], word: str) -> dict[str, Hashable]:
    """The names that have this word, by what stands around it."""
    found = {}
    for name in names:
        if parts := re.fullmatch(f"(.*)(?:{word})(.*)", str(name).casefold()):
            found[re.sub(_DIRECTION, "", " ".join(parts.groups()))] = name
    return found


def standardized(points: Array) -> Array:
    """Each column with mean 0 and deviation 1, or all 0 if it is constant."""
    require_finite(points)
    centred: Array = points.astype(np.float64) - points[0]  # so a constant column is exactly 0
    centred -= centred.mean(axis=0)
    deviations = centred.std(axis=0)
    centred /= np.where(deviations > 0, deviations, 1)
    return centred
