"""Recognising the columns of a place on the Earth."""

import re
from collections.abc import Hashable, Sequence

from .columns import plain

ON_THE_SPHERE = "great-circle", "haversine"  # the metric's names
_NAMES = r"lat|\w*latitude(deg)?", r"lon|lng|long|\w*longitude(deg)?"


def place_columns(names: Sequence[Hashable]) -> list[Hashable]:
    """The latitude's and the longitude's, if there is one of each."""
    found = [[name for name in names if re.fullmatch(own, plain(name))] for own in _NAMES]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else []
