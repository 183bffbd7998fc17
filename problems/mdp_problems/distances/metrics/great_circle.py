"""Kilometres on the Earth, between places that are stored as unit vectors."""

from typing import Any

import numpy as np

from ...checks import column_names
from ...compiling import compiled, inline
from ..features import ON_THE_SPHERE, place_columns
from ..metric import Traits
from ..storage import Stored, as_dense, stored_together
from .euclidean import Euclidean

EARTH_RADIUS = 6371.0088  # the mean one, in kilometres


@compiled
class GreatCircle(Euclidean):
    traits = Traits(
        names=ON_THE_SPHERE,
        highest=np.pi * EARTH_RADIUS,
        stretch=2.0,
        is_negative_type=True,
        suits_boxes=True,
        finish_cost=20,
    )

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Stored:
        """Unit vectors, from latitudes and longitudes in degrees, in that order unless named."""
        places, names = as_dense(stored_together(tables)), column_names(tables[0])
        if places.shape[1] != 2:
            raise ValueError(
                f"great-circle distance needs latitude and longitude, not {places.shape[1]} columns"
            )
        if place_columns(names) == names[::-1] != []:
            places = places[:, ::-1]
        for axis, degrees, limit in (
            ("latitude", places[:, 0], 90),
            ("longitude", places[:, 1], 360),
        ):
            if not (is_valid := np.abs(degrees) <= limit).all():
                row = is_valid.argmin()
                raise ValueError(
                    f"the {axis} in row {row} is {degrees[row]}; give latitude, then longitude,"
                    " in degrees"
                )
        latitudes, longitudes = np.radians(places, dtype=np.float64).T
        ring = np.cos(latitudes)
        return np.column_stack(
            [ring * np.cos(longitudes), ring * np.sin(longitudes), np.sin(latitudes)]
        )

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(2 * EARTH_RADIUS * np.arcsin(min(1.0, np.sqrt(total) / 2)))
