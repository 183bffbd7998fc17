"""The LaTeX template, and the filters with which it spells text and numbers."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..terminal import printable
from .description import ReportContent, rounded

_NAME_WIDTH = 28  # characters on a line
_LINES_DOWN = 36  # below a table's head, so that it fits on a page
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SPELLINGS = str.maketrans(
    {symbol: "\\" + symbol for symbol in "#$%&_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[*"}  # bare, a line break would swallow these
    | {symbol: symbol + "{}" for symbol in "-`"}  # bare, two in a row would form a ligature
    | {letter: f"$\\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)


class _Latex(str):
    """Source that is ready to typeset. The template escapes every other value."""


def _escaped(value: object) -> _Latex:
    if isinstance(value, _Latex):
        return value
    return _Latex(" ".join(printable(str(value)).split()).translate(_SPELLINGS))


def _name(name: object, width: int = _NAME_WIDTH, align: str = "l") -> _Latex:
    """A name in a table's cell, wrapped onto as many lines as it needs."""
    lines = [_escaped(line) for line in textwrap.wrap(str(name), width)]
    text, top = r"\\".join(lines), "t" if align == "l" else "b"
    stacked = rf"\begin{{tabular}}[{top}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"
    return _Latex(stacked if len(lines) > 1 else text)


def _number(value: Any, style: str = "") -> _Latex:
    """With a true minus sign and a power of ten, or a dash if it is missing. It may be text."""
    if pd.isna(value):
        return _Latex("--")
    text = format(value, style) if style or isinstance(value, str) else rounded(value)
    text = re.sub(r"e\+?(-?)0*(\d+)", r"$\\cdot$10$^{\1\2}$", text.replace("inf", r"$\infty$"))
    return _Latex(re.sub("^-", "$-$", text))


def _cells(cells: Iterable[object]) -> _Latex:
    return _Latex(" & ".join(map(_escaped, cells)))


def _pages(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """A table's rows, in groups that each fit on a page."""
    page: list[Any] = []
    lines = 0
    for row in frame.itertuples(index=False):
        height = max(len(textwrap.wrap(str(cell), _NAME_WIDTH)) or 1 for cell in row)
        if page and lines + height > _LINES_DOWN:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page


# Jinja's usual delimiters are made of braces, which LaTeX is full of.
_TEMPLATES = Environment(
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    loader=PackageLoader("mdp.comparison"),
    undefined=StrictUndefined,
    finalize=_escaped,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(latex=_Latex, name=_name, number=_number, cells=_cells, pages=_pages)


def latex_file(name: str, content: ReportContent, prefix: str) -> str:
    """The text of one file, which the template's macro of this name makes."""
    template = _TEMPLATES.get_template("report.tex.jinja")
    return str(getattr(template.make_module({"content": content, "prefix": prefix}), name)())
