"""TSPLIB's files (Reinelt 1991): lines of `KEYWORD: value`, and then sections of numbers."""

import re
from pathlib import Path

import numpy as np

from mdp_problems.compiling.arrays import Array

from ..tables.distances import from_triangle
from .layouts import Contents, Lines
from .published import is_published

_FIRST_LINE = re.compile(r"\s*(NAME|TYPE|COMMENT|DIMENSION|EDGE_WEIGHT_TYPE)\s*:")
_KEYWORD = re.compile(r"^[ \t]*([A-Z][A-Z_]+)[ \t]*(?::(.*)|\r?)$", re.MULTILINE)
_AXES = {"EUC_2D": 2, "CEIL_2D": 2, "ATT": 2, "GEO": 2, "EXPLICIT": 2, "EUC_3D": 3}
_MATRICES = "FULL_MATRIX", "UPPER_ROW", "LOWER_ROW", "UPPER_DIAG_ROW", "LOWER_DIAG_ROW"


def is_tsplib(text: str) -> bool:
    return _FIRST_LINE.match(text) is not None


def read_tsplib(path: Path, text: str) -> Contents:
    """The distances that the file states, but for a published instance those of the papers.

    The papers on diversity take any coordinates for points in a plane.
    """
    keywords = list(_KEYWORD.finditer(text))
    header = {found[1]: (found[2] or "").strip() for found in keywords}
    ends = [found.start() for found in keywords[1:]] + [len(text)]
    spans = {found[1]: (found.end(), end) for found, end in zip(keywords, ends, strict=True)}

    def section(name: str) -> Lines:
        start, end = spans[name]
        if not text[start:end].strip():
            raise ValueError(f"{path}: its {name} is empty")
        return Lines(path, "\n" * text.count("\n", 0, start) + text[start:end])

    if not re.fullmatch("0*[1-9][0-9]{0,17}", header.get("DIMENSION", "")):
        raise ValueError(f"{path} needs a line such as 'DIMENSION: 52', with its number of points")
    n, edge_type = int(header["DIMENSION"]), header.get("EDGE_WEIGHT_TYPE", "EUC_2D")
    if edge_type not in _AXES:
        raise ValueError(f"{path}: EDGE_WEIGHT_TYPE {edge_type} is not one of {', '.join(_AXES)}")
    for name in "NODE_COORD_SECTION", "DISPLAY_DATA_SECTION":
        if name in spans:
            points = section(name).points(0, n, _AXES[edge_type])
            if edge_type == "GEO" and not is_published(points):
                return Contents(_in_degrees(points.array), "great-circle")
            if "EDGE_WEIGHT_SECTION" not in spans or is_published(points):
                return points
    if "EDGE_WEIGHT_SECTION" not in spans:
        raise ValueError(f"{path} has neither a NODE_COORD_SECTION nor an EDGE_WEIGHT_SECTION")
    layout = header.get("EDGE_WEIGHT_FORMAT", "FULL_MATRIX")
    return Contents(_matrix(section("EDGE_WEIGHT_SECTION"), n, layout))


def _in_degrees(places: Array) -> Array:
    """TSPLIB writes 38 degrees and 24 minutes as 38.24."""
    minutes, degrees = np.modf(places)
    return np.asarray(degrees + minutes * 100 / 60)


def _matrix(lines: Lines, n: int, layout: str) -> Array:
    if layout not in _MATRICES:
        known = ", ".join(_MATRICES)
        raise ValueError(f"{lines.path}: EDGE_WEIGHT_FORMAT {layout} is not one of {known}")
    is_full, has_diagonal = layout == "FULL_MATRIX", "DIAG" in layout
    expected = n * n if is_full else n * (n - 1) // 2 + n * has_diagonal
    if len(lines.values) != expected:
        raise lines.fault(-1, f"{len(lines.values):,} distances where {expected:,} are expected")
    if is_full:
        return lines.values.reshape(n, n)
    return from_triangle(lines.values, n, "UPPER" in layout, has_diagonal)
