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
    """The latitude's and the longitude's: by the usual names, or as in `stop_lat`, `stop_lon`."""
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


def on_the_sphere(places: Array, names: list[Hashable]) -> Array:
    """Unit vectors, from latitudes and longitudes in degrees, in that order unless named."""
    if places.shape[1] != 2:
        raise ValueError(
            f"great-circle distance needs latitude and longitude, not {places.shape[1]} columns"
        )
    if place_columns(names) == names[::-1] != []:
        places = places[:, ::-1]
    for name, degrees, limit in ("latitude", places[:, 0], 90), ("longitude", places[:, 1], 360):
        if not (is_valid := np.abs(degrees) <= limit).all():
            row = is_valid.argmin()
            raise ValueError(
                f"the {name} in row {row} is {degrees[row]}; give latitude, then longitude,"
                " in degrees"
            )
    latitudes, longitudes = np.radians(places, dtype=np.float64).T
    ring = np.cos(latitudes)
    return np.column_stack(
        [ring * np.cos(longitudes), ring * np.sin(longitudes), np.sin(latitudes)]
    )


def standardized(points: Array) -> Array:
    """Each column with mean 0 and deviation 1, or all 0 if it is constant."""
    require_finite(points)
    centred: Array = (
        points.astype(np.float64) - points[0]
    )  # which leaves a constant column exactly 0
    centred -= centred.mean(axis=0)
    deviations = centred.std(axis=0)
    centred /= np.where(deviations > 0, deviations, 1)
    return centred
